import { constants } from 'node:os';
import { Failure } from './failure.js';

export function stoppedBy(name: 'SIGINT' | 'SIGTERM'): Failure {
  return new Failure('apply', `Stopped by ${name}.`, { exitCode: 128 + constants.signals[name], noFallback: true });
}

/** A signal that aborts on SIGINT or SIGTERM, with the Failure to report as its reason. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.on(name, () => controller.abort(stoppedBy(name)));
  return controller.signal;
}

/** A lost terminal must not break off work half way. */
export function ignoreHangup(): void {
  process.on('SIGHUP', () => {});
}
