import { basename } from 'node:path';
import { filesIn, findChecks, type HealthCheck, type HealthResult, runChecks } from '../../agent/health/checks.js';
import type { Settings } from '../../settings/resolve.js';
import type { Io } from '../../system/events.js';
import { statIfExists } from '../../system/files/files.js';
import { isExecutable } from '../../system/process/environment.js';
import { shellQuote } from '../../system/process/shell.js';
import { type CheckResult, failed, failedBy, ok, skipped, warning } from './finding.js';

function resultOf({ name, ok: passed, missing, refusal, output }: HealthResult): CheckResult {
  if (passed) return ok(`${name} passes`);
  if (refusal) return failedBy(refusal);
  const printed = output.replace(/^/gm, '  ');
  if (!missing) return failed(`${name} fails:\n${printed}`, 'Until the machine or the check is fixed, runs fail.');
  const hint = 'Check its path, its mode and its #! line.\nA relative path starts at the top of the repository.';
  return failed(`${name} cannot be started:\n${printed}`, hint);
}

/** Tries each check once, from `checkout`, the release that a run would try it from. */
export async function checkHealth(checkout: string | undefined, health: Settings, io: Io): Promise<CheckResult[]> {
  const checks = findChecks(health, checkout ?? '/');
  const idle = filesIn(health.healthDir)
    .filter((file) => statIfExists(file)?.isFile() && !isExecutable(file) && !basename(file).startsWith('README'))
    .map((file) =>
      warning(`${file} is not executable, so it is skipped.`, 'Make it executable:', `chmod +x ${shellQuote(file)}`),
    );
  if (checks.length === 0) {
    const none = health.autoRollback ? 'Only the built-in check is set: access to the repository' : 'No checks are set';
    return [ok(none), ...idle];
  }
  if (!checkout) return [skipped('It needs a release to run the checks from.'), ...idle];
  io.emit('step', 'Running the health checks');
  const once = checks.map(
    (check): HealthCheck => ({
      ...check,
      attempt: (least, signal) => check.attempt(Math.max(least, health.healthWait), signal),
    }),
  );
  return [...(await runChecks(once, 0, io.signal)).map(resultOf), ...idle];
}
