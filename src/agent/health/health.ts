import type { Release } from '../../code/source/source.js';
import { withSource } from '../../code/source/with-source.js';
import { type CheckOutcome, failingIn, type HealthReport, REACH_CHECK } from '../../contract/health.js';
import type { Baseline } from '../../state/ledger/shape.js';
import { readLedger } from '../../state/ledger/store.js';
import type { Io } from '../../system/events.js';
import { Failure, messageOf } from '../../system/failure.js';
import { exec } from '../../system/process/process.js';
import { selfCommand } from '../../system/process/self.js';
import { clip, plural } from '../../system/text/text.js';
import { abortedAfter, stopwatch } from '../../system/time/duration.js';
import type { ConfigFacts, Options } from '../options.js';
import { findChecks, type HealthCheck, type HealthResult, hungFor, runChecks } from './checks.js';

/** Asks the server afresh, with new credentials and a new connection, as the next run will have to. */
export function reachCheck(options: Options<'paths' | 'source' | 'config'>, io: Io): HealthCheck {
  return {
    name: REACH_CHECK,
    async attempt(seconds, outer) {
      const { failure } = options.config;
      if (failure) return { ok: false, output: failure.message, missing: true };
      const signal = abortedAfter(seconds, outer);
      const quiet: Io = { signal, emit: (_, text) => io.emit('debug', text) };
      try {
        await withSource(options, readLedger(options.paths), quiet, (source) => source.list());
        return { ok: true, output: '' };
      } catch (error) {
        outer.throwIfAborted();
        return { ok: false, output: signal.aborted ? hungFor(seconds) : messageOf(error), hung: signal.aborted };
      }
    },
  };
}

export type CheckOptions = Options<'paths' | 'source' | 'health' | 'config'>;

export interface HealthJob {
  baseline?: Baseline;
  /** Whether the built-in check runs too. */
  reach: boolean;
  /** Called if there are any checks. */
  onStart?: () => void;
}

/** What the checks said after a run. */
export interface HealthFindings {
  health: HealthReport;
  /** Those that fail now, and did not before the commit. */
  broken: CheckOutcome[];
}

const outcomeOfCheck = ({ name, ok, output }: HealthResult): CheckOutcome => ({ name, ok, output });

/** Runs the checks before a new commit, from the release that the machine is on. */
export async function takeBaseline(
  dir: string,
  { health }: CheckOptions,
  io: Io,
): Promise<Omit<Baseline, 'reachable'>> {
  const checks = findChecks(health, dir);
  if (checks.length > 0) io.emit('step', 'Checking health before the new commit');
  const failing = (await runChecks(checks, health.healthWait, io.signal)).filter(({ ok }) => !ok);
  const names = (list: readonly HealthResult[]): string[] => list.map(({ name }) => name);
  return { failing: names(failing), missing: names(failing.filter(({ missing }) => missing)) };
}

/** A script that only the new commit has could not be started before, which is not the same as failing. */
function wasFailing({ name, missing }: HealthResult, baseline: Baseline): boolean {
  return baseline.failing.includes(name) && (missing === true || !baseline.missing.includes(name));
}

export function findingsOf(tried: readonly HealthResult[], baseline: Baseline | undefined): HealthFindings {
  const failing = tried.filter(({ ok }) => !ok);
  return {
    health: { ok: failing.length === 0, checks: tried.map(outcomeOfCheck) },
    broken: failing.filter((each) => baseline && !wasFailing(each, baseline)).map(outcomeOfCheck),
  };
}

async function checkHealthWith(
  options: CheckOptions,
  { dir }: Release,
  { baseline, reach, onStart }: HealthJob,
  io: Io,
): Promise<HealthFindings | undefined> {
  const { health } = options;
  const checks = [...findChecks(health, dir), ...(reach ? [reachCheck(options, io)] : [])];
  if (checks.length === 0) return undefined;

  onStart?.();
  io.emit('step', 'Checking health');
  const elapsed = stopwatch();
  const tried = await runChecks(checks, health.healthWait, io.signal);
  if (tried.every(({ ok }) => ok))
    io.emit('done', `${plural(tried.length, 'health check')} passed (${elapsed().toFixed(1)} s)`);
  return findingsOf(tried, baseline);
}

/** The run may have installed a newer papply, with a setting that only that one knows. So the installed one is the judge. */
async function failureForNextRun({ failure, file }: ConfigFacts, { signal }: Io): Promise<Failure | undefined> {
  if (!failure || !file) return failure;
  const command = selfCommand(['config', '--config', file]);
  const { code } = await exec(command.file, command.args, { env: command.env, signal, timeout: 60 });
  return code === 0 ? undefined : failure;
}

/**
 * Runs the checks after `release` was applied. Puppet may manage papply's own config, so that is read again: a commit can
 * add a check, drop one with its service, or move the repository.
 */
export function checkHealth(
  release: Release,
  job: HealthJob,
  options: CheckOptions,
  io: Io,
): Promise<HealthFindings | undefined> {
  const { paths, health, config } = options;
  if (!config.reread) return checkHealthWith(options, release, job, io);
  return config.reread(async (now) => {
    const failure = await failureForNextRun(now.config, io);
    const reread = { ...now, paths, config: { ...now.config, failure }, health: failure ? health : now.health };
    return checkHealthWith(reread, release, job, io);
  });
}

/** Each check by its name, above its last lines. */
export function failingText(checks: readonly CheckOutcome[]): string {
  return checks
    .map(({ name, output }) => `Health check failed: ${clip(name, 200)}\n${output.replace(/^/gm, '  ')}`)
    .join('\n');
}

/** The failure of a run that left the machine unhealthy. `earlier` is Puppet's own, if it had one. */
export function unhealthy(health: HealthReport, earlier: Failure | undefined): Failure {
  const message = [failingText(failingIn(health)), ...(earlier ? [earlier.message] : [])].join('\n');
  const hint = 'If the last commit is to blame, run "papply rollback". To try the checks again: papply doctor';
  return new Failure('apply', message, { hint, noFallback: true });
}
