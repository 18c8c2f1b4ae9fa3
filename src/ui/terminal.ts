import { fstatSync } from 'node:fs';
import { Chalk, type ChalkInstance } from 'chalk';
import { orUndefined } from '../system/best-effort.js';
import { type EmitKind, logLine } from '../system/events.js';
import type { ErrorInfo } from '../system/failure.js';
import { printable } from '../system/text/text.js';
import { columnsOf, fold } from './wrap.js';

const [PLAIN, COLOURED] = [new Chalk({ level: 0 }), new Chalk({ level: 1 })];

/** Whether a person is watching this stream. */
export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== 'dumb';
}

/** Colours that are plain text anywhere but on a terminal. */
export function coloursFor(stream: NodeJS.WriteStream): ChalkInstance {
  return isTerminal(stream) && !process.env.NO_COLOR ? COLOURED : PLAIN;
}

/** Node keeps in memory whatever a slow reader has not taken yet. */
export function backlog(): Promise<void> | undefined {
  const behind = [process.stdout, process.stderr].find((stream) => stream.writableNeedDrain);
  // An empty write calls back once all before it has gone out, or has failed.
  return behind && new Promise((resolve) => behind.write('', () => resolve()));
}

/** Prints a result on stdout. Text from outside must have been through `printable`. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  // JSON escapes the C0 controls, but leaves these, which some terminals also obey.
  const escaped = (char: string): string => `\\u00${char.charCodeAt(0).toString(16)}`;
  print(JSON.stringify(value, null, 2).replace(/[\u007f-\u009f]/g, escaped));
}

/** The message, and under it the hint. */
export function errorText(error: Pick<ErrorInfo, 'message' | 'hint'>): string {
  return printable(error.hint ? `${error.message}\n${error.hint}` : error.message);
}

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
function withPriority(entry: string, stream: { fd: number }): string {
  return isJournal(stream) ? entry.replace(/^/gm, `<${severity(entry)}>`) : entry;
}

/** Prints an event as `stream` should get it. Puppet's ordinary output can be a diff, so it is never folded. */
export function printEvent(kind: EmitKind, text: string, stream: NodeJS.WriteStream & { fd: number }): void {
  const { dim, green, red, yellow } = coloursFor(stream);
  const line = `${kind === 'done' && isTerminal(stream) ? `${green('✔')} ` : ''}${logLine(kind, text)}`;
  // Among lines of progress, the rest of one must not look like the next.
  const hanging = kind === 'done' ? 2 : 0;
  const folded = kind === 'output' || kind === 'debug' ? line : fold(line, columnsOf(stream), hanging);
  const painted =
    kind === 'debug' ? dim(folded) : folded.replace(/^Error:/, red('$&')).replace(/^Warning:/, yellow('$&'));
  stream.write(`${withPriority(painted, stream)}\n`);
}

export function printError(error: Pick<ErrorInfo, 'message' | 'hint'>): void {
  printEvent('error', errorText(error), process.stderr);
}
