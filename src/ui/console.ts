import type { Ora } from 'ora';
import { type EventKind, logLine } from '../system/events.js';
import { withPriority } from './journal.js';
import type { Sink } from './log-destination.js';
import { coloursFor, isTerminal } from './terminal.js';

function styled(kind: EventKind, text: string, stream: NodeJS.WriteStream & { fd: number }): string {
  const line = logLine(kind, text);
  if (!isTerminal(stream)) return withPriority(line, stream);
  const colours = coloursFor(stream);
  if (kind === 'done') return `${colours.green('✔')} ${line}`;
  if (kind === 'debug') return colours.dim(line);
  return line.replace(/^Error:/, colours.red('$&')).replace(/^Warning:/, colours.yellow('$&'));
}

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
      const stream = kind === 'output' ? output : stderr;
      if (kind === 'done' || kind === 'error' || kind === 'refusal') spinner?.stop();
      else if (spinner?.isSpinning) spinner.clear();
      stream.write(`${styled(kind, text, stream)}\n`);
    },
    close: () => spinner?.stop(),
  };
}
