import { onIgnored } from '../system/best-effort.js';
import type { Emit, EmitKind, Io } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { ignoreHangup, stopSignal } from '../system/process/self.js';
import { printable, redact } from '../system/text/text.js';
import { consoleSink, fileSink, type Sink, syslogSink } from './log-destination.js';
import { showIgnoredErrors } from './plain-io.js';
import { backlog } from './terminal.js';

export interface ReporterOptions {
  json?: boolean;
  quiet?: boolean;
  debug?: boolean;
  logdest?: string;
}

/** Shows a command's events wherever the user asked for them. */
interface Reporter {
  emit: Emit;
  /** With --quiet, this is where a failed run's output appears. */
  close(failed: boolean): void;
}

const LINES_HELD_BACK = 500;

/** A log that cannot be opened must not stop the run that might fix it. */
async function logSink(logdest: string, screen: Sink): Promise<Sink | undefined> {
  if (logdest === 'console') return undefined;
  try {
    return logdest === 'syslog' ? await syslogSink() : fileSink(logdest, screen);
  } catch (error) {
    screen.write('warning', `Cannot open the log, so it goes here instead: ${messageOf(error)}`);
    return undefined;
  }
}

export async function openReporter(options: ReporterOptions): Promise<Reporter> {
  const screen = await consoleSink(options.json ? process.stderr : process.stdout);
  const log = await logSink(options.logdest ?? 'console', screen);
  const heldBack: [EmitKind, string][] = [];
  return {
    emit(kind, raw) {
      if (kind === 'debug' && !options.debug) return;
      const text = redact(printable(raw));
      if (kind !== 'step') log?.write(kind, text);
      if (log && kind !== 'error' && kind !== 'refusal') return;
      if (!options.quiet) screen.write(kind, text);
      else if (kind !== 'step' && heldBack.push([kind, text]) > LINES_HELD_BACK) heldBack.shift();
    },
    close(failed) {
      if (failed) for (const [kind, text] of heldBack) screen.write(kind, text);
      screen.close();
      log?.close();
    },
  };
}

/** Runs `work` with its events shown and Ctrl-C wired up. `failed` says whether --quiet should speak after all. */
export async function withProgress<T>(
  options: ReporterOptions,
  work: (io: Io) => Promise<T>,
  failed: (result: T) => boolean = () => false,
): Promise<T> {
  ignoreHangup();
  const signal = stopSignal();
  const reporter = await openReporter(options);
  onIgnored((text) => reporter.emit('debug', text));
  let speak = true;
  try {
    const result = await work({ signal, emit: reporter.emit, backlog });
    speak = failed(result);
    return result;
  } finally {
    reporter.close(speak);
    showIgnoredErrors(options);
  }
}
