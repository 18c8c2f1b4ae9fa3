// Why did a run fail, and what did it change? The answer has names, and no messages or values.
import { failingIn, withoutDetails } from '../contract/health.js';
import type { RunSummary } from '../contract/history.js';
import { isRealRun, outcomeOf, type ReadRecord } from '../contract/run-record.js';
import { clip, someOf } from '../system/text/text.js';
import { withPublicNames } from './public-names.js';

export const MAX_NAMES = 200;
export const MAX_NAME_LENGTH = 300;

const STAGE_CAUSES = new Map([
  ['settings', 'the settings are wrong'],
  ['credentials', 'the credentials could not be loaded'],
  ['classify', 'the classifier failed'],
  ['fetch', 'the code could not be fetched'],
  ['verify', 'the signature was refused'],
  ['release', 'the release could not be built'],
  ['compile', 'the catalog did not compile'],
]);

export function resourcesWith(status: string, { changes, refreshes }: ReadRecord): string[] {
  const names = [...changes, ...refreshes].filter((each) => each.status === status).map(({ resource }) => resource);
  return [...new Set(names)].map((name) => clip(name, MAX_NAME_LENGTH));
}

const KIND_CAUSES = new Map([
  ['puppet-changed', 'its papply does not work with its Puppet'],
  ['moved-back', 'its branch was moved back to an older commit'],
  ['no-collector-source', 'its exported resources have no source'],
  ['first-collection', 'the node list may lack exports that it collected before'],
  ['node-list', 'its node list is missing, or does not give it a secret'],
]);

/** The cause, where the stage alone would point at the code. */
export function causeByKind({ error }: ReadRecord): string | undefined {
  return KIND_CAUSES.get(error?.kind ?? '');
}

/** A cause that counts for more than any resource that failed. Check-ins store these words, and the page groups by them. */
function overridingCause(run: ReadRecord): string | undefined {
  const checks = failingIn(run.health && withoutDetails(run.health)).map(({ name }) => name);
  if (checks.length > 0) return `health check failed: ${someOf(checks, 3)}`;
  if (run.outageSince) return `${run.error?.stage === 'classify' ? 'the classifier' : 'a server'} is out of reach`;
  const { stage = '', kind } = run.error ?? {};
  const early = causeByKind(run) ?? STAGE_CAUSES.get(stage);
  return early && kind === 'disk' ? 'its disk is full, or takes no writes' : early;
}

/** Why a run failed, in words that quote no message and are the same on every machine with that fault. */
export function causeOf(run: ReadRecord): string | null {
  if (outcomeOf(run) !== 'failed') return null;
  const overriding = overridingCause(run);
  if (overriding) return overriding;
  const resources = resourcesWith('failure', withPublicNames(run)).sort();
  if (resources.length > 0) return `${someOf(resources, 3)} failed`;
  return run.rolledBack ? 'a new commit broke a health check' : 'Puppet failed, or was stopped';
}

/** The same run with at most `most` names, of those that `keep` picks. Failures come first, and the rest are counted. */
export function withFewerNames(
  run: RunSummary,
  most: number,
  keep: (name: string) => boolean = () => true,
): RunSummary {
  const failed = run.failed.filter(keep).slice(0, most);
  const changed = run.changed.filter(keep).slice(0, most - failed.length);
  const dropped = run.failed.length + run.changed.length - failed.length - changed.length;
  return dropped === 0 ? run : { ...run, changed, failed, unlisted: run.unlisted + dropped };
}

export function summaryOf(run: ReadRecord, mostNames = MAX_NAMES): RunSummary {
  const { id, startedAt, branch, commit, subject, wantedCommit, trial, rolledBack, resources } = run;
  const changed = resourcesWith('success', run);
  const failed = resourcesWith('failure', run);
  const cause = causeOf(run);
  const whole = {
    id,
    startedAt,
    ...(run.startedBy && { startedBy: run.startedBy }),
    outcome: outcomeOf(run),
    branch,
    commit,
    subject: subject && clip(subject, 100),
    ...(run.author && { author: clip(run.author, 60) }),
    wantedCommit,
    trial,
    rolledBack: rolledBack && {
      from: rolledBack.from,
      to: rolledBack.to,
      subject: rolledBack.subject,
      author: rolledBack.author,
    },
    cause,
    ...(cause && failed.length > 0 && !overridingCause(run) && { causedByResources: true }),
    changed,
    failed,
    // A record's own list can be cut too.
    unlisted: Math.max(0, (resources?.changed ?? 0) - changed.length),
    ...(isRealRun(run) && !resources && !run.noop && run.error?.stage === 'apply' && { unreported: true }),
  };
  return withFewerNames(whole, mostNames);
}

/** Newest first. Runs in a row that did the same become one, so that a restless resource crowds nothing out. */
export function foldRepeats(runs: readonly RunSummary[]): RunSummary[] {
  const withoutTimes = ({ id, startedAt, repeats, ...rest }: RunSummary): string => JSON.stringify(rest);
  const summaries: RunSummary[] = [];
  for (const run of runs) {
    const later = summaries.at(-1);
    if (later && withoutTimes(later) === withoutTimes(run))
      later.repeats = { count: (later.repeats?.count ?? 1) + 1, since: run.startedAt };
    else summaries.push({ ...run });
  }
  return summaries;
}

/** For a check-in or a page. */
export function summariesOf(runs: readonly ReadRecord[]): RunSummary[] {
  return foldRepeats(runs.map((run) => summaryOf(withPublicNames(run))));
}
