import { parseOffset, readingAt, shellZone, timeOn, type Zone, zoneNamed } from './zone.js';

const ISO_DATE =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d)(:\d\d(?:\.\d{1,9})?)?)?(?:(?: |(?<=:\d\d|\.\d+))([a-z+-]\S*))?$/i;

export interface TypedDate {
  date: Date;
  /** What the clocks of its zone show then: `Mon 2027-01-04 00:00 Europe/Berlin`. */
  reading: string;
}

function zoneOf(name: string | undefined): Zone | undefined {
  if (name === undefined) return shellZone;
  const offset = name.toUpperCase() === 'Z' ? 0 : parseOffset(name);
  return offset === undefined ? zoneNamed(name) : () => offset;
}

/** `+01:00`. */
function offsetText(offset: number): string {
  return (offset < 0 ? '-' : '+') + new Date(Math.abs(offset)).toISOString().slice(11, 16);
}

/** Reads `2027-01-04`, which is that day's start, or `2027-01-04 09:00`. A zone may follow. Its error says what to write. */
export function parseDate(text: string): TypedDate {
  const [, day, time = '00:00', seconds = '', zoneName] = ISO_DATE.exec(text.trim().replace(/\s+/g, ' ')) ?? [];
  if (!day) throw new Error(`"${text}" is not a date such as 2027-01-04 or "2027-01-04 09:00 Europe/Berlin".`);
  const clock = Date.parse(`${day}T${time.padStart(5, '0')}${seconds}Z`);
  // Date takes 30 February for a day in March.
  if (Number.isNaN(clock) || !new Date(day).toISOString().startsWith(day))
    throw new Error(`there is no such day or time as "${text}". The order is year, month, day.`);
  if (/^[ap]m$/i.test(zoneName ?? '')) throw new Error(`"${text}" has am or pm. Use the 24-hour clock.`);
  const zone = zoneOf(zoneName);
  if (!zone) throw new Error(`"${zoneName}" is not a time zone. Write UTC, +01:00 or a name such as Europe/Berlin.`);

  const date = new Date(timeOn(zone, clock));
  const shown = readingAt(zone, date.getTime()).slice(0, 16);
  const weekday = new Date(shown.slice(0, 10)).toUTCString().slice(0, 3);
  const name = zoneName?.replace(/^z$/i, 'UTC') ?? `local time (${offsetText(zone(date.getTime()))})`;
  return { date, reading: `${weekday} ${shown} ${name}` };
}
