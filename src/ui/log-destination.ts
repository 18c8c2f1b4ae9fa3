import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { bestEffort } from '../system/best-effort.js';
import { type EventKind, logLine } from '../system/events.js';
import { severity } from './journal.js';

/** Somewhere that the lines of a run go. */
export interface Sink {
  write(kind: EventKind, text: string): void;
  close(): void;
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
