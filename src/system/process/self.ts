import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from '../best-effort.js';
import { Failure } from '../failure.js';
import type { Environment } from './environment.js';

export function stoppedBy(name: 'SIGINT' | 'SIGTERM'): Failure {
  return new Failure('apply', `Stopped by ${name}.`, { exitCode: 128 + constants.signals[name], noFallback: true });
}

/** A signal that aborts on SIGINT or SIGTERM, with the Failure to report as its reason. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.on(name, () => controller.abort(stoppedBy(name)));
  return controller.signal;
}

/** A lost terminal must not break off work half way. */
export function ignoreHangup(): void {
  process.on('SIGHUP', () => {});
}

/** A real agent honours a run lock only if its holder has a name like this. */
export const PROCESS_NAME = 'puppet-papply';

/** Makes this process the same however it was started. */
export function initProcess(): void {
  // This also hides our arguments from ps.
  process.title = PROCESS_NAME;
  process.umask(0o022);
  // The folder that it was started in may have been deleted, and libraries ask for it.
  if (!orUndefined(() => process.cwd())) process.chdir('/');
  // Without a handler, SIGUSR1 opens Node's debugger, through which any user could become root.
  process.on('SIGUSR1', () => {});
  // A reader that has gone away must not break off a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
}

/** Arguments can hold a URL's password, so a papply that starts another hands them over where `ps` cannot look. */
const HANDED_OVER = 'PAPPLY_INTERNAL_ARGV';

let entryPoint = '';

export function setEntryPoint(entry: string): void {
  entryPoint = entry;
}

/** Records where this papply lives, and returns its arguments. */
export function takeArguments(entry: string): string[] {
  setEntryPoint(entry);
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

/** Where a page of the manual is. A checkout or a tarball has docs/ beside bin/, and a package has moved it. */
export function manualPage(name: string): string {
  const beside = join(entryPoint, '../../docs');
  return join(existsSync(beside) ? beside : '/usr/share/doc/papply/docs', name);
}

/** How to start another papply with `args`, in this one's folder and environment. */
export function selfCommand(args: readonly string[]): { file: string; args: string[]; cwd: string; env: Environment } {
  const env = { ...process.env, [HANDED_OVER]: JSON.stringify(args) };
  return { file: process.execPath, args: [entryPoint], cwd: orUndefined(() => process.cwd()) ?? '/', env };
}
