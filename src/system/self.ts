import { createRequire } from 'node:module';
import type { Environment } from './environment.js';
import { orUndefined } from './passed-over.js';

/** Arguments can hold a URL's password, so a papply that starts another hands them over where `ps` cannot look. */
const HANDED_OVER = 'PAPPLY_INTERNAL_ARGV';

let entryPoint = '';

/** Records where this papply lives, and returns its arguments. */
export function takeArguments(entry: string): string[] {
  entryPoint = entry;
  const handedOver = process.env[HANDED_OVER];
  delete process.env[HANDED_OVER];
  return handedOver ? (JSON.parse(handedOver) as string[]) : process.argv.slice(2);
}

/** The absolute path of bin/run.js. */
export function ownEntryPoint(): string {
  return entryPoint;
}

export function ownVersion(): string {
  return (createRequire(entryPoint)('../package.json') as { version: string }).version;
}

/** How to start another papply with `args`, in this one's folder and environment. */
export function selfCommand(args: readonly string[]): { file: string; args: string[]; cwd: string; env: Environment } {
  const env = { ...process.env, [HANDED_OVER]: JSON.stringify(args) };
  return { file: process.execPath, args: [entryPoint], cwd: orUndefined(() => process.cwd()) ?? '/', env };
}
