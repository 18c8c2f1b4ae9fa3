import type { Readable } from 'node:stream';
import type { Io } from '../system/events.js';

const MAX_LINE_LENGTH = 65_536;

/** Passes on Puppet's output line by line, in flat memory. */
export function relayOutput(
  stream: Readable,
  exited: Promise<unknown>,
  relay: (line: string) => void,
  { backlog }: Io,
): void {
  let running = true;
  void exited.then(() => {
    running = false;
    stream.resume();
  });
  let unfinished = '';
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.at(-1)?.length ?? 0) < MAX_LINE_LENGTH ? (lines.pop() ?? '') : '';
    for (const line of lines) relay(line);
    // Puppet waits for a slow reader. Once it has ended, what is left is small.
    const caughtUp = running && backlog?.();
    if (!caughtUp) return;
    stream.pause();
    void caughtUp.then(() => stream.resume());
  });
  stream.on('end', () => unfinished && relay(unfinished));
  stream.resume();
}
