import { onIgnored } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { ignoreHangup, stopSignal } from '../system/process/self.js';
import { showPassedOver } from './plain-io.js';
import { openReporter, type ReporterOptions } from './reporter.js';
import { backlog } from './terminal.js';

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
    showPassedOver(options);
  }
}
