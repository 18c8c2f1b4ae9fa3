// Running the packaging tools.
import { execFile, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';

export const isInstalled = (program) => !spawnSync(program, ['--version']).error;

export const sha256Of = (file) => createHash('sha256').update(readFileSync(file)).digest('hex');

/** Resolves to what it printed. A failure's message has the command and its stderr. */
export async function run(program, args, options = {}) {
  return (await promisify(execFile)(program, args, options)).stdout;
}
