import { expect, test } from 'vitest';
import { removedIn } from '../../../../src/operator/fleet/status/by-list.js';

test('a listed host is left out only if its name lost its key, and no accepted machine could be meant', () => {
  const at = '2025-01-01T00:00:00Z';
  const isRemoved = removedIn({
    policy: undefined,
    nodes: new Map(Object.entries({ 'renamed.example.com': { key: 'a' }, 'again.example.com': { key: 'b' } })),
    removed: new Map(
      Object.entries({
        'gone.example.com': { at, keys: ['c'] },
        old: { at, keys: ['d'], kept: 'a' },
        again: { at, keys: ['e'] },
        'worker-1': { at, keys: [] },
      }),
    ),
  });
  const hosts = ['gone', 'GONE.example.com', 'old', 'renamed', 'again', 'worker-1', 'stranger'];
  expect(hosts.filter((address) => isRemoved({ address }))).toEqual(['gone', 'GONE.example.com']);
});
