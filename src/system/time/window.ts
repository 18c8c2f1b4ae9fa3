import { clip } from '../text/text.js';
import { DAY, firstTimeOn, MINUTE, machineZone, type Zone, zoneNamed } from './zone.js';

/** Hours of the week, by the clock on the wall: an hour that summer time skips is lost, and one that it repeats is not. */
export interface Window {
  /** As it was written. */
  text: string;
  /** The days on which it opens. Monday is 0. */
  days: number[];
  /** Minutes after midnight. */
  opens: number;
  /** Minutes after the same midnight, so more than a day's for a window that crosses the next. */
  closes: number;
  /** Unset for the machine's own. */
  zone?: string;
}

/** Its message says what is wrong, and what to write. */
export class BadWindow extends Error {}

const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const SETS_OF_DAYS = new Map(
  Object.entries({ always: 'mon-sun', daily: 'mon-sun', weekdays: 'mon-fri', weekends: 'sat-sun' }),
);
const MINUTES_A_DAY = DAY / MINUTE;
const WEEK = 7 * DAY;
const A_MONDAY = Date.UTC(1970, 0, 5);
const MAX_TEXT_LENGTH = 200;

const modulo = (value: number, size: number): number => ((value % size) + size) % size;

function dayNamed(word: string): number {
  const day = DAYS.findIndex((name) => word.length > 1 && name.startsWith(word.toLowerCase()));
  if (day < 0) throw new BadWindow(`"${clip(word, 40)}" is not a day. Write days such as Mon-Thu or Mon,Wed,Fri`);
  return day;
}

/** `Sat`, `Mon-Thu`, or `Fri-Mon` across the weekend. */
function daysIn(range: string): number[] {
  const [from = '', to = from, ...more] = (SETS_OF_DAYS.get(range.toLowerCase()) ?? range).split('-');
  if (!from || !to || more.length > 0)
    throw new BadWindow(`"${range}" is not a range of days. Write one such as Mon-Thu, or a list such as Mon,Wed,Fri`);
  const first = dayNamed(from);
  return Array.from({ length: modulo(dayNamed(to) - first, 7) + 1 }, (_, index) => (first + index) % 7);
}

function minutesAt(time: string): number {
  const [hours = 0, minutes = 0] = time.split(':').map(Number);
  const total = hours * 60 + minutes;
  if (minutes > 59 || total > MINUTES_A_DAY) throw new BadWindow(`${time} is not a time of day. Use 00:00 to 24:00`);
  return total;
}

function hoursIn(range: string): Pick<Window, 'opens' | 'closes'> {
  const [, from, to] = /^(\d\d?:\d\d)-(\d\d?:\d\d)$/.exec(range) ?? [];
  if (!from || !to) throw new BadWindow(`"${range}" is not a range of hours. Write one such as 09:00-16:00`);
  const [opens, closes] = [minutesAt(from), minutesAt(to)];
  if (opens === MINUTES_A_DAY) throw new BadWindow('it opens at 24:00. Write 00:00 of the next day');
  if (opens === closes) throw new BadWindow('it closes as it opens. For whole days, leave out the hours');
  if (closes < opens && opens < 13 * 60 && /^[1-9]:/.test(to)) {
    const afternoon = to.replace(/^\d/, (hour) => String(Number(hour) + 12));
    throw new BadWindow(`${to} could be two times. Write ${afternoon}, or 0${to} for the next morning`);
  }
  return { opens, closes: closes < opens ? closes + MINUTES_A_DAY : closes };
}

function checkedZone(name: string): string {
  if (zoneNamed(name)) return name;
  throw new BadWindow(`"${name}" is not a time zone. Write UTC, or a name such as Europe/Berlin`);
}

/** Reads `[DAYS] [HOURS] [ZONE]`, or throws a BadWindow. */
export function parseWindow(written: string): Window {
  const text = written.trim().replace(/\s+/g, ' ');
  if (text.length > MAX_TEXT_LENGTH) throw new BadWindow(`it has more than ${MAX_TEXT_LENGTH} characters. Shorten it`);
  const words = text
    .replace(/ ?(\p{Pd}|−|\.\.| to ) ?/giu, '-')
    .split(/[ ,]+/)
    .filter(Boolean);
  if (/\d ?[ap]m\b/i.test(text)) throw new BadWindow('it has am or pm. Use the 24-hour clock, as in 09:00-16:00');

  const hoursAt = words.findIndex((word) => /^\d/.test(word));
  const zoneAt = words.findIndex((word) => /\/|^(UTC|GMT)/i.test(word));
  const dayWords = words.splice(0, Math.min(...[hoursAt, zoneAt, words.length].filter((at) => at >= 0)));
  const hours = /^\d/.test(words[0] ?? '') ? words.shift() : undefined;
  if (dayWords.length === 0 && !hours) throw new BadWindow('it has no days or hours. Write "Mon-Thu 09:00-16:00"');
  const days = [...new Set((dayWords.length > 0 ? dayWords : ['daily']).flatMap(daysIn))].sort();
  const span = hoursIn(hours ?? '00:00-24:00');

  const [zone, ...rest] = words;
  if (rest.length > 0 || /^\d/.test(zone ?? ''))
    throw new BadWindow('a window is days, one range of hours and a zone, in that order. Put ";" between two windows');
  return { text, days, ...span, ...(zone && { zone: checkedZone(zone) }) };
}

/** How long a clock that shows `clock` has to run until the window is open. */
function waitFor({ days, opens, closes }: Window, clock: number): number {
  const waits = days.map((day) => {
    const sinceOpening = modulo(clock - A_MONDAY - day * DAY - opens * MINUTE, WEEK);
    return sinceOpening < (closes - opens) * MINUTE ? 0 : WEEK - sinceOpening;
  });
  return Math.min(...waits);
}

/** When the first of the windows next opens. It is undefined while one is open, and with no windows. */
export function closedUntil(windows: readonly Window[], now: Date): Date | undefined {
  const zoneOf = ({ zone }: Window): Zone => (zone && zoneNamed(zone)) || machineZone;
  const opening = (window: Window): number =>
    firstTimeOn(zoneOf(window), now.getTime(), (clock) => waitFor(window, clock));
  const first = Math.min(...windows.map(opening));
  return windows.length > 0 && first > now.getTime() ? new Date(first) : undefined;
}
