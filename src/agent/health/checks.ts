import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { asFailure, type Failure } from '../../system/failure.js';
import { listDir } from '../../system/files/files.js';
import { ownershipRefusal } from '../../system/files/ownership.js';
import { childEnvironment, isExecutable } from '../../system/process/environment.js';
import { type ExecOptions, type ExecResult, exec } from '../../system/process/process.js';
import { shellQuote } from '../../system/process/shell.js';
import { processesMarked, stopTree } from '../../system/process/table.js';
import { allInOrder } from '../../system/settle.js';
import { lastLines, printable, redact } from '../../system/text/text.js';
import { formatDuration, sleep, stopwatch } from '../../system/time/duration.js';

export interface HealthOptions {
  healthCheck: readonly string[];
  healthDir: string;
  /** Seconds. */
  healthWait: number;
  autoRollback: boolean;
}

export interface CheckAttempt {
  ok: boolean;
  output: string;
  /** It could not be started at all. */
  missing?: boolean;
  /** Why papply would not start it. */
  refusal?: Failure;
  hung?: boolean;
}

export interface HealthCheck {
  name: string;
  attempt(seconds: number, signal: AbortSignal): Promise<CheckAttempt>;
}

export type HealthResult = CheckAttempt & { name: string };

/** The least time that one try gets, however little is left of health-wait. */
const MIN_SECONDS = 10;
const MAX_PAUSE = 5;
/** What editors and package managers leave beside a file. */
const NOT_A_CHECK = /^\.|~$|\.(bak|orig|old|disabled|swp|puppet-bak|dpkg-\w+|rpm(new|save|orig))$/;
/** The shell's codes for "not executable" and "not found". */
const CANNOT_START = [126, 127];
const MARK = 'PAPPLY_INTERNAL_CHECK';

export const hungFor = (seconds: number): string => `It was stopped after ${formatDuration(seconds)}.`;

/** What a check leaves in the background is stopped too. A variable finds it, even in a session of its own. */
async function runToItsEnd(script: string, options: ExecOptions): Promise<ExecResult> {
  const id = `${process.pid}-${process.hrtime.bigint()}`;
  try {
    return await exec('/bin/sh', ['-c', script], { ...options, env: { ...childEnvironment(), [MARK]: id } });
  } finally {
    await Promise.all(processesMarked(MARK, id).map(stopTree));
  }
}

function commandCheck(name: string, command: string, cwd: string): HealthCheck {
  // Of several lines, the shell would let only the last one count.
  const script = `exec >&2; ${command.includes('\n') ? 'set -e; ' : ''}${command}`;
  return {
    name,
    async attempt(timeout, signal) {
      // Only the end of stderr is kept, however much a check prints.
      const { ok, code, stderr, limit } = await runToItsEnd(script, { cwd, timeout, signal });
      if (ok) return { ok, output: '' };
      const output = lastLines(redact(printable(stderr.slice(-2000))));
      const end = limit ? hungFor(timeout) : output ? '' : `It exited with code ${code}.`;
      return { ok, output: `${output}\n${end}`.trim(), missing: CANNOT_START.includes(code), hung: Boolean(limit) };
    },
  };
}

function refusedCheck(name: string, refusal: Failure): HealthCheck {
  const { message, hint } = refusal;
  return { name, attempt: async () => ({ ok: false, output: `${message}\n${hint}`, missing: true, refusal }) };
}

/** The files of health.d that are meant as checks, whether or not they have a run bit. */
export function filesIn(healthDir: string): string[] {
  const names = listDir(healthDir).filter((name) => !NOT_A_CHECK.test(name));
  return names.map((name) => join(healthDir, name));
}

function installedChecks(healthDir: string, cwd: string): HealthCheck[] {
  try {
    // A link that leads nowhere was a check once, and must not pass in silence.
    const files = filesIn(healthDir).filter((file) => isExecutable(file) || !existsSync(file));
    return files.map((file) => {
      const refusal = ownershipRefusal(file, 'The health check');
      return refusal ? refusedCheck(basename(file), refusal) : commandCheck(basename(file), shellQuote(file), cwd);
    });
  } catch (error) {
    return [refusedCheck(healthDir, asFailure(error, 'apply'))];
  }
}

/** The machine's checks, to be run from `cwd`. */
export function findChecks({ healthCheck, healthDir }: HealthOptions, cwd: string): HealthCheck[] {
  // A check's name reaches logs, reports and monitoring.
  const commands = healthCheck.map((command) => commandCheck(redact(command), command, cwd));
  return [...commands, ...installedChecks(healthDir, cwd)];
}

async function retryUntilOk({ name, attempt }: HealthCheck, wait: number, signal: AbortSignal): Promise<HealthResult> {
  const elapsed = stopwatch();
  const tryOnce = (): Promise<CheckAttempt> => attempt(Math.max(MIN_SECONDS, wait - elapsed()), signal);
  let last = await tryOnce();
  while (!last.ok && !last.missing && elapsed() < wait) {
    await sleep(Math.min(0.5 + elapsed() / 10, MAX_PAUSE, wait - elapsed()), signal);
    const again = await tryOnce();
    // A try that ran out of time says less than one that ended.
    if (again.hung) break;
    last = again;
  }
  return { ...last, name };
}

/** Runs all checks side by side, each until it passes or `wait` seconds are over. It throws only for a signal. */
export async function runChecks(
  checks: readonly HealthCheck[],
  wait: number,
  signal: AbortSignal,
): Promise<HealthResult[]> {
  // None may outlive the run.
  return allInOrder(checks.map((check) => retryUntilOk(check, wait, signal)));
}
