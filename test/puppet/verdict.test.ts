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
  [
    'a line of environment.conf that Puppet cannot read',
    {
      code: 1,
      began: false,
      unlabelled:
        'config_file.rb:37: Could not match line \ufeffa = b (ParseError)\n (file: /e/environment.conf, line: 1)',
    },
    false,
    /Puppet cannot read line 1 of environment.conf/,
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
  const applied = verdict({ errors: [], unlabelled: '', began: true, ...ended }, code);
  expect([applied.touched, applied.failure?.message]).toEqual([touched, message && expect.stringMatching(message)]);
});

test("a fallback's postrun command fails on purpose", () => {
  expect(verdict({ code: 1, errors: [], extract: extract() }, code, { isFallback: true }).failure).toBeUndefined();
});

test('the hint names the command that has the log', () => {
  const ending = { code: 4, errors: [], extract: extract({}, { failed: 1 }) };
  expect(verdict(ending, code).failure.hint).toContain('"papply show" has');
  expect(verdict(ending, code, { isPlan: true }).failure.hint).toContain('"papply plan --verbose" has');
});

const FULL = 'No space left on device @ io_write - /var/cache/puppet/state/classes.txt';
const failed = (text) => `Evaluation Error: Error while evaluating a Function Call, ${text} (file: a.pp, line: 1)`;

test.each([
  [`Could not run: ${FULL}`, 'disk'],
  ['Could not save last run local report: Read-only file system @ rb_sysopen - /var/a', 'disk'],
  ['Could not run: Disk quota exceeded - /var/a', 'disk'],
  [failed('the secret service said: rate limit quota exceeded'), 'other'],
  [failed('EACCES, or a read-only file system'), 'other'],
  [failed(FULL), 'other'],
  [`Scope(Class[main]): ${FULL}`, 'other'],
  [`Could not run command from prerun_command: Execution of 'ssh backup' returned 1:\n${FULL}`, 'other'],
  ['Error 500 from the server: No space left on device', 'other'],
])('the kind of failure for: %s', (error, kind) => {
  for (const began of [false, true]) {
    const { failure } = verdict({ code: 1, errors: [error], unlabelled: '', began }, code);
    expect([failure.kind, /disk is full|read-write/.test(failure.hint)]).toEqual([kind, kind === 'disk']);
  }
});

test.each([
  [`a.rb:1:in 'write': ${FULL} (Errno::ENOSPC)`, 'disk'],
  ['a fact printed: No space left on device', 'other'],
])('the kind of failure for a Ruby that dies with: %s', (unlabelled, kind) => {
  expect(verdict({ code: 1, errors: [], unlabelled, began: false }, code).failure.kind).toBe(kind);
});
