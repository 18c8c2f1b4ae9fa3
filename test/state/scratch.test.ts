import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sweepScratch, withScratch } from '../../src/state/scratch.js';
import { scratchDir } from '../support/scratch.js';

test('a sweep goes by whether a folder is still held, whatever pid or age it has', async () => {
  const parent = scratchDir();
  vi.stubEnv('TMPDIR', parent);
  onTestFinished(() => void vi.unstubAllEnvs());
  const named = (name) => join(parent, `papply-scratch-99999999-${name}`);
  const quiet = () => {};

  await withScratch(quiet, async (dir) => {
    // The copy has the pipe too, and nobody holds that one.
    execFileSync('cp', ['-a', dir, named('killed')]);
    renameSync(dir, named('working'));
    for (const name of ['elsewhere', 'forgotten']) mkdirSync(named(name));
    for (const name of ['working', 'forgotten']) utimesSync(named(name), 0, 0);
    sweepScratch(quiet);
    expect(readdirSync(parent).map((name) => join(parent, name))).toEqual([named('elsewhere'), named('working')]);
  });
});
