import { expect, test } from 'vitest';
import { groupNodes } from '../../../../src/operator/review/diff/groups.js';
import { diffNode } from '../../../../src/operator/review/diff/verdict.js';
import { maskFor } from '../../../../src/operator/review/mask.js';
import { COMMENT_BYTES, diffMarkdown } from '../../../../src/ui/diff/markdown.js';
import { diffText } from '../../../../src/ui/diff/text.js';
import { pretendTerminal } from '../../../support/terminal.js';

const resource = (type, title, parameters = {}, more = {}) => ({
  ...{
    type,
    title,
    parameters,
    container: false,
    exported: false,
    hidden: [],
    sources: null,
    file: 'site.pp',
    line: 1,
  },
  ...more,
});
const file = (title, content) => resource('File', title, { content });
const compiled = (resources, faults = []) => ({
  answer: { resources, inert: {}, faults, refreshing: null, gaps: [] },
  warnings: [],
  secrets: [],
});
const none = () => new Map();
const judged = (certname, base, head, secrets = []) =>
  diffNode(
    { certname, facts: {}, environment: 'production' },
    { base, head },
    { files: { base: none, head: none }, mask: maskFor(secrets.map((text) => ({ text, traces: [] }))) },
  );
const changing = (name, from, to) =>
  judged(name, compiled([file('/etc/motd', from)]), compiled([file('/etc/motd', to)]));
const side = { name: 'main', commit: '0'.repeat(40), workingCopy: false };
const whole = (nodes) => ({ base: side, head: side, nodes, plugins: {}, gaps: [], warnings: [], syntaxErrors: [] });

test('order, a new title for the same file, and a container that only passes a value on, are no difference', () => {
  const app = (port) => resource('App', 'shop', { port }, { container: true });
  const base = [
    app(1),
    resource('File', '/etc/a/', { require: ['X[1]', 'X[2]'] }),
    resource('X', '1', { map: { a: 1, b: 2 }, before: 'X[2]' }),
  ];
  const head = [
    resource('X', '1', { map: { b: 2, a: 1 }, before: ['X[2]'] }),
    resource('File', 'a', { path: '/etc/a', require: ['X[2]', 'X[1]'] }),
    app(2),
  ];
  expect(judged('web1', compiled(base), compiled(head)).state).toBe('unchanged');
});

test('a fault that was there before blames nobody, even on another line, and hides no difference', () => {
  const faulty = (text, ...faults) => compiled([file('/etc/motd', text)], faults);
  const same = judged('web1', faulty('a', 'Bad (file: x, line: 1)'), faulty('b', 'Bad (file: x, line: 9)'));
  expect([same.state, same.changed.length]).toEqual(['already-broken', 1]);
  expect(judged('web1', faulty('a', 'Bad'), faulty('a', 'Bad', 'Worse'))).toMatchObject({
    state: 'broken',
    error: { message: 'Worse' },
  });
  expect(judged('web1', faulty('a', 'Bad'), { error: 'Syntax', warnings: [], secrets: [] }).state).toBe('broken');
});

test('a value that either side calls sensitive is shown nowhere', () => {
  const base = [file('/etc/a', 'hunter22'), resource('Exec', 'login hunter22', { environment: ['P=hunter22'] })];
  const head = [
    { ...file('/etc/a', 'hunter23'), hidden: ['content'] },
    resource('Exec', 'login hunter23', { environment: ['P=hunter23'] }),
  ];
  const diff = judged('web1', compiled(base), compiled(head, ['hunter23 is too weak']), ['hunter22', 'hunter23']);
  expect(diff.changed[0].changes).toEqual([{ parameter: 'content', hidden: true }]);
  expect(JSON.stringify(diff)).not.toContain('hunter');
});

test('nodes are one group when the same happens to them, whatever stands around it or their names are', () => {
  const nodes = [
    ...['web1', 'web2'].map((name) =>
      changing(name, `${name.length * name[3]}\nold\n`, `${name.length * name[3]}\nweb\n`),
    ),
    changing('web', 'old\n', 'web\n'),
    ...['db1.example.test', 'db2.example.test'].map((name) => changing(name, 'old\n', `I am ${name}\n`)),
    changing('mail', 'old\n', 'other\n'),
    changing('quiet', 'old\n', 'old\n'),
  ];
  expect(groupNodes(nodes).map((group) => [group.nodes.join(), group.butForNames])).toEqual([
    ['web1,web2,web', false],
    ['db1.example.test,db2.example.test', true],
    ['mail', false],
  ]);
});

test('a fragment is shown with the file that it is a part of', () => {
  const sshd = (content) =>
    compiled([
      resource('Concat_file', 'sshd', { path: '/etc/ssh/sshd_config', tag: '_sshd' }),
      resource('Concat_fragment', 'global', { target: 'sshd', tag: '_sshd', content }),
    ]);
  expect(diffText(whole([judged('web1', sshd('a'), sshd('b'))]))).toContain('part of /etc/ssh/sshd_config');
});

test('values that differ under any key keep nodes apart', () => {
  const logging = (name, file) =>
    judged(name, compiled([]), compiled([resource('Log', 'main', { target: { file, line: 1 } })]));
  expect(groupNodes([logging('web1', '/var/x'), logging('web2', '/var/y')])).toHaveLength(2);
});

test('on a terminal, sentences break between words, and the lines of a file stay whole', () => {
  const words = 'so many words '.repeat(12).trim();
  const nodes = ['a', 'b', 'c'].map((name) => changing(`${name}.${'long.'.repeat(6)}test`, '', `${words}\n`));
  nodes.push(judged('db', compiled([]), { error: words, warnings: [], secrets: [] }));
  pretendTerminal();
  expect(diffText(whole(nodes)).match(/^.{81,}/gm)).toEqual([`        +${words}`]);
});

test('Markdown fits a comment for 500 nodes that all differ, keeps what breaks, and lets no text out of its fence', () => {
  const long = (seed) => Array.from({ length: 300 }, (_, line) => `é ${seed * 7919} ${line}\n`).join('');
  const nodes = Array.from({ length: 499 }, (_, index) => changing(`node${index}`, '', long(index)));
  const hostile = '```\n</details>@everyone \x1b[2J<img src=x>';
  nodes.push(judged(hostile, compiled([]), { error: `Oops ${hostile}`, warnings: [], secrets: [] }));

  const markdown = diffMarkdown(whole(nodes));
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(COMMENT_BYTES);
  expect(markdown).toMatch(/500 nodes: 1 broken by this change, 499 changed.*! Oops.*lines left out.*475 more nodes/s);
  expect(markdown.replace(/^(`{3,})\w+\n.*?\n\1$/gms, '')).not.toMatch(/everyone|img|Oops/);
  expect(diffText(whole(nodes.slice(-1)))).not.toContain('\x1b');
});

test('a password that becomes a secret is not shown as the old value, and other changes beside a secret are', () => {
  const change = (from, to) => {
    const side = (text) => compiled([resource('File', '/a', { content: text, owner: text.split('\n')[0] })]);
    return JSON.stringify(judged('web1', side(from), side(to), ['tulip-4711']).changed[0].changes);
  };
  for (const secret of ['tulip-4711', `eyaml-secret-${'0'.repeat(24)}`]) {
    expect(change('password=hunter2\nworkers=1\n', `password=${secret}\nworkers=1\n`)).not.toContain('hunter2');
    expect(change(`password=${secret}\nworkers=1\n`, `password=${secret}\nworkers=2\n`)).toContain('-workers=1');
  }
});
