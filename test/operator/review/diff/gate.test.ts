import { expect, test } from 'vitest';
import { refusalOf } from '../../../../src/operator/review/diff/gate.js';
import { diffNode } from '../../../../src/operator/review/diff/verdict.js';
import { maskFor } from '../../../../src/operator/review/mask.js';
import { diffMarkdown } from '../../../../src/ui/diff/markdown.js';
import { diffText } from '../../../../src/ui/diff/text.js';

const notify = { type: 'Notify', title: 'a', parameters: {}, hidden: [], sources: null, file: null, line: null };
const compiled = (resources, faults = []) => ({ answer: { resources, inert: {}, faults, refreshing: null, gaps: [] } });
const SIDES = {
  fine: compiled([notify]),
  empty: compiled([{ ...notify, type: 'Class', container: true }]),
  faulty: compiled([notify], ['No source']),
  old: { error: 'Old in #<Thing:0x00007f0000000001> (file: a.pp, line: 1)' },
  moved: { error: 'Old in #<Thing:0x00007f0000000002> (file: a.pp, line: 9)' },
  syntax: { error: 'Syntax error' },
  lacking: { error: 'Could not find class ::apt', cause: 'module' },
  slow: { error: 'The compile took over 600 s.', cause: 'timeout' },
};
const none = () => new Map();
const context = { files: { base: none, head: none }, mask: maskFor([]) };
/** From a name such as "fine>syntax". */
function judged(certname) {
  const [base, head] = certname.split('>').map((name) => SIDES[name]);
  return diffNode({ certname }, { base, head }, context);
}

test.each([
  ['fine>fine', 'unchanged', 'passes', 'passes'],
  ['fine>empty', 'changed', 'passes', 'passes'],
  ['old>fine', 'mended', 'passes', 'passes'],
  ['lacking>fine', 'mended', 'passes', 'passes'],
  ['old>moved fine>fine', 'already-broken', 'bad-code', 'passes'],
  ['faulty>faulty', 'already-broken', 'bad-code', 'passes'],
  ['old>moved', 'already-broken', 'bad-code', 'bad-code'],
  ['old>moved empty>empty', 'already-broken', 'bad-code', 'bad-code'],
  ['old>syntax fine>fine', 'broken', 'bad-code', 'bad-code'],
  ['old>faulty fine>fine', 'broken', 'bad-code', 'bad-code'],
  ['lacking>syntax fine>fine', 'broken', 'bad-code', 'bad-code'],
  ['fine>lacking fine>fine', 'broken', 'bad-code', 'bad-code'],
  ['lacking>lacking fine>fine', 'not-compared', 'bad-setup', 'bad-setup'],
  ['slow>fine fine>fine', 'not-compared', 'bad-setup', 'bad-setup'],
  ['fine>slow fine>fine', 'not-compared', 'bad-setup', 'bad-setup'],
  ['empty>empty', 'unchanged', 'bad-setup', 'bad-setup'],
  ['empty>empty fine>fine', 'unchanged', 'passes', 'passes'],
])('of %s the first is %s, and the diff %s, or with --allow-broken %s', (names, ...expected) => {
  const nodes = names.split(' ').map(judged);
  const outcome = (allowBroken) => refusalOf({ nodes, syntaxErrors: [] }, allowBroken)?.kind ?? 'passes';
  expect([nodes[0].state, outcome(false), outcome(true)]).toEqual(expected);
});

test('text and Markdown say who is at fault', () => {
  const side = { name: 'main', commit: '0'.repeat(40), workingCopy: false };
  const nodes = [judged('lacking>lacking')];
  const found = { base: side, head: side, nodes, plugins: {}, gaps: [], warnings: [], syntaxErrors: [] };
  for (const show of [diffText, diffMarkdown]) {
    const text = show({ ...found, error: refusalOf(found, true) });
    expect(text).toContain('The set-up or the code is at fault: 1 node could not be compared.');
    expect(text).toContain('check its spelling');
    expect(text).toMatch(/1 node not compared.*::apt.*install it here too/s);
  }
});
