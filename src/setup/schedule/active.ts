import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { readNextRun } from '../../state/next-run.js';
import type { Paths } from '../../state/paths.js';
import { orUndefined } from '../../system/best-effort.js';
import { namesIn, textOf } from '../../system/files/files.js';
import { childEnvironment } from '../../system/process/environment.js';
import { systemdIsRunning } from '../../system/process/systemd.js';
import { parseDuration } from '../../system/time/duration.js';
import { CRON_FILE, regularJobIn, secondsUntilCron } from './cron.js';
import { installedSchedules, SCHEDULES, type ScheduleKind } from './kinds.js';
import { TIMER_FILE } from './systemd.js';

const SYSTEM_UNITS = '/etc/systemd/system';

interface CronLine {
  file: string;
  line: number;
}

/** Whether systemd starts a unit at boot. It goes by the links, so that it works where systemd is not running. */
export function isEnabled(unit: string): boolean {
  const wants = namesIn(SYSTEM_UNITS).filter((name) => /\.(wants|requires)$/.test(name));
  const masked =
    orUndefined(() => lstatSync(join(SYSTEM_UNITS, unit)).isSymbolicLink()) && textOf(join(SYSTEM_UNITS, unit)) === '';
  return !masked && wants.some((dir) => namesIn(join(SYSTEM_UNITS, dir)).includes(unit));
}

/** Debian's cron passes over any file with a dot in its name. cronie runs even a puppet.disabled. */
function isReadByCron(name: string): boolean {
  return existsSync('/usr/sbin/crond') ? !/^[.#]|~$|\.rpm(save|orig|new)$/.test(name) : /^[\w-]+$/.test(name);
}

/** The jobs that match, of those that cron could run as root. To cronie, a leading `-` means not to log one. */
export function cronLines(pattern: RegExp): CronLine[] {
  const dropIns = namesIn('/etc/cron.d').filter(isReadByCron);
  const tables = ['/etc/crontab', '/var/spool/cron/crontabs/root', '/var/spool/cron/root'];
  return [...dropIns.map((name) => join('/etc/cron.d', name)), ...tables].flatMap((file) =>
    textOf(file)
      .split('\n')
      .flatMap((text, index) => (/^\s*-?[\d*@]/.test(text) && pattern.test(text) ? { file, line: index + 1 } : [])),
  );
}

/** The files in which the site has a cron line of its own for papply. */
export function ownCronFiles(): string[] {
  const files = cronLines(/\bpapply['"]? +run\b/).map(({ file }) => file);
  return [...new Set(files)].filter((file) => file !== CRON_FILE);
}

/** Something that starts runs on this machine. Times are seconds, and unset if they cannot be told. */
export interface ActiveSchedule {
  name: string;
  interval?: number;
  dueIn?: number;
  stopped?: boolean;
}

interface ActiveScheduleOptions {
  paths: Paths;
  rootless: boolean;
  /** How long a run with --splay sleeps, for a user who may read the settings. */
  splayDelay?: number;
}

const SECONDS_IN: Record<string, number> = {
  y: 31_557_600,
  month: 2_629_800,
  w: 604_800,
  d: 86_400,
  h: 3600,
  min: 60,
  s: 1,
};

/** Seconds from a time span as systemctl prints it, such as `1w 2h 30min 1.5s`. */
export function parseTimeSpan(text: string): number | undefined {
  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  if (parts.length === 0) return undefined;
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS_IN[unit] ?? 0), 0);
}

function askSystemd(unit: string): Pick<ActiveSchedule, 'stopped' | 'dueIn'> {
  if (!systemdIsRunning()) return { stopped: true };
  // Not through system/process/process.ts, which takes longer to load than `status` does to answer.
  const { stdout } = spawnSync('systemctl', ['show', '--property=ActiveState,NextElapseUSecMonotonic', unit], {
    env: childEnvironment(),
    encoding: 'utf8',
    timeout: 2000,
  });
  const dueAt = parseTimeSpan(/^NextElapseUSecMonotonic=(.*)/m.exec(stdout ?? '')?.[1] ?? '');
  const [now] = process.hrtime();
  return { stopped: /^ActiveState=(inactive|failed)/m.test(stdout ?? ''), dueIn: dueAt && dueAt - now };
}

/** The seconds between runs, as the schedule's file has them now. The daemon's are in the config file. */
export function installedInterval(kind: ScheduleKind): number | undefined {
  if (kind === 'cron') return regularJobIn(textOf(CRON_FILE))?.interval;
  return kind === 'systemd' ? parseDuration(/^OnUnitActiveSec=(\w+)/m.exec(textOf(TIMER_FILE))?.[1] ?? '') : undefined;
}

function cron({ splayDelay }: ActiveScheduleOptions): ActiveSchedule {
  const job = regularJobIn(textOf(CRON_FILE));
  // Someone has edited the line, and only cron knows what it means now.
  if (!job) return { name: CRON_FILE };
  const { line, interval } = job;
  const delay = /\s--splay(\s|$)/.test(line) ? splayDelay : 0;
  if (delay === undefined) return { name: CRON_FILE, interval };
  // The next run may be one that cron has started, and that still sleeps.
  return { name: CRON_FILE, interval, dueIn: secondsUntilCron(interval, 0, new Date(Date.now() - delay * 1000)) };
}

/** The schedules on this machine, and when each of papply's own next starts a run. */
export function activeSchedules(options: ActiveScheduleOptions): ActiveSchedule[] {
  const daemon = readNextRun(options.paths);
  const installed = (options.rootless ? [] : installedSchedules()).flatMap((kind) => {
    const { unit } = SCHEDULES[kind];
    if (!unit) return cron(options);
    if (kind === 'systemd') return { name: unit, interval: installedInterval(kind), ...askSystemd(unit) };
    return daemon ? [] : { name: unit, ...askSystemd(unit) };
  });
  const ofSite = options.rootless ? [] : ownCronFiles().map((name) => ({ name }));
  return [...installed, ...ofSite, ...(daemon ? [{ name: 'papply daemon', ...daemon }] : [])];
}
