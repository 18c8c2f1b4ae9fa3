import { writeSync } from 'node:fs';
import { type Started, started } from '../contract/replies.js';
import { type ReadRecord, runRecord } from '../contract/run-record.js';
import { ignore, orUndefined } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { drain, start } from '../system/process/process.js';
import { selfCommand } from '../system/process/self.js';
import { parseJson } from '../system/text/json.js';

/**
 * Starts `papply ARGS` detached, and returns its first line of output: that it holds the lock, or the record of
 * why it does not. A signal before then stops it. `input` is its stdin.
 */
export async function startInBackground(
  args: readonly string[],
  io: Io,
  input?: Buffer,
): Promise<Started | ReadRecord> {
  const command = selfCommand(args);
  const child = start(command.file, command.args, { ...command, stdio: [input ? 'pipe' : 'ignore', 'pipe', 'ignore'] });
  child.process.stdin?.on('error', ignore).end(input);
  const stop = (): boolean => child.process.kill('SIGTERM');
  io.signal.addEventListener('abort', stop);
  io.emit('step', 'Starting a run in the background');

  let output = '';
  const firstLine = new Promise<void>((resolve) => {
    child.process.stdout?.setEncoding('utf8').on('data', (chunk: string) => {
      output += chunk;
      if (parseJson(output, started)) resolve();
    });
  });
  await Promise.race([firstLine, child.exited.then(() => drain(child.process.stdout))]);
  io.signal.removeEventListener('abort', stop);
  child.process.stdout?.destroy();
  child.process.unref();

  const answer = parseJson(output, runRecord) ?? parseJson(output.split('\n')[0], started);
  if (answer) return answer;
  throw new Failure('apply', 'The background run ended before it took the lock.', {
    hint: 'Run it without --background to see why.',
  });
}

/** The detached run's side: tells the papply that started it that it holds the lock. */
export function announceStart(id: string): void {
  // That papply may be gone by now.
  orUndefined(() => writeSync(1, `${JSON.stringify({ id, pid: process.pid } satisfies Started)}\n`));
}
