import { appendFileSync, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { fingerprintOf } from '../../credentials/host-keys.js';
import type { Io } from '../../system/events.js';
import { messageOf } from '../../system/failure.js';
import { ensureDir, readIfExists } from '../../system/files.js';
import { exec } from '../../system/process.js';
import { shellJoin } from '../../system/shell.js';
import type { Route } from './route.js';
import { Unreachable } from './unreachable.js';

export interface HostKeyOptions {
  /** papply's own known_hosts. The user's is only ever read. */
  hostKeyFile: string;
  acceptNewHostKeys: boolean;
}

/** What it takes to be sure of one host. */
export interface HostKeyCheck {
  /** With those of the keys on file first, so that the host shows one of these. */
  algorithms: ServerHostKeyAlgorithm[];
  /** Returns why the key is refused, if it is. */
  judge(key: Buffer): Unreachable | undefined;
}

interface Entry {
  file: string;
  /** `@revoked` or `@cert-authority`. */
  marker?: string;
  type: string;
  key: string;
}

const ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

/** ssh-keygen knows hashed names and patterns. */
async function entriesFor(name: string, file: string, signal: AbortSignal): Promise<Entry[]> {
  if (file === '/dev/null' || !existsSync(file)) return [];
  const { code, stdout, stderr } = await exec('ssh-keygen', ['-F', name, '-f', file], { signal, cwd: process.cwd() });
  // A file that cannot be read may hold the key, so the host must not pass for a new one.
  if (code > 1) throw new Unreachable('final', `Cannot read ${file}: ${stderr.trim()}`, 'Check its owner and mode.');
  const lines = stdout.matchAll(/^[ \t]*(?:(@\S+)[ \t]+)?[^#@\s]\S*[ \t]+(\S+)[ \t]+(\S+)/gm);
  return [...lines].map(([, marker, type = '', key = '']) => ({ file, marker, type, key }));
}

function record(line: string, file: string): Unreachable | undefined {
  try {
    ensureDir(dirname(file));
    const cutShort = /[^\n]$/.test(readIfExists(file) ?? '');
    appendFileSync(file, `${cutShort ? '\n' : ''}${line}\n`, { mode: 0o600 });
    return undefined;
  } catch (error) {
    const hint = 'Make that file writable, or choose another folder with XDG_STATE_HOME.';
    return new Unreachable('final', `Cannot record its host key: ${messageOf(error)}`, hint);
  }
}

export async function hostKeyCheck(route: Route, options: HostKeyOptions, io: Io): Promise<HostKeyCheck> {
  const { keyName } = route;
  const files = [...route.userKnownHosts, ...route.globalKnownHosts, options.hostKeyFile];
  const entries = (await Promise.all(files.map((file) => entriesFor(keyName, file, io.signal)))).flat();
  const known = entries.filter(({ marker }) => !marker);
  const onFile = (algorithm: string): number =>
    Number(known.some(({ type }) => type === algorithm.replace(/^rsa-.*/, 'ssh-rsa')));

  const judge = (blob: Buffer): Unreachable | undefined => {
    const key = blob.toString('base64');
    const type = blob.toString('latin1', 4, 4 + blob.readUInt32BE(0));
    const shown = `${type} ${fingerprintOf(key)}`;
    const revoked = entries.find((entry) => entry.marker === '@revoked' && entry.key === key);
    if (revoked) {
      return new Unreachable('final', `Its host key is revoked in ${revoked.file}.`, 'Give the host a new key.');
    }
    if (known.some((entry) => entry.key === key)) return undefined;
    if (known[0]) {
      const forget = shellJoin(['ssh-keygen', '-R', keyName, '-f', known[0].file]);
      const hint = `It is now ${shown}.\nSomeone may be intercepting the connection. If the machine was rebuilt, run:\n${forget}`;
      return new Unreachable('final', 'Its host key has changed.', hint);
    }
    if (!options.acceptNewHostKeys) {
      const certified = entries.some(({ marker }) => marker === '@cert-authority');
      const hint = `${certified ? 'papply cannot check host certificates. ' : ''}Add it to known_hosts, or trust it with --accept-new-host-keys.`;
      return new Unreachable('final', `Its host key is not known: ${shown}`, hint);
    }
    const problem = record(`${keyName} ${type} ${key}`, options.hostKeyFile);
    if (problem) return problem;
    known.push({ file: options.hostKeyFile, type, key });
    io.emit('notice', `its host key (${shown}) is now in ${options.hostKeyFile}`);
    return undefined;
  };
  return { algorithms: ALGORITHMS.toSorted((a, b) => onFile(b) - onFile(a)), judge };
}
