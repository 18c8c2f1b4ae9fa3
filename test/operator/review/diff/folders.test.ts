import { expect, test } from 'vitest';
import { innermost, leftBehind, purges } from '../../../../src/operator/review/diff/folders.js';

const folder = (parameters, ...served) => ({
  parameters: { recurse: true, purge: true, ...parameters },
  sources: Object.fromEntries(served.map((path) => [path, { kind: 'file' }])),
});

test.each([
  [{}, 'a/b', true],
  [{ purge: false }, 'a', false],
  [{ recurse: 'remote' }, 'a', false],
  [{ recurselimit: '1' }, 'a', true],
  [{ recurselimit: 1 }, 'a/b', false],
  [{ ignore: ['x', 'c?che'] }, 'cache/b', false],
  [{ ignore: '*.md' }, '.hidden.md', true],
  [{ ignore: '{a,b}' }, 'a', true],
  [{ ignore: '!a' }, 'b', true],
])('a folder with %j deletes %s: %s', (parameters, path, expected) => {
  expect(purges(folder(parameters), path, false)).toBe(expected);
});

test('a folder deletes nothing that its source gives, and another folder only by force', () => {
  expect(purges(folder({}, 'a'), 'a', false)).toBe(false);
  expect([{}, { force: true }].map((parameters) => purges(folder(parameters), 'a', true))).toEqual([false, true]);
});

test('a file that leaves a source stays behind, unless it is purged or the new source cannot be seen', () => {
  const left = (head, managed = '') => leftBehind(folder({}, 'a', 'b'), head, (path) => path === managed);
  expect(left(folder({ purge: false }, 'a'))).toEqual(['b']);
  expect(left(folder({}, 'a'))).toEqual([]);
  expect(left(folder({}, 'a'), 'b')).toEqual(['b']);
  expect(left({ parameters: { source: '/mnt/tree' }, sources: null })).toEqual([]);
});

test('a new folder is named only where no file in it is', () => {
  expect(innermost(['', 'a', 'a/b', 'a/b/c', 'ab'])).toEqual(['', 'a/b/c', 'ab']);
});
