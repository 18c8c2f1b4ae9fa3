import { closeSync, constants, openSync, writeSync } from 'node:fs';
import type { Ora } from 'ora';
import { bestEffort } from '../system/best-effort.js';
import { type EmitKind, logLine } from '../system/events.js';
import { isTerminal, printEvent, severity } from './terminal.js';

/** Somewhere that the lines of a run go. */
export interface Sink {
  write(kind: EmitKind, text: string): void;
  close(): void;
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
      if (kind === 'done' || kind === 'error' || kind === 'refusal') spinner?.stop();
      else if (spinner?.isSpinning) spinner.clear();
      printEvent(kind, text, kind === 'output' ? output : stderr);
    },
    close: () => spinner?.stop(),
  };
}

export function fileSink(path: string, screen: Sink): Sink {
  const { O_APPEND, O_CREAT, O_WRONLY } = constants;
  const fd = openSync(path, O_WRONLY | O_APPEND | O_CREAT, 0o600);
  return {
    write: (kind, text) =>
      bestEffort(`write to the log ${path}`, screen.write, () =>
        writeSync(fd, `${new Date().toISOString()} ${logLine(kind, text)}\n`),
      ),
    close: () => closeSync(fd),
  };
}

const DAEMON_FACILITY = 3 << 3;

/** Node cannot write to /dev/log, a datagram socket, so logger(1) does. */
export async function syslogSink(): Promise<Sink> {
  const { start } = await import('../system/process/process.js');
  const logger = start('logger', ['--tag', 'papply', '--prio-prefix'], { stdio: ['pipe', 'ignore', 'ignore'] });
  const input = logger.process.stdin?.on('error', () => {});
  return {
    write(kind, text) {
      // A syslog that cannot keep up loses lines, and costs no memory.
      if (!input || input.writableLength > 4_000_000) return;
      const entry = logLine(kind, text);
      for (const line of entry.split('\n')) input.write(`<${DAEMON_FACILITY + severity(entry)}>${line}\n`);
    },
    close: () => input?.end(),
  };
}
