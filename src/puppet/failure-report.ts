import { dirname, join } from 'node:path';
import { bestEffort } from '../system/best-effort.js';
import { type Emit, type Io, unstoppable } from '../system/events.js';
import { ensureDir, linkAtomic, MAX_NAME_LENGTH, readIfExists, writeAtomic } from '../system/files/files.js';
import { type AgentOptions, agentArgs, failingCommand, reportArgs } from './agent-args.js';
import { climbsOut, FOLLOW_LINK } from './environment-conf.js';
import type { Launcher } from './launch.js';
import { PuppetLog } from './log.js';
import type { PuppetPaths } from './setup.js';
import { supervise } from './supervise.js';
import { withWorkspace } from './workspace.js';

interface FailureReportJob {
  launcher: Launcher;
  reason: string;
  environment: string;
  /** A verified environment, for the report processors in its modules. */
  environmentDir?: string;
}

const SECONDS = 60;

/** The shape of an agent's summary after a failed compile. It stands in until Puppet writes its own, or if it cannot. */
function failedSummary(): string {
  const zeros = (...names: string[]): string => names.map((name) => `  ${name}: 0\n`).join('');
  return [
    '---\nversion:\n  config:\n  puppet:\n',
    `resources:\n${zeros('changed', 'corrective_change', 'failed', 'failed_to_restart', 'out_of_sync', 'restarted', 'scheduled', 'skipped', 'total')}`,
    `time:\n  total: 0\n  last_run: ${Math.floor(Date.now() / 1000)}\n`,
    `changes:\n${zeros('total')}events:\n${zeros('failure', 'success', 'total')}`,
  ].join('');
}

/** Monitors read only the counts. So a failure that is no resource's, such as a health check's, is counted as one. */
export function countFailureInSummary({ lastrunfile }: PuppetPaths, emit: Emit): void {
  bestEffort("count the failure in Puppet's summary", emit, () => {
    const summary = readIfExists(lastrunfile) ?? failedSummary();
    writeAtomic(lastrunfile, summary.replace(/^( +(?:failed|failure)): 0$/gm, '$1: 1'), 0o644);
  });
}

function runEmpty(job: FailureReportJob, options: AgentOptions, io: Io): Promise<boolean> {
  return withWorkspace(job.launcher.workspace, 'failureReport', async (workspace) => {
    const environments = ensureDir(join(workspace.dir, 'environments'));
    // A name that is too long for a folder may be the very failure to report.
    const name = job.environment.slice(0, MAX_NAME_LENGTH);
    const environment = join(environments, name);
    if (job.environmentDir) linkAtomic(environment, job.environmentDir);
    else ensureDir(environment);
    const args = [
      ...agentArgs(job.launcher.puppet, options),
      ...options.puppetArgs,
      ...reportArgs(job.launcher.puppet, options, workspace),
      ...['--environmentpath', environments, '--environment', name, '--config_version', ''],
      ...(job.environmentDir && climbsOut(job.environmentDir, job.launcher.puppet) ? [FOLLOW_LINK] : []),
      ...['--node_terminus', 'plain', '--no-write_catalog_summary'],
      ...['--prerun_command', failingCommand(job.reason, workspace), '--execute', ' '],
    ];
    const log = new PuppetLog(io.emit);
    const { extract } = await supervise({ launcher: job.launcher, args, workspace, log, timeout: SECONDS }, io);
    log.end();
    return extract !== undefined;
  });
}

/**
 * Makes Puppet's summary and report say that a run failed, as an agent's would, and runs the report processors.
 * `puppet apply` leaves the old, green ones. Returns whether Puppet wrote a report.
 */
export async function reportFailure(job: FailureReportJob, options: AgentOptions, io: Io): Promise<boolean> {
  const { lastrunfile } = job.launcher.puppet.paths;
  bestEffort("write Puppet's summary", io.emit, () => {
    ensureDir(dirname(lastrunfile), 0o755);
    writeAtomic(lastrunfile, failedSummary(), 0o644);
  });
  // This run fails on purpose, and the user gets the real reason. Only a report processor's errors are shown.
  const quietIo: Io = {
    ...unstoppable(io),
    emit: (kind, text) =>
      io.emit(kind === 'complaint' && /report/i.test(text) && !/prerun_command/.test(text) ? kind : 'debug', text),
  };
  if (await runEmpty(job, options, quietIo)) return true;
  // What broke the run, a custom fact say, may break this one too.
  return job.environmentDir !== undefined && runEmpty({ ...job, environmentDir: undefined }, options, quietIo);
}
