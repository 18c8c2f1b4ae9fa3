import { onIgnored } from '../system/best-effort.js';
import type { Emit, EmitKind, Io } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { ignoreHangup, stopSignal } from '../system/process/self.js';
import { printable, redact } from '../system/text/text.js';
import { consoleSink, fileSink, type Sink, syslogSink } from './log-destination.js';
import { showIgnoredErrors } from './plain-io.js';
import { backlog, isTerminal } from './terminal.js';

interface ProgressOptions {
  json?: boolean;
  quiet?: boolean;
  debug?: boolean;
  logdest?: string;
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

/** Runs `work` with its events shown and Ctrl-C wired up. `failed` says whether --quiet should speak after all. */
export async function withProgress<T>(
  options: ProgressOptions,
  work: (io: Io) => Promise<T>,
  failed: (result: T) => boolean = () => false,
): Promise<T> {
  ignoreHangup();
  const signal = stopSignal();
  const screen = await consoleSink(options.json ? process.stderr : process.stdout);
  const log = await logSink(options.logdest ?? 'console', screen);
  let heldBack: [EmitKind, string][] = [];
  const emit: Emit = (kind, raw) => {
    if (kind === 'debug' && !options.debug) return;
    if (kind === 'code' && (log || !isTerminal(process.stderr))) return;
    const text = redact(printable(raw));
    if (kind !== 'step') log?.write(kind, text);
    if (log && kind !== 'error' && kind !== 'refusal') return;
    if (!options.quiet) screen.write(kind, text);
    else if (kind !== 'step' && heldBack.push([kind, text]) > LINES_HELD_BACK) heldBack.shift();
  };
  onIgnored((text) => emit('debug', text));
  try {
    const result = await work({ signal, emit, backlog });
    if (!failed(result)) heldBack = [];
    return result;
  } finally {
    for (const [kind, text] of heldBack) screen.write(kind, text);
    screen.close();
    log?.close();
    showIgnoredErrors(options);
  }
}
