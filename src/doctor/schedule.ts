import { existsSync, statSync } from 'node:fs';
import { CRON } from '../provision/bootstrap/tools.js';
import { CRON_FILE } from '../provision/schedule/cron.js';
import { installedSchedules, SCHEDULES, type ScheduleKind } from '../provision/schedule/kinds.js';
import { NEEDRESTART } from '../provision/schedule/systemd.js';
import type { PuppetPaths } from '../puppet/setup.js';
import { liveAgentPid } from '../state/lock/holder.js';
import { formatDuration, parseDuration } from '../system/duration.js';
import { isExecutable, which } from '../system/environment.js';
import type { Io } from '../system/events.js';
import { exec } from '../system/process.js';
import { isPapply, processInfo } from '../system/process-table.js';
import { shellJoin } from '../system/shell.js';
import { systemdIsRunning } from '../system/systemd.js';
import { type CheckResult, failed, ok, orOk, warning } from './finding.js';
import { namesIn, textOf } from './look.js';
import { cronLines, isEnabled } from './starters.js';

export interface ScheduleOptions {
  /** The flags that name the config file, if it is not the usual one. */
  configFlags: readonly string[];
  interval: number;
  rootless: boolean;
}

/** The program of a cron job or a unit, and the script if the program is Node. Quoted paths are not looked at. */
const PROGRAM = /^(?:ExecStart=|[\d*@].*? root )(\/[\w@+:,./-]+)(?: (\/[\w@+:,./-]+\.js))? /m;

function reinstall(kind: ScheduleKind | undefined, { configFlags }: ScheduleOptions): string {
  return shellJoin(['papply', 'bootstrap', '--no-run', ...(kind ? ['--schedule', kind] : []), ...configFlags]);
}

/** Why cron would ignore papply's file. */
function cronFileFault(): string | undefined {
  const { uid, mode } = statSync(CRON_FILE);
  if (uid !== 0 || (mode & 0o022) !== 0) return 'others may write it';
  if (!textOf(CRON_FILE).endsWith('\n')) return 'it does not end in a newline';
  return cronLines(/./).some(({ file }) => file === CRON_FILE) ? undefined : 'it holds no job';
}

function cronProblems(again: string): CheckResult[] {
  const fault = cronFileFault();
  if (fault) return [failed(`cron runs nothing from ${CRON_FILE}: ${fault}.`, 'Write it again:', again)];
  if (!CRON.present()) return [failed(`${CRON_FILE} is there, but cron is not installed.`, 'Install it:', again)];
  if (namesIn('/proc').some((pid) => /^crond?$/.test(processInfo(Number(pid))?.name ?? ''))) return [];
  const message = 'cron is not running.';
  if (!systemdIsRunning()) return [warning(message, 'Start it, unless this machine has yet to boot.')];
  return [failed(message, 'Start it:', `systemctl enable --now ${existsSync('/usr/sbin/crond') ? 'crond' : 'cron'}`)];
}

async function unitProblems(unit: string, { signal }: Io): Promise<CheckResult[]> {
  const start = `systemctl enable ${systemdIsRunning() ? '--now ' : ''}${unit}`;
  if (!isEnabled(unit)) return [failed(`${unit} is not enabled.`, 'Enable it:', start)];
  if (!systemdIsRunning())
    return [warning(`${unit} is enabled, but systemd is not running.`, 'Boot the machine, or use the cron schedule.')];
  const { ok: active } = await exec('systemctl', ['is-active', '--quiet', unit], { signal, timeout: 30 });
  return active
    ? []
    : [failed(`${unit} is not running.`, `Start it. "journalctl -u ${unit}" says why it stopped.`, start)];
}

async function checkInstalled(kind: ScheduleKind, options: ScheduleOptions, io: Io): Promise<CheckResult[]> {
  const { paths, unit } = SCHEDULES[kind];
  const again = reinstall(kind, options);
  const absent = paths.find((path) => !existsSync(path));
  if (absent) return [failed(`The ${kind} schedule lacks ${absent}.`, 'Write it again:', again)];

  const problems = unit ? await unitProblems(unit, io) : cronProblems(again);
  if (kind === 'systemd' && which('needrestart') && !existsSync(NEEDRESTART.path))
    problems.push(warning('needrestart may restart a run that upgrades a package.', 'Exempt papply from it:', again));
  const text = paths.map(textOf).join('\n');
  const [, program, script] = PROGRAM.exec(text) ?? [];
  const gone = program && !isExecutable(program) ? program : script && !existsSync(script) && script;
  if (gone) problems.push(failed(`${paths[0]} starts ${gone}, which is not there.`, 'Write it again:', again));

  const every = parseDuration(/ papply every (\w+)/.exec(text)?.[1] ?? '');
  if (every && every !== options.interval) {
    const message = `The ${kind} schedule runs every ${formatDuration(every)}, but interval is ${formatDuration(options.interval)}.`;
    problems.push(warning(message, 'The splay and "status --check" go by the setting. To make them agree:', again));
  }
  return orOk(problems, `${unit ?? paths[0]} runs papply${every ? ` every ${formatDuration(every)}` : ''}`);
}

export async function checkSchedule(
  paths: PuppetPaths | undefined,
  options: ScheduleOptions,
  io: Io,
): Promise<CheckResult[]> {
  const kinds = options.rootless ? [] : installedSchedules();
  const ownLines = options.rootless ? [] : cronLines(/\bpapply['"]? +run\b/).filter(({ file }) => file !== CRON_FILE);
  const pid = paths && liveAgentPid(paths.pidfile);
  const daemon = pid && isPapply(pid) && !kinds.includes('daemon');
  const others = [...new Set(ownLines.map(({ file }) => file)), ...(daemon ? [`A daemon (pid ${pid})`] : [])];

  const all = [...kinds.map((kind) => SCHEDULES[kind].unit ?? CRON_FILE), ...others];
  if (all.length === 0) {
    const message = 'Nothing starts papply on this machine.';
    if (options.rootless) return [warning(message, 'Start "papply daemon --rootless", unless your own cron does.')];
    return [
      warning(message, 'Unless runs are started from elsewhere, install a schedule:', reinstall(undefined, options)),
    ];
  }
  const results = (await Promise.all(kinds.map((kind) => checkInstalled(kind, options, io)))).flat();
  const keep = kinds.length > 1 ? [reinstall(kinds[0], options)] : [];
  const twice = warning(`papply has ${all.length} schedules: ${all.join(', ')}.`, 'Keep one of them.', ...keep);
  return [...results, ...others.map((name) => ok(`${name} runs papply`)), ...(all.length > 1 ? [twice] : [])];
}
