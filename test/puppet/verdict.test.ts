import { expect, test } from 'vitest';
import { verdict } from '../../src/puppet/verdict.js';
import { Failure } from '../../src/system/failure.js';

const digest = (facts = {}, counts = {}) => ({
  noop: false,
  completed: true,
  failedToGenerate: false,
  changes: [],
  errors: [],
  resources: { total: 5, changed: 0, failed: 0, ...counts },
  ...facts,
});
const cycle = { completed: false, errors: ['Found 1 dependency cycle'] };

test.each([
  ['a clean run', { code: 2, digest: digest({}, { changed: 1 }) }, true, undefined],
  ['a failed resource', { code: 4, digest: digest({}, { failed: 2 }) }, true, /^2 resources failed/],
  ['a resource that could not be generated', { code: 4, digest: digest({ failedToGenerate: true }) }, true, /^1 res/],
  [
    'a syntax error',
    { code: 1, began: false, errors: ['Facter: odd', 'Syntax error'] },
    false,
    /does not compile: Syntax error/,
  ],
  ['a dependency cycle', { code: 1, digest: digest(cycle) }, false, /does not compile: Found 1 dependency cycle/],
  ['an end half way', { code: 1, digest: digest({ completed: false }, { changed: 1 }) }, true, /did not reach the end/],
  ['a failed postrun command', { code: 1, digest: digest({ errors: ['postrun failed'] }) }, true, /postrun failed/],
  ['exit 1 half way, with no report', { code: 1 }, true, /began to apply, but left no report/],
  ['a kill during the compile', { code: 137, began: false }, false, /killed by signal 9/],
  ['a wrong argument', { code: 1, began: false, errors: ['Error parsing arguments'] }, false, /refused its arguments/],
  ['no report', { code: 2 }, true, /left no report/],
  ['a kill', { code: 137 }, true, /killed by signal 9/],
  ['a stop', { code: 143, stopped: new Failure('apply', 'Stopped by SIGTERM.') }, true, /Stopped by SIGTERM/],
])('%s', (_, ended, touched, message) => {
  const applied = verdict({ errors: [], began: true, ...ended }, { commit: 'abcdef123' }, false);
  expect([applied.touched, applied.failure?.message]).toEqual([touched, message && expect.stringMatching(message)]);
});

test("a fallback's postrun command fails on purpose", () => {
  expect(verdict({ code: 1, errors: [], digest: digest() }, { commit: 'abcdef123' }, true).failure).toBeUndefined();
});
