import { setTimeout as delay } from 'node:timers/promises';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

const WEEK = ['w', 604_800] as const;

/** Seconds from `90`, `90s`, `10m`, `1h30m`, `1d` or `2w`; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  const parts = /^(?:(\d{1,4})w)?(?:(\d{1,5})d)?(?:(\d{1,6})h)?(?:(\d{1,8})m)?(?:(\d{1,10})s)?$/.exec(
    text.replace(/^\d+$/, '$&s'),
  );
  if (!parts || text === '') return undefined;
  return [WEEK, ...UNITS].reduce((total, [, size], index) => total + Number(parts[index + 1] ?? 0) * size, 0);
}

/** The text that `parseDuration` reads back, cut to its `precision` largest units. The largest is a day: "13d" must not become "1w". */
export function formatDuration(seconds: number, precision: number = UNITS.length): string {
  let rest = Math.max(0, Math.round(seconds));
  const counts = UNITS.map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count > 0 ? `${count}${unit}` : '';
  });
  const first = counts.findIndex(Boolean);
  return first < 0 ? '0s' : counts.slice(first, first + precision).join('');
}

/** A timer's delay. Past 2^31 ms, Node would fire at once. */
export function milliseconds(seconds: number): number {
  return Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1);
}

/** `signal`, or a time-out. Node 20 can collect an `AbortSignal.timeout` that only `AbortSignal.any` holds. */
export function abortedAfter(seconds: number, signal: AbortSignal): AbortSignal {
  const late = new AbortController();
  setTimeout(() => late.abort(new Error(`It took more than ${seconds} s.`)), milliseconds(seconds)).unref();
  return AbortSignal.any([signal, late.signal]);
}

/** Waits, or throws the signal's reason. */
export async function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  await delay(milliseconds(seconds), undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** Returns the seconds since it was made, whatever the wall clock does meanwhile. */
export function stopwatch(): () => number {
  const start = performance.now();
  return () => Math.round(performance.now() - start) / 1000;
}

/** Clocks that differ by fewer seconds than this are taken to agree. */
export const CLOCK_SLACK = 300;

/** Negative for a time in the future. */
export function secondsSince(isoTime: string, now = Date.now()): number {
  return (now - Date.parse(isoTime)) / 1000;
}

export function timeIn(seconds: number): string {
  return new Date(Date.now() + seconds * 1000).toISOString();
}
