import type { Ora } from 'ora';
import type { Sink } from './log-destination.js';
import { isTerminal, printEvent } from './terminal.js';

/** Progress on stderr, with a spinner on a terminal. Puppet's ordinary output goes to `output`. */
export async function consoleSink(output: NodeJS.WriteStream & { fd: number }): Promise<Sink> {
  const { stderr } = process;
  let spinner: Ora | undefined;
  // ora divides by the width, and a terminal with none would hang it.
  if (isTerminal(stderr) && stderr.columns > 0) {
    const { default: ora } = await import('ora');
    spinner = ora({ stream: stderr, discardStdin: false, hideCursor: false, color: !process.env.NO_COLOR && 'cyan' });
  }
  return {
    write(kind, text) {
      if (kind === 'step') {
        spinner?.start(text);
        return;
      }
      if (kind === 'done' || kind === 'error' || kind === 'refusal') spinner?.stop();
      else if (spinner?.isSpinning) spinner.clear();
      printEvent(kind, text, kind === 'output' ? output : stderr);
    },
    close: () => spinner?.stop(),
  };
}
