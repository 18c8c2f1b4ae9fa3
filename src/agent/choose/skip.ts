import { hostname } from 'node:os';
import type { EncAnswer } from '../../code/classify/answer.js';
import type { Revision } from '../../code/source/source.js';
import { storedMembership } from '../../code/source/with-source.js';
import { outcomeOf } from '../../contract/run-record.js';
import { readCollected } from '../../node-list/exports/collected.js';
import type { Puppet } from '../../puppet/setup.js';
import { lastWholeRun } from '../../state/history/store.js';
import { readLedger, updateLedger } from '../../state/ledger/store.js';
import type { Io } from '../../system/events.js';
import { keyOf } from '../../system/hash.js';
import type { Options } from '../options.js';
import type { Choice } from './choice.js';

export type CodeVersion = Pick<Revision, 'branch' | 'environment' | 'commit'>;

/** Stands for a commit together with every setting that shapes its catalog. */
export function changeKey(
  { branch, environment, commit }: CodeVersion,
  node: EncAnswer | undefined,
  puppet: Puppet,
  options: Options<'paths' | 'source' | 'config'>,
): string {
  const { catalog } = options.config;
  // Of the node list, only this machine's own part counts, and what it collects.
  const own = storedMembership(options);
  const list = own ? [own.reader, own.patterns, own.copies, readCollected(options.paths)?.answers] : [];
  return keyOf(branch, environment, commit, node?.text, hostname(), catalog, puppet.dirArgs, puppet.conf, ...list);
}

type Attempt = Exclude<Choice, { kind: 'skip' }>;

export interface SkipRules {
  /** Whether a commit needs no run: it is applied already, or a poll has tried it. */
  isDone(revision: CodeVersion, node: EncAnswer | undefined): boolean;
  /** Whether a poll has met this very failure before. */
  failedBefore(choice: Attempt): boolean;
  noteAttempt(choice: Attempt, io: Io): void;
}

export function skipRules(
  puppet: Puppet,
  options: Options<'paths' | 'source' | 'puppet' | 'policy' | 'config'>,
): SkipRules {
  const { paths, policy, config } = options;
  const { lastGoodKey, lastAttemptKey } = readLedger(paths);
  const attemptKey = (revision: CodeVersion, node?: EncAnswer): string =>
    keyOf(changeKey(revision, node, puppet, options), options.puppet.noop, options.puppet.puppetArgs);
  const keyFor = (choice: Attempt): string => {
    const failure = choice.kind === 'failed' ? choice.failure : undefined;
    // A commit that an outage or a full disk kept from being fetched has not been tried yet.
    const reached = failure?.kind !== 'outage' && failure?.kind !== 'disk';
    const code = choice.kind === 'ready' ? choice.release : (choice.held?.stay ?? choice.revision);
    return code && reached ? attemptKey(code, choice.node) : keyOf(failure?.stage, failure?.kind);
  };
  return {
    isDone(revision, node) {
      const wasPolled = policy.polling && attemptKey(revision, node) === lastAttemptKey;
      const isApplied = policy.ifChanged && changeKey(revision, node, puppet, options) === lastGoodKey;
      if (policy.ignoreRejected || (!wasPolled && !isApplied)) return false;
      // Only a run can tell the status that the daemon's config was lost or is back, or turn it green again.
      const last = lastWholeRun(paths);
      if (last?.staleConfig !== config.stale) return false;
      return wasPolled || outcomeOf(last) !== 'failed';
    },
    failedBefore: (choice) => Boolean(policy.polling) && choice.kind === 'failed' && keyFor(choice) === lastAttemptKey,
    noteAttempt: (choice, io) =>
      updateLedger(paths, { kind: 'attempted', key: io.signal.aborted ? null : keyFor(choice) }, io.emit),
  };
}
