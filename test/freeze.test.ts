import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freeze } from './support/freeze.js';
import { scratchDir } from './support/scratch.js';

test("a release's fixtures are stored whole or not at all, and never a second time", async () => {
  const dir = join(scratchDir(), '1.2.3');
  await expect(freeze(dir, () => Promise.reject(new Error('No machine')))).rejects.toThrow('No machine');
  await freeze(dir, () => ({ 'interface.txt': 'first' }));

  await expect(freeze(dir, () => ({ 'interface.txt': 'second', more: '' }))).rejects.toThrow('Raise the version');
  expect(readdirSync(dir)).toEqual(['interface.txt']);
  expect(readFileSync(join(dir, 'interface.txt'), 'utf8')).toBe('first');
});
