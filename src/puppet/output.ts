import type { Readable } from 'node:stream';
import type { EventKind, Io } from '../system/events.js';
import { clip } from '../system/text.js';

const LONGEST_LINE = 65_536;
const ERRORS_KEPT = 20;

/** Passes on Puppet's output line by line, in flat memory. The list returned fills with its first errors. */
export function relayOutput(stream: Readable, exited: Promise<unknown>, { emit, backlog }: Io): string[] {
  const errors: string[] = [];
  let kind: EventKind = 'output';
  const relay = (line: string): void => {
    const level = /^(Error|Warning|Notice|Info|Debug): /.exec(line)?.[1];
    // A line with no level continues the one before it.
    if (level) kind = level === 'Error' || level === 'Warning' ? 'complaint' : 'output';
    if (level === 'Error' && errors.length < ERRORS_KEPT) errors.push(clip(line.slice('Error: '.length), 2000));
    emit(kind, line);
  };

  let running = true;
  void exited.then(() => {
    running = false;
    stream.resume();
  });
  let unfinished = '';
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.at(-1)?.length ?? 0) < LONGEST_LINE ? (lines.pop() ?? '') : '';
    for (const line of lines) relay(line);
    // Puppet waits for a slow reader. Once it has ended, what is left is small.
    const caughtUp = running && backlog?.();
    if (!caughtUp) return;
    stream.pause();
    void caughtUp.then(() => stream.resume());
  });
  stream.on('end', () => unfinished && relay(unfinished));
  stream.resume();
  return errors;
}
