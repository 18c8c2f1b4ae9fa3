import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fingerprintOf } from '../../../code/credentials/host-keys.js';
import type { Io } from '../../../system/events.js';
import { messageOf } from '../../../system/failure.js';
import { ensureDir, readIfExists } from '../../../system/files/files.js';
import { exec } from '../../../system/process/process.js';
import type { Route } from './route.js';
import { Unreachable } from './unreachable.js';

export interface HostKeyOptions {
  /** papply's own known_hosts. The user's is only ever read. */
  hostKeyFile: string;
  acceptNewHostKeys: boolean;
  /** What tells this machine from an earlier one at its address. */
  machineId?: string;
}

/** How the comment begins on a line that says which machine showed the key. */
const MACHINE = ' machine-id=';
const commentFor = (id?: string): string => (id === undefined ? '' : `${MACHINE}${encodeURIComponent(id)}`);

/** With @revoked or @cert-authority. */
export const isMarked = (line: string): boolean => line.startsWith('@');

/** The lines for a name, or undefined if the file cannot be read. ssh-keygen knows hashed names and patterns. */
async function linesFor(name: string, file: string, signal: AbortSignal): Promise<string[] | undefined> {
  if (file === '/dev/null' || !existsSync(file)) return [];
  const { code, stdout } = await exec('ssh-keygen', ['-F', name, '-f', file], { signal, cwd: process.cwd() });
  return code > 1 ? undefined : stdout.split('\n').flatMap((line) => (/^\s*[^#\s]/.test(line) ? line.trim() : []));
}

/** The lines of papply's file that still count: those of the newest machine, and none if this one is newer yet. */
async function ownLines(name: string, options: HostKeyOptions, signal: AbortSignal): Promise<string[]> {
  const { hostKeyFile, machineId } = options;
  const lines = await linesFor(name, hostKeyFile, signal);
  // It may hold the key, so the host must not pass for a new one.
  if (!lines) throw new Unreachable('final', `Cannot read ${hostKeyFile}.`, 'Check its owner and mode.');
  const isNew = machineId !== undefined && !lines.some((line) => line.endsWith(commentFor(machineId)));
  const newest = isNew ? lines.length : lines.findLastIndex((line) => line.includes(MACHINE));
  return lines.filter((line, index) => isMarked(line) || index >= newest);
}

/** As in Vagrant's config, ssh is told to take any key and to keep none. */
const keepsNoKey = ({ acceptsNew, userKnownHosts: [first = '/dev/null'] }: Route): boolean =>
  acceptsNew && first === '/dev/null';

/** The lines that count for a host. ssh takes a key from any file, so papply's are left out if the user's have one. */
export async function knownLines(
  route: Route,
  options: HostKeyOptions,
  signal: AbortSignal,
): Promise<{ own: string[]; users: (string | undefined)[] }> {
  const files = [...route.userKnownHosts, ...route.globalKnownHosts];
  const [own, ...found] = await Promise.all([
    ownLines(route.keyName, options, signal),
    ...files.map((file) => linesFor(route.keyName, file, signal)),
  ]);
  const users = found.flat();
  const isOutranked = keepsNoKey(route) || users.some((line) => line && !isMarked(line));
  return { own: isOutranked ? own.filter(isMarked) : own, users };
}

/** The file is only ever added to, since Terraform starts several commands at once. */
function record(line: string, file: string): void {
  try {
    ensureDir(dirname(file));
    const cutShort = /[^\n]$/.test(readIfExists(file) ?? '');
    appendFileSync(file, `${cutShort ? '\n' : ''}${line}\n`, { mode: 0o600 });
  } catch (error) {
    const hint = 'Make that file writable, or choose another folder with XDG_STATE_HOME.';
    throw new Unreachable('final', `Cannot record its host key: ${messageOf(error)}`, hint);
  }
}

/** Writes `copy`, a known_hosts for ssh to read and add to. The function returned records the key that ssh has added. */
export async function lendKeys(route: Route, copy: string, options: HostKeyOptions, io: Io): Promise<() => void> {
  const { hostKeyFile, machineId } = options;
  const name = route.keyName;
  const lent = (await knownLines(route, options, io.signal)).own.map((line) => `${line}\n`).join('');
  writeFileSync(copy, lent);
  return () => {
    const [names = '', type, key] = readFileSync(copy, 'utf8').slice(lent.length).split(/\s/);
    // With CheckHostIP, ssh also adds the address of a host that it knows.
    if (!key || !names.split(',').includes(name) || keepsNoKey(route)) return;
    record(`${name} ${type} ${key}${commentFor(machineId)}`, hostKeyFile);
    io.emit('notice', `the host key of ${name} (${type} ${fingerprintOf(key)}) is now in ${hostKeyFile}`);
  };
}
