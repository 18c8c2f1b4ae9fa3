import { constants } from 'node:os';
import { redact } from './text/text.js';

export const STAGES = [
  'settings',
  'credentials',
  'classify',
  'fetch',
  'verify',
  'release',
  'compile',
  'apply',
] as const;
export type Stage = (typeof STAGES)[number];

export const EXIT = { ok: 0, failed: 1, changes: 2, resourcesFailed: 4, usage: 64, notNow: 75, notRoot: 77 } as const;

/**
 * What went wrong, for code to act on. A message is only for people.
 * - `outage`: a server could not be reached, as opposed to one that answered no.
 * - `disk`: this machine's disk is full, or takes no writes.
 * - `no-such-code`: the branch, environment, tag, commit or folder that was asked for does not exist.
 * - `no-r10k`: the code has modules to install, and this machine has no r10k.
 * - `no-collector-source`: the run would delete what collectors once found, or PuppetDB's plugins are missing.
 * - `first-collection`: the first run to collect from the node list would delete what that lacks.
 * - `puppet-changed`: this Puppet lacks something that papply relies on.
 * - `moved-back`: signatures are required, and the branch now has an older commit than the machine.
 * - `node-list`: the node list is missing or damaged, or does not accept this machine's key.
 * - `bad-code`, `bad-setup`: `diff` found fault with the code, or lacked what it takes to judge that.
 * - `busy`, `disabled`: nothing is wrong, but this is not the time.
 * - `unsupported`: this papply has no such command or flag.
 * - `too-old`: the papply on another host cannot do what was asked.
 */
export type FailureKind =
  | 'outage'
  | 'disk'
  | 'no-such-code'
  | 'no-r10k'
  | 'no-collector-source'
  | 'first-collection'
  | 'puppet-changed'
  | 'moved-back'
  | 'node-list'
  | 'bad-code'
  | 'bad-setup'
  | 'busy'
  | 'disabled'
  | 'unsupported'
  | 'too-old'
  | 'other';

export interface FailureDetails {
  kind?: FailureKind;
  /** What the user can do about it. */
  hint?: string | null;
  exitCode?: number;
  /** Applying the fallback in its place would be wrong. */
  noFallback?: boolean;
  cause?: unknown;
}

/** A failure as it appears in JSON. */
export interface ErrorInfo {
  stage: Stage;
  /** A FailureKind. Another version may know others, or none. */
  kind?: string;
  message: string;
  hint: string | null;
}

/** The one error type: what failed, at which stage, and what to do about it. */
export class Failure extends Error {
  readonly stage: Stage;
  readonly kind: FailureKind;
  readonly hint: string | null;
  readonly exitCode: number;
  readonly noFallback: boolean;

  constructor(stage: Stage, message: string, details: FailureDetails = {}) {
    super(redact(message), { cause: details.cause });
    this.stage = stage;
    this.hint = details.hint ? redact(details.hint) : null;
    this.exitCode = details.exitCode ?? EXIT.failed;
    this.kind = details.kind ?? 'other';
    this.noFallback = details.noFallback ?? false;
  }

  /** The same failure with some of its facts replaced. */
  with(changes: FailureDetails & { stage?: Stage; message?: string }): Failure {
    const { hint, kind, noFallback, exitCode, cause } = this;
    const details = { hint, kind, noFallback, exitCode, cause, ...changes };
    return new Failure(changes.stage ?? this.stage, changes.message ?? this.message, details);
  }

  /** The same failure with one more sentence at the end of its hint. */
  addingHint(sentence: string): Failure {
    return this.with({ hint: `${this.hint ?? ''} ${sentence}`.trim() });
  }

  toJSON(): ErrorInfo {
    return { stage: this.stage, kind: this.kind, message: this.message, hint: this.hint };
  }
}

/** Wrong usage or settings. */
export function usage(message: string, hint?: string): Failure {
  return new Failure('settings', message, { hint, exitCode: EXIT.usage });
}

/** The errno name of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  // Node 20 has no name for this one.
  if ('errno' in error && error.errno === -constants.errno.EDQUOT) return 'EDQUOT';
  return 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Each by its errno names, and by the system's exact words: a bare "quota exceeded" can be anybody's. */
const DISK_FAULTS = [
  {
    codes: ['ENOSPC', 'EDQUOT'],
    words: /no space left on device|dis[kc] quota exceeded/i,
    hint: 'The disk is full. Free some space, then run again.',
  },
  {
    codes: ['EROFS'],
    words: /read-only file system/i,
    hint: 'Mount the file system read-write, or choose another place with --state-dir.',
  },
  {
    codes: ['EACCES', 'EPERM'],
    words: /\b(EACCES|EPERM)\b/,
    hint: 'Check the owner and mode of that path, or run as root.',
  },
];

/** The kind and hint of a failure, if the `output` of a program on this machine reports a fault of the disk. */
export function diskFault(output: string): { kind: 'disk'; hint: string } | undefined {
  const hint = DISK_FAULTS.find(({ words }) => words.test(output))?.hint;
  return hint ? { kind: 'disk', hint } : undefined;
}

export const DEBUG_HINT = 'Run with --debug for details.';

/** Whatever was thrown, as a Failure. */
export function asFailure(error: unknown, stage: Stage): Failure {
  if (error instanceof Failure) return error;
  const disk = DISK_FAULTS.find(({ codes }) => codes.includes(errorCode(error) ?? ''));
  return new Failure(stage, messageOf(error), { kind: disk && 'disk', hint: disk?.hint ?? DEBUG_HINT, cause: error });
}

/** Runs `work`, and files anything unexpected that it throws under `stage`. */
export async function during<T>(stage: Stage, work: () => Promise<T> | T): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw asFailure(error, stage);
  }
}

/** Exit 75: nothing is wrong, but this is not the time. */
export function notNow(kind: 'busy' | 'disabled', message: string, hint: string): Failure {
  return new Failure('apply', message, { kind, hint, exitCode: EXIT.notNow, noFallback: true });
}

/** What went wrong with a file, without the code, the call and the path that Node's message has. */
export function reasonOf(error: unknown): string {
  return messageOf(error).replace(/^\w+: |, \w+( '.*)?$/gs, '');
}

/** Whether an exit code is that of a stop by a signal. */
export function isFromSignal(exitCode: number): boolean {
  return exitCode > 128;
}
