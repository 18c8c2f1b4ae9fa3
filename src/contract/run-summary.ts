import * as z from 'zod/mini';
import { diskHint } from '../system/failure.js';
import { clip, someOf } from '../system/text/text.js';
import { openObject, text, time } from './fields.js';
import { failingIn, withoutDetails } from './health.js';
import type { ReadRecord } from './run-record.js';
import { isRealRun, outcomeOf } from './run-record.js';
import { startedBy } from './started-by.js';

/** A run as a check-in tells it: names, and no messages or values. */
export const runSummary = openObject({
  id: z.string(),
  startedAt: time,
  startedBy: z.optional(startedBy),
  outcome: z.string(),
  branch: text,
  commit: text,
  subject: text,
  wantedCommit: text,
  trial: z.boolean(),
  rolledBack: z.nullable(openObject({ from: z.string(), to: z.string() })),
  /** Why it failed. */
  cause: text,
  changed: z.array(z.string()),
  failed: z.array(z.string()),
  /** How many more resources changed or failed. */
  unlisted: z.number(),
  /** Set if Puppet may have begun, but left no report of what it changed. */
  unreported: z.optional(z.boolean()),
  /** Set if it stands for several runs that did the same: how many, and when the first of them began. */
  repeats: z.optional(openObject({ count: z.number(), since: time })),
});
export type RunSummary = z.infer<typeof runSummary>;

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

/** Why a run failed, in words that quote no message and are the same on every machine with that fault. */
export function causeOf(run: ReadRecord): string | null {
  if (outcomeOf(run) !== 'failed') return null;
  const checks = failingIn(run.health && withoutDetails(run.health)).map(({ name }) => name);
  if (checks.length > 0) return `health check failed: ${someOf(checks, 3)}`;
  if (run.outageSince) return `${run.error?.stage === 'classify' ? 'the classifier' : 'a server'} is out of reach`;
  const { stage = '', message = '' } = run.error ?? {};
  const early = STAGE_CAUSES.get(stage);
  // A classifier's message quotes the program, whose own trouble with a file says nothing of the disk.
  if (early) return stage !== 'classify' && diskHint(message) ? 'its disk is full, or takes no writes' : early;
  const resources = resourcesWith('failure', run).sort();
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
  const whole = {
    id,
    startedAt,
    ...(run.startedBy && { startedBy: run.startedBy }),
    outcome: outcomeOf(run),
    branch,
    commit,
    subject: subject && clip(subject, 100),
    wantedCommit,
    trial,
    rolledBack: rolledBack && { from: rolledBack.from, to: rolledBack.to },
    cause: causeOf(run),
    changed,
    failed: resourcesWith('failure', run),
    // A record's own list can be cut too.
    unlisted: Math.max(0, (resources?.changed ?? 0) - changed.length),
    ...(isRealRun(run) && !resources && !run.noop && run.error?.stage === 'apply' && { unreported: true }),
  };
  return withFewerNames(whole, mostNames);
}

/** Newest first. Runs in a row that did the same become one, so that a restless resource crowds nothing out. */
export function foldRepeats(runs: readonly RunSummary[]): RunSummary[] {
  const deeds = ({ id, startedAt, repeats, ...rest }: RunSummary): string => JSON.stringify(rest);
  const summaries: RunSummary[] = [];
  for (const run of runs) {
    const later = summaries.at(-1);
    if (later && deeds(later) === deeds(run))
      later.repeats = { count: (later.repeats?.count ?? 1) + 1, since: run.startedAt };
    else summaries.push({ ...run });
  }
  return summaries;
}

export function summariesOf(runs: readonly ReadRecord[]): RunSummary[] {
  return foldRepeats(runs.map((run) => summaryOf(run)));
}
