// Is this the machine's usual run? If not it is a trial, which neither raises an alarm nor clears one, and proves nothing.
import type { ReadRecord } from '../contract/run-record.js';

/** The settings that keep a run from applying the whole catalog. */
export interface Restraints {
  noop: boolean;
  tags: readonly string[];
  skipTags: readonly string[];
}

/** How a run was asked for. */
export interface AskedRun extends Restraints, Pick<ReadRecord, 'startedBy' | 'overrides'> {
  /** It has --scheduled, or is a rollback, which must leave the machine judged by the good commit. */
  declaredUsual: boolean;
  /** It applies a folder in place of the machine's usual code. */
  triesFolder: boolean;
}

/** What is known of the machine's usual runs. The restraints are the config file's. */
export interface UsualRun extends Restraints {
  /** Whether a config file names the code. Without one, a machine has only the flags of its runs. */
  configured: boolean;
  lastScheduled?: Pick<ReadRecord, 'overrides'>;
}

/** Puppet's arguments that change only what it prints, or when it acts. The second kind takes a value. */
const HARMLESS_SWITCH =
  /^(--(no-)?(show_diff|verbose|debug|trace|evaltrace|summarize|profile|graph|test|ignoreschedules|noop)(=.*)?|-[dvt])$/;
const HARMLESS_OPTION = /^--(color|logdest|log_level|diff|diff_args)(=.*)?$/;

/** Those of Puppet's arguments that may change the catalog. */
export function catalogArgs(args: readonly string[]): string[] {
  return args.filter((word, index) => {
    const before = args[index - 1] ?? '';
    const isValue = HARMLESS_OPTION.test(before) && !before.includes('=') && !word.startsWith('--');
    return !isValue && !HARMLESS_OPTION.test(word) && !HARMLESS_SWITCH.test(word);
  });
}

/** The flags of these runs are the machine's own. Bootstrap is about to save them. */
export function isScheduled({ startedBy }: Pick<ReadRecord, 'startedBy'>): boolean {
  return ['schedule', 'boot', 'bootstrap'].includes(startedBy?.trigger ?? '');
}

function isNarrower(asked: Restraints, usual: Restraints): boolean {
  const sorted = (tags: readonly string[]): string => [...new Set(tags)].sort().join();
  const narrows = (name: 'tags' | 'skipTags'): boolean =>
    asked[name].length > 0 && sorted(asked[name]) !== sorted(usual[name]);
  return (asked.noop && !usual.noop) || narrows('tags') || narrows('skipTags');
}

function hasOtherCatalog(asked: AskedRun, { configured, lastScheduled }: UsualRun): boolean {
  if (!asked.overrides || isScheduled(asked)) return false;
  // A record of 1.1.0 does not say.
  const scheduled = lastScheduled?.overrides;
  return scheduled === undefined ? configured : asked.overrides !== scheduled;
}

/** Why a run is a trial, as far as that is known before it begins. */
export function whyTrial(asked: AskedRun, usual: UsualRun): 'folder' | 'restraints' | 'overrides' | null {
  if (asked.triesFolder) return 'folder';
  if (asked.declaredUsual) return null;
  // Also from cron, where a nightly --noop may stand beside the usual line.
  if (isNarrower(asked, usual)) return 'restraints';
  return hasOtherCatalog(asked, usual) ? 'overrides' : null;
}

/**
 * A run by hand of other code than the machine's usual is a whole run if it applies that code. It is a trial if it
 * cannot: as a no-op run, or while its name leads to no commit, as with a mistyped branch. The same goes for a
 * run with credentials of its own that gets no commit.
 */
export function asksForCodeItWillNotApply(
  run: ReadRecord,
  asked: { noop: boolean; ref: boolean; ownCredentials: boolean },
  usual: { branch?: string | null; environment?: string | null } | undefined,
): boolean {
  if (!usual || isScheduled(run) || run.dir) return false;
  if (asked.ownCredentials && run.wantedCommit === null) return true;
  if (run.branchFrom === 'pin') return false;
  const differs = run.branch ? run.branch !== usual.branch : run.environment !== usual.environment;
  // `fleet run` names the tip by --ref.
  const isOtherCommit = asked.ref && (run.wantedCommit === null || run.wantedCommit !== run.tipCommit);
  const isOtherCode = isOtherCommit || (run.branchFrom === 'flag' && differs);
  return isOtherCode && (asked.noop || run.wantedCommit === null);
}

/** A machine is judged by its whole runs. 1.0.0, which noted no config file, did not mark its no-op runs as trials. */
export function isWholeRun({ trial, noop, configFile }: ReadRecord): boolean {
  return !trial && !(noop && configFile === undefined);
}
