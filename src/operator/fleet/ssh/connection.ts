import { Readable } from 'node:stream';
import { MEGABYTE } from '../../../system/files/files.js';
import type { HostKeyOptions } from './known-hosts.js';
import { Unreachable } from './unreachable.js';

const MAX_MEGABYTES = 64;
/** A host that misses three of these in a row counts as gone. */
export const KEEPALIVE_SECONDS = 10;

export interface ConnectOptions extends HostKeyOptions {
  /** The only keys to log in with, if there are any. */
  identities: readonly string[];
}

export interface ScriptResult {
  /** null if the command was killed. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Connection {
  /** Runs a script in the host's sh, with `input` as its stdin. Throws `Unreachable` if the connection is lost. */
  run(script: string, input?: Buffer): Promise<ScriptResult>;
  close(): Promise<void>;
}

export function lostConnection(): Unreachable {
  return new Unreachable('dropped', 'The connection was lost.', 'Check the network, and the log of its sshd.');
}

/**
 * The script goes in on stdin, so that it means the same whatever the user's login shell is. Plain `sh` would read ahead,
 * into the input. The empty line shows that the login has worked.
 */
export const REMOTE_SHELL = `sh -c 'echo; read -r size && eval "$(dd bs=1 count=$size 2>/dev/null)"'`;

export function stdinFor(script: string, input?: Buffer): Readable {
  return Readable.from([Buffer.from(`${Buffer.byteLength(script)}\n${script}`), ...(input ? [input] : [])]);
}

/** A listener for the chunks of an answer, which calls `cutOff` once they are too many. */
export function sizeGuard(cutOff: (why: Unreachable) => void): (chunk: Buffer | string) => void {
  let size = 0;
  return ({ length }) => {
    size += length;
    if (size <= MAX_MEGABYTES * MEGABYTE) return;
    cutOff(new Unreachable('final', `Its answer is over ${MAX_MEGABYTES} MB.`, 'Run the command on the host itself.'));
  };
}
