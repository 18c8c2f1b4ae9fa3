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
  /** It has --scheduled. */
  scheduled: boolean;
  /** It applies a folder in place of the machine's usual code. */
  triesFolder: boolean;
}

/** What is known of the machine's usual runs. The restraints are the config file's. */
export interface UsualRun extends Restraints {
  /** Whether a config file names the code. Without one, a machine has only the flags of its runs. */
  configured: boolean;
  lastScheduled?: Pick<ReadRecord, 'overrides'>;
}

/** Puppet's arguments that change what it prints or when it acts, and leave the catalog alone. */
const LEAVES_CATALOG_ALONE =
  /^(--(no-)?(show_diff|verbose|debug|trace|evaltrace|summarize|profile|graph|color|test|ignoreschedules|noop)(=.*)?|-[dvt])$/;

export const shapesCatalog = (puppetArg: string): boolean => !LEAVES_CATALOG_ALONE.test(puppetArg);

/** The flags of these runs are the machine's own. Bootstrap is about to save them. */
export function isScheduled({ startedBy }: Pick<ReadRecord, 'startedBy'>): boolean {
  return ['schedule', 'boot', 'bootstrap'].includes(startedBy?.trigger ?? '');
}

function doesLess(asked: Restraints, usual: Restraints): boolean {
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
  if (asked.scheduled) return null;
  // Also from cron, where a nightly --noop may stand beside the usual line.
  if (doesLess(asked, usual)) return 'restraints';
  return hasOtherCatalog(asked, usual) ? 'overrides' : null;
}

/**
 * Once the code is chosen: a run by hand that asks for other code is a trial too, if it cannot move the machine there.
 * That is so for a no-op run, and for a name that leads to no commit, such as a mistyped branch.
 */
export function onlyLooksElsewhere(
  run: ReadRecord,
  asked: { noop: boolean; ref: boolean },
  usual: { branch?: string | null; environment?: string | null } | undefined,
): boolean {
  if (!usual || isScheduled(run) || run.dir || run.branchFrom === 'pin') return false;
  const differs = run.branch ? run.branch !== usual.branch : run.environment !== usual.environment;
  const isElsewhere = asked.ref || (run.branchFrom === 'flag' && differs);
  return isElsewhere && (asked.noop || run.wantedCommit === null);
}

/** A machine is judged by its whole runs. 1.0.0, which noted no config file, did not mark its no-op runs as trials. */
export function isWholeRun({ trial, noop, configFile }: ReadRecord): boolean {
  return !trial && !(noop && configFile === undefined);
}
