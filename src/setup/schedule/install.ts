import { existsSync, lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { ensureDir, readIfExists, remove, textOf } from '../../system/files/files.js';
import { writeAndSweep } from '../../system/files/unfinished.js';
import { exec } from '../../system/process/process.js';
import { systemdIsRunning } from '../../system/process/systemd.js';
import { lastLines } from '../../system/text/text.js';
import type { ScheduleFile } from './job.js';
import { installedSchedules, SCHEDULES, type ScheduleKind } from './kinds.js';
import {
  FIRST_RUN_FILES,
  firstRunDropIns,
  firstRunInterval,
  NEEDRESTART,
  RUNTIME_UNITS,
  SERVICE_FILE,
} from './systemd.js';

const SECONDS = 120;

export async function unitIs(state: 'active' | 'enabled', unit: string, io: Io): Promise<boolean> {
  return (await exec('systemctl', [`is-${state}`, '--quiet', unit], { signal: io.signal, timeout: SECONDS })).ok;
}

/** Returns what it printed. */
export async function systemctl(args: readonly string[], io: Io): Promise<string> {
  const { ok, stdout, stderr } = await exec('systemctl', args, { signal: io.signal, timeout: SECONDS });
  if (ok) return stdout.trim();
  throw new Failure('apply', `systemctl ${args.join(' ')} failed: ${lastLines(stderr) || 'it did not answer.'}`, {
    hint: 'Fix that and run this again, or choose another --schedule.',
  });
}

export interface Planned {
  kind: ScheduleKind;
  files: ScheduleFile[];
}

/** cron ignores a file that others can write. */
const MODE = 0o644;

function isInPlace({ path, content }: ScheduleFile): boolean {
  const stats = orUndefined(() => lstatSync(path));
  return stats?.uid === 0 && (stats.mode & 0o777) === MODE && readIfExists(path) === content;
}

function write({ path, content }: ScheduleFile): void {
  ensureDir(dirname(path), 0o755);
  writeAndSweep(path, content, MODE);
}

/** Puts the schedule in place for the next boot, and starts nothing. Returns whether it had to do anything. */
export async function enableSchedule({ kind, files }: Planned, io: Io): Promise<boolean> {
  const stale = files.filter((file) => !isInPlace(file));
  for (const file of stale) write(file);
  // Also where needrestart is yet to come. The site may have edited the file.
  if (kind === 'systemd' && !existsSync(NEEDRESTART.path)) write(NEEDRESTART);
  const { unit } = SCHEDULES[kind];
  const disabled = unit !== undefined && !(await unitIs('enabled', unit, io));
  if (disabled) await systemctl(['enable', '--no-reload', unit], io);
  return stale.length > 0 || disabled;
}

/** Has the timer, once it is started, wait for one `interval` before it first fires. */
export async function deferTimer(interval: number, io: Io): Promise<void> {
  const startup = Number(await systemctl(['show', '--value', '--property=UserspaceTimestampMonotonic'], io)) / 1e6;
  const [now] = process.hrtime();
  for (const file of firstRunDropIns(now + 1 - startup + interval, interval)) write(file);
}

/** Whether the timer still waits out an interval that an earlier bootstrap had, and the manifests have changed since. */
export function defersByAnother(interval: number): boolean {
  return (firstRunInterval(textOf(FIRST_RUN_FILES.timer)) ?? interval) !== interval;
}

/** A bootstrap that was stopped half way has left new files, which systemd has not read. */
export async function runsAsWritten(unit: string, io: Io): Promise<boolean> {
  const state = await systemctl(['show', '--property=ActiveState,NeedDaemonReload', unit], io);
  return state.includes('ActiveState=active') && state.includes('NeedDaemonReload=no');
}

export async function restartUnit(unit: string, io: Io): Promise<void> {
  await systemctl(['daemon-reload'], io);
  // At first boot, the unit may be ordered after the very job that is running this.
  await systemctl(['restart', '--no-block', unit], io);
}

export function cronUnit(): string | undefined {
  const isInstalled = (name: string): boolean =>
    ['/usr/lib', '/lib'].some((lib) => existsSync(`${lib}/systemd/system/${name}`));
  return ['cron.service', 'crond.service', 'cronie.service'].find(isInstalled);
}

/** Debian starts cron as it is installed, and Red Hat does not. Returns whether it had to do anything. */
export async function startCron(io: Io): Promise<boolean> {
  const unit = cronUnit();
  if (!unit || !systemdIsRunning() || (await unitIs('active', unit, io))) return false;
  await systemctl(['enable', '--now', '--no-block', unit], io);
  io.emit('done', `Started ${unit}`);
  return true;
}

/** A unit that loses its file while it runs kills what Puppet started, so it keeps a copy until the next boot. */
async function keepUnitForRunInProgress(io: Io): Promise<void> {
  const unit = basename(SERVICE_FILE);
  const content = readIfExists(SERVICE_FILE);
  if (content && (await systemctl(['show', '--value', '--property=MainPID', unit], io)) !== '0')
    write({ path: join(RUNTIME_UNITS, unit), content });
}

/** A run that the old schedule started goes on to its end. */
async function takeDown(kind: ScheduleKind, io: Io): Promise<void> {
  const { unit, paths } = SCHEDULES[kind];
  const live = unit !== undefined && systemdIsRunning();
  if (live && (await unitIs('active', unit, io))) await systemctl(['stop', unit], io);
  if (unit && (await unitIs('enabled', unit, io))) await systemctl(['disable', unit], io);
  if (kind === 'systemd') {
    if (live) await keepUnitForRunInProgress(io);
    for (const path of [NEEDRESTART.path, ...Object.values(FIRST_RUN_FILES)]) remove(path);
  }
  for (const path of paths) remove(path);
  if (live) await systemctl(['daemon-reload'], io);
  io.emit('done', `Removed the ${kind} schedule`);
}

/** Leaves `kind` as this machine's only schedule. Returns whether there was another. */
export async function removeOthers(kind: ScheduleKind, io: Io): Promise<boolean> {
  const others = installedSchedules().filter((other) => other !== kind);
  for (const other of others) await takeDown(other, io);
  return others.length > 0;
}
