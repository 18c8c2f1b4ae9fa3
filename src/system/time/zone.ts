import { orUndefined } from '../best-effort.js';

/** How many milliseconds a zone's clocks are ahead of UTC at a given time. */
export type Zone = (time: number) => number;

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

/** The zone that `date` shows in this shell. */
export const shellZone: Zone = (time) => -new Date(time).getTimezoneOffset() * MINUTE;

/** The zone of /etc/localtime, whatever TZ says, so that cron and a shell agree. */
export const machineZone: Zone = (time) => {
  const { TZ } = process.env;
  // Node looks for its zone again whenever TZ changes.
  delete process.env.TZ;
  const offset = shellZone(time);
  if (TZ !== undefined) process.env.TZ = TZ;
  return offset;
};

/** Milliseconds from `+01:00`, `-0530` or `+01`. */
export function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes = 0] = /^([+-])(0\d|1[0-4])(?::?([0-5]\d))?$/.exec(text) ?? [];
  return sign ? (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE : undefined;
}

/** `UTC`, or a name such as `Europe/Berlin`. Abbreviations are left out: to Intl, BST is Bangladesh. */
export function zoneNamed(name: string): Zone | undefined {
  if (/^(UTC|GMT)$/i.test(name)) return () => 0;
  if (!name.includes('/')) return undefined;
  const format = orUndefined(() => new Intl.DateTimeFormat('en', { timeZone: name, timeZoneName: 'longOffset' }));
  return format && ((time) => parseOffset(format.format(time).replace(/.*GMT/, '')) ?? 0);
}

/** The moment at which the clocks are changed, between two times that have different offsets. */
export function clockChange(zone: Zone, from: number, to: number): number {
  const offset = zone(from);
  let [before, after] = [from, to];
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (zone(middle) === offset) before = middle;
    else after = middle;
  }
  return after;
}

/** When a zone's clocks show `clock`. For an hour that they repeat or skip, it is the later of the two readings. */
export function timeOn(zone: Zone, clock: number): number {
  const readings = [clock - zone(clock - DAY), clock - zone(clock + DAY)];
  const exact = readings.filter((time) => time + zone(time) === clock);
  return Math.max(...(exact.length > 0 ? exact : readings));
}
