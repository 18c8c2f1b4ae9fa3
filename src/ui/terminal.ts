import { Chalk, type ChalkInstance } from 'chalk';
import type { ErrorInfo } from '../system/failure.js';
import { printable } from '../system/text.js';
import { withPriority } from './journal.js';

/** Whether a person is watching this stream. */
export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== 'dumb';
}

/** Colours that are plain text anywhere but on a terminal. */
export function coloursFor(stream: NodeJS.WriteStream): ChalkInstance {
  return new Chalk({ level: isTerminal(stream) && !process.env.NO_COLOR ? 1 : 0 });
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

/** The message, and under it the cure. */
export function errorText(error: Pick<ErrorInfo, 'message' | 'hint'>): string {
  return printable(error.hint ? `${error.message}\n${error.hint}` : error.message);
}

export function printError(error: Pick<ErrorInfo, 'message' | 'hint'>): void {
  const { stderr } = process;
  stderr.write(`${withPriority(`${coloursFor(stderr).red('Error:')} ${errorText(error)}`, stderr)}\n`);
}
