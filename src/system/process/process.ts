import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { execa, type Options } from 'execa';
import { ignore, orUndefined } from '../best-effort.js';
import { MEGABYTE } from '../files/files.js';
import { milliseconds } from '../time/duration.js';
import { childEnvironment, type Environment } from './environment.js';
import { processId, stopTree } from './table.js';

type Stdio = 'ignore' | 'inherit' | 'pipe' | number | Writable;

export interface Account {
  uid: number;
  gid: number;
}

interface StartOptions {
  /** Whom to run as, with no other groups. The default is ourselves. */
  account?: Account;
  cwd?: string;
  /** The whole environment. The default is `childEnvironment()`. */
  env?: Environment;
  stdio: readonly Stdio[];
}

export interface Child {
  process: ChildProcess;
  /** The exit code: 128+n after signal n, and 127 if the program could not be started. Never rejects. */
  exited: Promise<number>;
  /** Stops it and everything that it is running. */
  stop(): Promise<void>;
}

/** Starts a program in a session of its own, so that it has no terminal to prompt on or to lose. */
export function start(file: string, args: readonly string[], options: StartOptions): Child {
  const subprocess = execa(file, args, {
    cwd: options.cwd ?? '/',
    env: options.env ?? childEnvironment(),
    extendEnv: false,
    uid: options.account?.uid,
    gid: options.account?.gid,
    // execa takes a raw descriptor or stream as it is only when it stands alone, which its types cannot say.
    stdio: options.stdio as Options['stdio'],
    detached: true,
    buffer: false,
    reject: false,
  });
  // Go by the exit, not by the pipes: a service that it started may hold those for ever.
  const exited = new Promise<number>((resolve) => {
    if (subprocess.pid === undefined) resolve(127);
    subprocess.once('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    // Once it has ended, its pid may be another process's.
    const { pid, exitCode, signalCode } = subprocess;
    stopping ??= pid && exitCode === null && !signalCode ? stopTree(processId(pid)) : Promise.resolve();
    return stopping;
  };
  return { process: subprocess, exited, stop };
}

/** Runs a program that talks to the user, such as an editor. Returns whether it succeeded. */
export async function execOnTerminal(file: string, args: readonly string[], signal: AbortSignal): Promise<boolean> {
  const { failed } = await execa(file, args, { stdio: 'inherit', reject: false, cancelSignal: signal });
  signal.throwIfAborted();
  return !failed;
}

/** Waits for what an exited child left in a pipe, but not for a grandchild that keeps it open. */
export async function drain(stream: Readable | null, patience = 0.2): Promise<void> {
  if (!stream || stream.readableEnded || stream.destroyed) return;
  await new Promise<void>((resolve) => {
    const timer = setTimeout(() => setImmediate(resolve), milliseconds(patience));
    stream.once('close', () => {
      clearTimeout(timer);
      resolve();
    });
  });
  stream.destroy();
}

export interface ExecOptions extends Omit<StartOptions, 'stdio'> {
  input?: string | Uint8Array;
  /** Stops the program, and makes `exec` throw the signal's reason. */
  signal?: AbortSignal;
  /** Seconds in all. */
  timeout?: number;
  /** Seconds with no output. */
  idleTimeout?: number;
  maxBytes?: number;
  /** A descriptor to hand over as number 3. */
  descriptor?: number;
  /** Makes descriptor 3 a pipe instead. What comes through it counts as output for `idleTimeout`, and is dropped. */
  heartbeat?: boolean;
}

export interface ExecResult {
  ok: boolean;
  code: number;
  stdout: string;
  bytes: Buffer;
  /** The last 64 kB. */
  stderr: string;
  /** The limit that it was stopped for. */
  limit?: 'timeout' | 'idleTimeout' | 'maxBytes';
}

/** Runs a program to its end and collects what it prints. A non-zero exit is a result, not an error. */
export async function exec(file: string, args: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { signal, input, maxBytes = 256 * MEGABYTE } = options;
  const descriptor = options.heartbeat ? 'pipe' : options.descriptor;
  signal?.throwIfAborted();
  const stdio: Stdio[] = [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'];
  const child = start(file, args, { ...options, stdio: descriptor === undefined ? stdio : [...stdio, descriptor] });

  let limit: ExecResult['limit'];
  const stopFor = (reason: ExecResult['limit']): void => {
    limit ??= reason;
    void child.stop();
  };
  const [timer, idleTimer] = (['timeout', 'idleTimeout'] as const).map((name) => {
    const seconds = options[name];
    return seconds ? setTimeout(stopFor, milliseconds(seconds), name) : undefined;
  });
  signal?.addEventListener('abort', child.stop);

  const chunks: Buffer[] = [];
  let size = 0;
  let stderr = child.process.pid === undefined ? `${file} could not be started. Is it installed and executable?` : '';
  child.process.stdout?.on('data', (chunk: Buffer) => {
    idleTimer?.refresh();
    size += chunk.length;
    if (size > maxBytes) stopFor('maxBytes');
    else chunks.push(chunk);
  });
  child.process.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
    idleTimer?.refresh();
    stderr = (stderr + chunk).slice(-65_536);
  });
  const heartbeat = options.heartbeat ? child.process.stdio[3] : undefined;
  heartbeat?.on('data', () => idleTimer?.refresh()).on('error', ignore);
  orUndefined(() => child.process.stdin?.on('error', ignore).end(input));

  const code = await child.exited;
  await Promise.all([drain(child.process.stdout), drain(child.process.stderr)]);
  heartbeat?.destroy();
  clearTimeout(timer);
  clearTimeout(idleTimer);
  signal?.removeEventListener('abort', child.stop);
  if (limit || signal?.aborted) await child.stop();
  signal?.throwIfAborted();

  const bytes = Buffer.concat(chunks);
  return { ok: code === 0 && !limit, code, bytes, stdout: bytes.toString(), stderr, limit };
}
