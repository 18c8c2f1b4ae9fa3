import type { Io } from '../system/events.js';
import type { Failure } from '../system/failure.js';
import { withProgress } from '../ui/progress.js';
import { PapplyCommand } from './command.js';

/** A command whose answer is a list of hosts. It needs neither root nor Puppet, and reads no config file. */
export abstract class HostsCommand extends PapplyCommand {
  protected override resultSoFar = { hosts: [] };

  /** What `work` found, and the signal that cut it short, if one did. */
  protected untilStopped<T>(work: (io: Io) => Promise<T>): Promise<[found: T, stop: Failure | undefined]> {
    return withProgress({ json: true, debug: this.has('--debug') }, async (io) => [await work(io), io.signal.reason]);
  }
}
