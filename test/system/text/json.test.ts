import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { readJson } from '../../../src/system/text/json.js';
import { scratchDir } from '../../support/scratch.js';

test('a file that cannot be read is named, and not taken for one that is missing or damaged', () => {
  const [missing, damaged, unreadable] = ['a', 'b', 'c'].map((name) => join(scratchDir(), name));
  writeFileSync(damaged, '{');
  mkdirSync(unreadable);
  expect([missing, damaged].map((file) => readJson(file, z.unknown()))).toEqual([undefined, undefined]);
  expect(() => readJson(unreadable, z.unknown())).toThrow(`Cannot read ${unreadable}: `);
});
