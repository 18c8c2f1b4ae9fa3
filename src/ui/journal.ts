import { fstatSync } from 'node:fs';
import { orUndefined } from '../system/best-effort.js';

const SEVERITIES = { Error: 3, Warning: 4, Info: 6, Debug: 7 };
const NOTICE = 5;

/** The syslog severity of a log entry, by its label. */
export function severity(entry: string): number {
  return Object.entries(SEVERITIES).find(([label]) => entry.startsWith(`${label}: `))?.[1] ?? NOTICE;
}

/** Children inherit the variable, so systemd puts in it which stream it means. */
function isJournal({ fd }: { fd: number }): boolean {
  const stats = process.env.JOURNAL_STREAM && orUndefined(() => fstatSync(fd, { bigint: true }));
  return Boolean(stats && process.env.JOURNAL_STREAM === `${stats.dev}:${stats.ino}`);
}

/** An entry as `stream` should get it. The journal takes each line's priority from a prefix, and ranks the rest as information. */
export function withPriority(entry: string, stream: { fd: number }): string {
  return isJournal(stream) ? entry.replace(/^/gm, `<${severity(entry)}>`) : entry;
}
