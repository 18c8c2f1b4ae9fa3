import { expect, test } from 'vitest';
import { verdict } from '../../src/puppet/verdict.js';
import { Failure } from '../../src/system/failure.js';

const extract = (facts = {}, counts = {}) => ({
  noop: false,
  completed: true,
  failedToGenerate: false,
  changes: [],
  errors: [],
  resources: { total: 5, changed: 0, failed: 0, ...counts },
  ...facts,
});
const code = { commit: 'abcdef123', dir: '/nowhere', inRepository: String };
const cycle = { completed: false, errors: ['Found 1 dependency cycle'] };

test.each([
  ['a clean run', { code: 2, extract: extract({}, { changed: 1 }) }, true, undefined],
  ['a failed resource', { code: 4, extract: extract({}, { failed: 2 }) }, true, /^2 resources failed/],
  ['a resource that could not be generated', { code: 4, extract: extract({ failedToGenerate: true }) }, true, /^1 res/],
  [
    'a syntax error',
    { code: 1, began: false, errors: ['Facter: odd', 'Syntax error'] },
    false,
    /does not compile: Syntax error/,
  ],
  [
    'an error after one that Puppet went on from',
    { code: 1, began: false, errors: ['Scope(Class[main]): odd', 'Could not autoload', 'Odd (file: a.pp)'] },
    false,
    /does not compile: Odd/,
  ],
  [
    'a Ruby that dies',
    { code: 1, began: false, unlabelled: '\nno such file\nfrom a' },
    false,
    /Ruby ended.*: no such file$/,
  ],
  ['a dependency cycle', { code: 1, extract: extract(cycle) }, false, /does not compile: Found 1 dependency cycle/],
  [
    'an end half way',
    { code: 1, extract: extract({ completed: false }, { changed: 1 }) },
    true,
    /did not reach the end/,
  ],
  ['a failed postrun command', { code: 1, extract: extract({ errors: ['postrun failed'] }) }, true, /postrun failed/],
  ['exit 1 half way, with no report', { code: 1 }, true, /began to apply, but left no report/],
  ['a kill during the compile', { code: 137, began: false }, false, /killed by signal 9/],
  ['a wrong argument', { code: 1, began: false, errors: ['Error parsing arguments'] }, false, /refused its arguments/],
  ['no report', { code: 2 }, true, /left no report/],
  ['a kill', { code: 137 }, true, /killed by signal 9/],
  ['a stop', { code: 143, stopped: new Failure('apply', 'Stopped by SIGTERM.') }, true, /Stopped by SIGTERM/],
])('%s', (_, ended, touched, message) => {
  const applied = verdict({ errors: [], unlabelled: '', began: true, ...ended }, code, false);
  expect([applied.touched, applied.failure?.message]).toEqual([touched, message && expect.stringMatching(message)]);
});

test("a fallback's postrun command fails on purpose", () => {
  expect(verdict({ code: 1, errors: [], extract: extract() }, code, true).failure).toBeUndefined();
});
