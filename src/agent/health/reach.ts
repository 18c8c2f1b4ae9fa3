import { withSource } from '../../code/source/with-source.js';
import { REACH_CHECK } from '../../contract/health.js';
import { readLedger } from '../../state/ledger/store.js';
import type { Io } from '../../system/events.js';
import { messageOf } from '../../system/failure.js';
import { milliseconds } from '../../system/time/duration.js';
import type { Options } from '../options.js';
import type { HealthCheck } from './checks.js';
import { hungFor } from './checks.js';

/** Asks the server afresh, with new credentials and a new connection, as the next run will have to. */
export function reachCheck(options: Options<'paths' | 'source' | 'config'>, io: Io): HealthCheck {
  return {
    name: REACH_CHECK,
    async attempt(seconds, outer) {
      const { failure } = options.config;
      if (failure) return { ok: false, output: failure.message, missing: true };
      const signal = AbortSignal.any([outer, AbortSignal.timeout(milliseconds(seconds))]);
      const quiet: Io = { signal, emit: (_, text) => io.emit('debug', text) };
      try {
        await withSource(options, readLedger(options.paths), quiet, (source) => source.list());
        return { ok: true, output: '' };
      } catch (error) {
        outer.throwIfAborted();
        return { ok: false, output: signal.aborted ? hungFor(seconds) : messageOf(error), hung: signal.aborted };
      }
    },
  };
}
