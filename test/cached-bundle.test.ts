import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { acceptsCache, requireCached, writeCache } from '../src/cached-bundle.js';
import { scratchDir } from './support/scratch.js';

test('the bytecode of a bundle gives way when the bundle is patched, or when it is damaged itself', () => {
  const [patched, damaged] = ['patched', 'damaged'].map((name) => join(scratchDir(), `${name}.cjs`));
  for (const file of [patched, damaged]) {
    writeFileSync(file, 'module.exports = () => "before";');
    writeCache(file);
  }

  expect([patched, damaged].map(acceptsCache)).toEqual([true, true]);

  writeFileSync(patched, 'module.exports = () => "after!";');
  const cache = readFileSync(`${damaged}.cache`);
  cache.write('damage', cache.indexOf('before'));
  writeFileSync(`${damaged}.cache`, cache);

  expect([patched, damaged].map(acceptsCache)).toEqual([false, false]);
  expect([requireCached(patched)(), requireCached(damaged)()]).toEqual(['after!', 'before']);
});

test('a bundle loads without its bytecode', () => {
  const file = join(scratchDir(), 'alone.cjs');
  writeFileSync(file, 'module.exports = "loaded";');
  expect(requireCached(file)).toBe('loaded');
});
