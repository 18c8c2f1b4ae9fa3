import { existsSync, statSync } from 'node:fs';
import type { Puppet } from '../../puppet/setup.js';
import type { Resolved, Settings } from '../../settings/resolve.js';
import { configFlags } from '../../settings/serialise.js';
import { liveAgentPid } from '../../state/lock/holder.js';
import type { Io } from '../../system/events.js';
import { textOf } from '../../system/files/files.js';
import { isExecutable, which } from '../../system/process/environment.js';
import { ownEntryPoint } from '../../system/process/self.js';
import { shellJoin } from '../../system/process/shell.js';
import { systemdIsRunning } from '../../system/process/systemd.js';
import { allProcesses, isPapply } from '../../system/process/table.js';
import { dashed } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';
import type { Window } from '../../system/time/window.js';
import { shellOnlyAccess, shellOnlyProxy } from '../bootstrap/shell-only.js';
import { CRON } from '../bootstrap/tools.js';
import { cronLines, installedInterval, isEnabled, ownCronFiles } from '../schedule/active.js';
import { CRON_FILE } from '../schedule/cron.js';
import { cronUnit, unitIs } from '../schedule/install.js';
import { installedSchedules, SCHEDULES, type ScheduleKind } from '../schedule/kinds.js';
import { NEEDRESTART } from '../schedule/systemd.js';
import { type CheckResult, failed, ok, orOk, warning } from './finding.js';
import { hasActiveAgent } from './former-agent.js';

const DAY = 86_400;

/** The other checks may have passed only because of this shell. */
function shellOnlyWarnings(access: Settings): CheckResult[] {
  const found: CheckResult[] = [];
  const variables = shellOnlyAccess(access).join(', ');
  if (variables) {
    const hint = 'If the remote needs that, set ssh-key, token-file or ca-file. To find out, unset it and check again.';
    found.push(warning(`Scheduled runs will not have this shell's ${variables}.`, hint));
  }
  const { noProxy, ...proxies } = shellOnlyProxy(access);
  const settings = Object.keys(proxies).map(dashed).join(' and ');
  if (settings) {
    const hint = `If runs need it, set ${settings} in the config file.`;
    found.push(warning('This shell has a proxy that scheduled runs may not have.', hint));
  }
  return found;
}

/** `gap` is the seconds between two looks for a new commit. */
function missableWindows(windows: readonly Window[], gap: number): CheckResult[] {
  const longest = Math.max(...windows.map(({ opens, closes }) => (closes - opens) * 60));
  // Whole days run into one another.
  if (windows.length === 0 || longest >= Math.min(gap, DAY)) return [];
  const message = `Runs are ${formatDuration(gap)} apart, but no window is open for more than ${formatDuration(longest)}.`;
  return [warning(message, 'A new commit may miss them all. Widen a window, or shorten the interval.')];
}

/** The program of a cron job or a unit, and the script if the program is Node. Quoted paths are not looked at. */
const PROGRAM = /^(?:ExecStart=|[\d*@].*? root )(\/[\w@+:,./-]+)(?: (\/[\w@+:,./-]+\.js))? /m;

function reinstall(kind: ScheduleKind | undefined, resolved: Resolved): string {
  const schedule = kind ? ['--schedule', kind] : [];
  return shellJoin(['papply', 'bootstrap', '--no-run', ...schedule, ...configFlags(resolved)]);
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
  if (allProcesses().some(({ name }) => /^crond?$/.test(name))) return [];
  const message = 'cron is not running.';
  if (!systemdIsRunning()) return [warning(message, 'Start it, unless this machine has yet to boot.')];
  return [failed(message, 'Start it:', `systemctl enable --now ${cronUnit() ?? 'cron'}`)];
}

async function unitProblems(unit: string, io: Io): Promise<CheckResult[]> {
  const start = `systemctl enable ${systemdIsRunning() ? '--now ' : ''}${unit}`;
  if (!isEnabled(unit)) return [failed(`${unit} is not enabled.`, 'Enable it:', start)];
  if (!systemdIsRunning())
    return [warning(`${unit} is enabled, but systemd is not running.`, 'Boot the machine, or use the cron schedule.')];
  if (await unitIs('active', unit, io)) return [];
  return [failed(`${unit} is not running.`, `Start it. "journalctl -u ${unit}" says why it stopped.`, start)];
}

