// Node has time zone rules of its own, which no update of tzdata reaches, and it goes by the name that /etc/localtime
// links to, whatever the file holds. So the offsets come from `date`.

import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { orUndefined } from '../best-effort.js';
import { Failure } from '../failure.js';
import { statIfExists } from '../files/files.js';
import { childEnvironment, type Environment } from '../process/environment.js';

/** How many milliseconds a zone's clocks are ahead of UTC at a given time. */
export type Zone = (time: number) => number;

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

const TZDATA = '/usr/share/zoneinfo';

/** Milliseconds from `+01:00`, `-0530` or `+01`. */
export function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes = 0] = /^([+-])(0\d|1[0-4])(?::?([0-5]\d))?$/.exec(text) ?? [];
  return sign ? (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE : undefined;
}

/** The zone that `date` shows with these variables. */
function zoneWith(variables: Environment): Zone {
  return (time) => {
    const env = { ...childEnvironment(), ...variables };
    const seconds = Math.floor(time / 1000);
    const args = [...(process.platform === 'darwin' ? ['-r', `${seconds}`] : ['-d', `@${seconds}`]), '+%z'];
    const { stdout, stderr, error } = spawnSync('date', args, { env, cwd: '/', encoding: 'utf8', timeout: 10_000 });
    const offset = error ? undefined : parseOffset(stdout.trim());
    if (offset !== undefined) return offset;
    throw new Failure('settings', `Cannot tell the local time: ${error?.message ?? (stderr || stdout).trim()}`, {
      hint: `Check that this works: date ${args.join(' ')}`,
    });
  };
}

/** The zone of this shell. */
export const shellZone = zoneWith({});

/** The zone of /etc/localtime, whatever TZ says, so that cron and a shell agree. */
export const machineZone = zoneWith({ TZ: undefined });

function zoneInTzdata(name: string): Zone | undefined {
  const file = join(TZDATA, name);
  return statIfExists(file)?.isFile() ? zoneWith({ TZ: `:${file}` }) : undefined;
}

/** `UTC`, or a name such as `Europe/Berlin`. Abbreviations are left out: to Intl, BST is Bangladesh. */
export function zoneNamed(name: string): Zone | undefined {
  if (/^(UTC|GMT)$/i.test(name)) return () => 0;
  if (!/^[\w+-]{1,30}(\/[\w+-]{1,40}){1,3}$/.test(name)) return undefined;
  const installed = zoneInTzdata(name);
  if (installed) return installed;
  // Node knows a name in any case, and its rules are all there is on a machine without tzdata.
  const format = orUndefined(() => new Intl.DateTimeFormat('en', { timeZone: name, timeZoneName: 'longOffset' }));
  if (!format) return undefined;
  const builtIn: Zone = (time) => parseOffset(format.format(time).replace(/.*GMT/, '')) ?? 0;
  return zoneInTzdata(format.resolvedOptions().timeZone) ?? builtIn;
}

/** The minute at which the clocks are changed, between two times that have different offsets. */
function clockChange(zone: Zone, from: number, to: number): number {
  const offset = zone(from);
  let [before, after] = [Math.floor(from / MINUTE), Math.ceil(to / MINUTE)];
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (zone(middle * MINUTE) === offset) before = middle;
    else after = middle;
  }
  return after * MINUTE;
}

/** The first moment from `time` on that is waited for. `wait` says how long a clock that shows `clock` has to run until then. */
export function firstTimeOn(zone: Zone, time: number, wait: (clock: number) => number): number {
  const offset = zone(time);
  const due = time + wait(time + offset);
  return due === time || zone(due) === offset ? due : firstTimeOn(zone, clockChange(zone, time, due), wait);
}

/** What a zone's clocks show at `time`: `2027-01-04 09:00:00`. */
export function readingAt(zone: Zone, time: number): string {
  return new Date(time + zone(time)).toISOString().slice(0, 19).replace('T', ' ');
}

/** When a zone's clocks show `clock`. For an hour that they repeat or skip, it is the later of the two readings. */
export function timeOn(zone: Zone, clock: number): number {
  const readings = [clock - zone(clock - DAY), clock - zone(clock + DAY)];
  const exact = readings.filter((time) => time + zone(time) === clock);
  return Math.max(...(exact.length > 0 ? exact : readings));
}
