import type { Readable } from 'node:stream';
import type { Emit, EventKind } from '../system/events.js';
import { clip } from '../system/text.js';

const LONGEST_LINE = 65_536;
const ERRORS_KEPT = 20;

/** Passes on Puppet's output line by line, in flat memory. The list returned fills with its first errors. */
export function relayOutput(stream: Readable, emit: Emit): string[] {
  const errors: string[] = [];
  let kind: EventKind = 'output';
  const relay = (line: string): void => {
    const level = /^(Error|Warning|Notice|Info|Debug): /.exec(line)?.[1];
    // A line with no level continues the one before it.
    if (level) kind = level === 'Error' || level === 'Warning' ? 'complaint' : 'output';
    if (level === 'Error' && errors.length < ERRORS_KEPT) errors.push(clip(line.slice('Error: '.length), 2000));
    emit(kind, line);
  };

  let unfinished = '';
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.at(-1)?.length ?? 0) < LONGEST_LINE ? (lines.pop() ?? '') : '';
    for (const line of lines) relay(line);
  });
  stream.on('end', () => unfinished && relay(unfinished));
  return errors;
}
