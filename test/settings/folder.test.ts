import { expect, test } from 'vitest';
import { folderChoice, folderConflicts } from '../../src/settings/folder.js';
import type { Layer } from '../../src/settings/layer.js';
import { lastingChanges } from '../../src/settings/persist.js';

function layers(flag: Layer['values'], file: Layer['values']): [Layer, Layer, Layer] {
  const layer = (source: Layer['source'], values: Layer['values']): Layer => ({
    source,
    values,
    where: {},
    problems: [],
  });
  return [layer('flag', flag), layer('variable', {}), layer('file', file)];
}

test.each([
  [{ dir: '/a' }, { repo: 'r', branch: 'b', ref: 'v1' }, { dir: '/a', tried: true, unattended: false }],
  [{ dir: '/a' }, { dir: '/b' }, { dir: '/a', tried: true, unattended: false }],
  [{ dir: '/a' }, { dir: '/a' }, { dir: '/a', tried: false, unattended: true }],
  [{ dir: '/a' }, {}, { dir: '/a', tried: false, unattended: false }],
  [{ environment: 'e' }, { dir: '/a' }, { dir: '/a', tried: false, unattended: true }],
  [{ repo: 'r', branch: 'b' }, { dir: '/a' }, { dir: undefined, tried: false }],
])('the flags %j over the file %j give %j', (flag, file, choice) => {
  expect(folderChoice(layers(flag, file))).toMatchObject(choice);
  expect(folderConflicts(layers(flag, file))).toEqual([]);
});

test.each([
  [{ dir: '/a', repo: 'r' }, {}, 'dir'],
  [{}, { dir: '/a', repo: 'r' }, 'dir'],
  [{ dir: '/a', ref: 'v1' }, { repo: 'r' }, 'ref'],
  [{ branch: 'b' }, { dir: '/a' }, 'branch'],
])('the flags %j over the file %j are refused', (flag, file, key) => {
  expect(folderConflicts(layers(flag, file))).toMatchObject([{ key }]);
});

test('bootstrap replaces one source with the other', () => {
  const changes = (typed: Layer['values'], old: Layer['values']): unknown => {
    const [flag, variable, file] = layers(typed, old);
    return lastingChanges({ layers: { flag, variable, file } });
  };
  const gone = { repo: undefined, branch: undefined, ref: undefined };
  expect(changes({ dir: '/a' }, { repo: 'r', branch: 'b' })).toStrictEqual({ dir: '/a', ...gone });
  expect(changes({ repo: 'r' }, { dir: '/a' })).toStrictEqual({ repo: 'r', dir: undefined });
});
