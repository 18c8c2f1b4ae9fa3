import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { ensureDir, readIfExists, remove, writeAtomic } from '../../system/files.js';
import { orUndefined } from '../../system/passed-over.js';
import { exec } from '../../system/process.js';
import { lastLines } from '../../system/text.js';
import type { ScheduleFile } from './job.js';
import { installedSchedules, SCHEDULES, type ScheduleKind, systemdIsRunning } from './kinds.js';

export interface Planned {
  kind: ScheduleKind;
  files: ScheduleFile[];
}

/** cron ignores a file that others can write. */
const MODE = 0o644;

async function asks(question: string, unit: string, io: Io): Promise<boolean> {
  return (await exec('systemctl', [question, '--quiet', unit], { signal: io.signal, timeout: 120 })).ok;
}

async function systemctl(args: readonly string[], io: Io): Promise<void> {
  const { ok, stderr } = await exec('systemctl', args, { signal: io.signal, timeout: 120 });
  if (ok) return;
  throw new Failure('apply', `systemctl ${args.join(' ')} failed: ${lastLines(stderr) || 'it did not answer.'}`, {
    hint: 'Mend that and run this again, or choose another --schedule.',
  });
}

function isInPlace({ path, content }: ScheduleFile): boolean {
  const stats = orUndefined(() => lstatSync(path));
  return stats?.uid === 0 && (stats.mode & 0o777) === MODE && readIfExists(path) === content;
}

/** A run that the old schedule started goes on to its end. */
async function takeDown(kind: ScheduleKind, io: Io): Promise<void> {
  const { unit, paths } = SCHEDULES[kind];
  if (unit && systemdIsRunning() && (await asks('is-active', unit, io))) await systemctl(['stop', unit], io);
  if (unit && (await asks('is-enabled', unit, io))) await systemctl(['disable', unit], io);
  for (const path of paths) remove(path);
  if (unit && systemdIsRunning()) await systemctl(['daemon-reload'], io);
  io.emit('done', `Removed the ${kind} schedule`);
}

/** Returns whether it had to do anything. */
async function activate(unit: string, outdated: boolean, io: Io): Promise<boolean> {
  const enabled = await asks('is-enabled', unit, io);
  if (!enabled) await systemctl(['enable', unit], io);
  if (!systemdIsRunning()) return !enabled;
  if (!outdated && (await asks('is-active', unit, io))) return !enabled;
  await systemctl(['daemon-reload'], io);
  // At first boot, the unit may be ordered after the very job that is running this.
  await systemctl(['restart', '--no-block', unit], io);
  return true;
}

/** Makes `files` this machine's only schedule. Returns whether anything changed. */
export async function installSchedule({ kind, files }: Planned, configChanged: boolean, io: Io): Promise<boolean> {
  const stale = files.filter((file) => !isInPlace(file));
  for (const { path, content } of stale) {
    ensureDir(dirname(path), 0o755);
    writeAtomic(path, content, MODE);
  }
  const { unit } = SCHEDULES[kind];
  // The daemon's interval is in the config file, which it would not read until its next run.
  const outdated = stale.length > 0 || (kind === 'daemon' && configChanged);
  const activated = unit !== undefined && (await activate(unit, outdated, io));
  // Last, so that a failure or a crash never leaves the machine with none.
  const others = installedSchedules().filter((other) => other !== kind);
  for (const other of others) await takeDown(other, io);
  return stale.length > 0 || activated || others.length > 0;
}