async function checkInstalled(kind: ScheduleKind, resolved: Resolved, io: Io): Promise<CheckResult[]> {
  const { paths, unit } = SCHEDULES[kind];
  const { interval } = resolved.settings;
  const again = reinstall(kind, resolved);
  const absent = paths.find((path) => !existsSync(path));
  if (absent) return [failed(`The ${kind} schedule lacks ${absent}.`, 'Write it again:', again)];

  const problems = unit ? await unitProblems(unit, io) : cronProblems(again);
  if (kind === 'systemd' && which('needrestart') && !existsSync(NEEDRESTART.path))
    problems.push(warning('needrestart may restart a run that upgrades a package.', 'Exempt papply from it:', again));
  const text = paths.map(textOf).join('\n');
  const [, program, script] = PROGRAM.exec(text) ?? [];
  const gone = program && !isExecutable(program) ? program : script && !existsSync(script) && script;
  if (gone) problems.push(failed(`${paths[0]} starts ${gone}, which is not there.`, 'Write it again:', again));

  const every = installedInterval(kind);
  if (every && every !== interval) {
    const message = `The ${kind} schedule runs every ${formatDuration(every)}, but interval is ${formatDuration(interval)}.`;
    problems.push(warning(message, 'The splay and "status --check" go by the setting. To make them agree:', again));
  }
  return orOk(problems, `${unit ?? paths[0]} runs papply${every ? ` every ${formatDuration(every)}` : ''}`);
}

/** A daemon's runs are new processes, but it reads the config file for them. It writes its pid file as it starts. */
function outdatedDaemon(pidfile: string, hasUnit: boolean): CheckResult[] {
  if (statSync(pidfile).mtimeMs >= statSync(ownEntryPoint()).ctimeMs) return [];
  const message = 'The daemon has run since before this papply was installed, and may not know its new settings.';
  const restart = hasUnit ? [`systemctl restart ${SCHEDULES.daemon.unit}`] : [];
  return [warning(message, 'Restart it. A run in progress goes on.', ...restart)];
}

export async function checkSchedule(puppet: Puppet | undefined, resolved: Resolved, io: Io): Promise<CheckResult[]> {
  const { rootless, interval, poll, window } = resolved.settings;
  const kinds = rootless ? [] : installedSchedules();
  const paths = puppet?.paths;
  const pid = paths && liveAgentPid(paths.pidfile);
  const daemon = pid && isPapply(pid);
  const hasUnit = kinds.includes('daemon');
  const others = [...(rootless ? [] : ownCronFiles()), ...(daemon && !hasUnit ? [`A daemon (pid ${pid})`] : [])];

  const all = [...kinds.map((kind) => SCHEDULES[kind].unit ?? CRON_FILE), ...others];
  if (all.length === 0) {
    const message = 'Nothing starts papply on this machine.';
    if (rootless) return [warning(message, 'Start "papply daemon --rootless", unless your own cron does.')];
    if (hasActiveAgent(puppet))
      return [
        warning(message, 'That is right while the Puppet agent is on. Turn that off before you schedule papply.'),
      ];
    return [
      warning(message, 'Unless runs are started from elsewhere, install a schedule:', reinstall(undefined, resolved)),
    ];
  }
  const results = (await Promise.all(kinds.map((kind) => checkInstalled(kind, resolved, io)))).flat();
  const keep = kinds.length > 1 ? [reinstall(kinds[0], resolved)] : [];
  const twice = warning(`papply has ${all.length} schedules: ${all.join(', ')}.`, 'Keep one of them.', ...keep);
  return [
    ...results,
    ...others.map((name) => ok(`${name} runs papply`)),
    ...(all.length > 1 ? [twice] : []),
    ...(daemon ? outdatedDaemon(paths.pidfile, hasUnit) : []),
    ...missableWindows(window, (daemon || hasUnit) && poll ? Math.min(poll, interval) : interval),
    ...(rootless ? [] : shellOnlyWarnings(resolved.settings)),
  ];
}
