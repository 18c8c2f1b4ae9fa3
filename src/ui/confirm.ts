import { createInterface } from 'node:readline/promises';
import { Failure, usage } from '../system/failure.js';
import { stoppedBy } from '../system/process/self.js';

/** Throws unless a person at a terminal says yes. */
export async function confirm(question: string, signal: AbortSignal): Promise<void> {
  if (!process.stdin.isTTY)
    throw usage('There is no terminal to ask on, so nothing was changed.', 'To go ahead, add --yes.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve, reject) => {
    terminal
      .on('close', () => resolve(''))
      .on('SIGINT', () => {
        process.stderr.write('\n');
        reject(stoppedBy('SIGINT'));
      });
    terminal.question(`${question} [y/N] `, { signal }).then(resolve, () => reject(signal.reason));
  }).finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('settings', 'Nothing was changed.');
}
