import { endOf, type HoldLength, holdsOneCommit, type Pin } from '../../../contract/hold.js';
import type { ReadRecord } from '../../../contract/run-record.js';
import { branchKey } from '../../../rules/fleet-state.js';
import { resultOf } from '../../../rules/run-result.js';
import { shortCommit, someOf } from '../../../system/text/text.js';
import { ANSWERED, type JobResult, succeeded, withNotes } from '../result.js';
import type { Session } from '../session.js';
import type { TwoPhaseJob } from '../visit.js';
import { isPinnedTo } from './held.js';
import { historyOf, statusOf } from './host-status.js';
import { pinJob, pinWith } from './set-hold.js';

/** A commit that a host has applied, and whether that went well. */
interface Applied {
  branch: string;
  commit: string;
  good: boolean;
}

/** The commit that a host is on, and the runs that brought it there, newest first. */
interface HostCommits {
  host: string;
  /** Unset if its config cannot be read. */
  repo?: string | null;
  current: Applied | null;
  pin: Pin | null;
  runs: readonly ReadRecord[];
}

/** What `fleet pin --previous` does with one host. `why` is for one that did not simply go back. */
type RollbackStep =
  { kind: 'back'; why?: string } | { kind: 'hold'; ref: string; why: string } | { kind: 'leave'; why: string };

/** For a host whose status shows a folder, or nothing. The runs come newest first. */
export function lastAppliedIn(runs: readonly ReadRecord[]): Applied | null {
  for (const run of runs) {
    const { branch, commit, resources } = run;
    const result = resultOf(run);
    if (branch && commit && resources && result) return { branch, commit, good: result === 'good' };
  }
  return null;
}

/** The bad commit may have broken a host's config. Its repository is then that of a host which has had one of its commits. */
export function withRepos(hosts: readonly HostCommits[]): HostCommits[] {
  const repos = new Map(hosts.flatMap(({ repo, runs }) => (repo ? runs.map(({ commit }) => [commit, repo]) : [])));
  repos.delete(null);
  return hosts.map((host) => ({
    ...host,
    repo: host.repo ?? host.runs.map(({ commit }) => repos.get(commit)).find(Boolean),
  }));
}

/** The commit that a run brought to its host, even one that did not compile. */
function broughtBy(run: ReadRecord): string | null {
  // The history may no longer show when a commit that a pin went back to first came.
  const wentBack = run.branchFrom === 'pin' && !run.tipCommit;
  if (run.noop || wentBack) return null;
  // A commit that waits for a window has done no harm yet, and a held one with no tip may be of another branch.
  const onlyWanted = run.heldBack === 'window' || (run.heldBack && !run.tipCommit);
  return onlyWanted ? run.commit : (run.wantedCommit ?? run.commit);
}

/**
 * The commit that came to these hosts last, by `branchKey`. Going back to an earlier commit does not make that the
 * newest, so the answer stays the same after a rollback.
 */
export function newestArrivals(hosts: readonly HostCommits[]): Map<string, string> {
  const arrivals = hosts.flatMap((host) =>
    host.runs.flatMap((run) => {
      const commit = broughtBy(run);
      return commit ? { key: branchKey(host.repo, run.branch), commit, at: Date.parse(run.startedAt) } : [];
    }),
  );
  const newest = new Map<string, string>();
  const seen = new Set<string>();
  for (const { key, commit } of arrivals.sort((a, b) => a.at - b.at)) {
    if (!seen.has(key + commit)) newest.set(key, commit);
    seen.add(key + commit);
  }
  return newest;
}

/** `until` is when the new pins end, if they do. */
export function rollbackStepFor(
  { repo, current, pin }: HostCommits,
  newest: ReadonlyMap<string, string>,
  until: string | null,
): RollbackStep {
  const bad = current && newest.get(branchKey(repo, current.branch));
  if (!current || !bad || current.commit === bad) return { kind: 'back' };

  const notOnBad = `It is not on ${shortCommit(bad)}, the newest commit of ${current.branch} among these hosts`;
  if (pin?.ref && holdsOneCommit(pin, current.branch) && !isPinnedTo(pin, bad)) {
    const lasts = pin.until === null || (until !== null && Date.parse(pin.until) >= Date.parse(until));
    if (lasts) return { kind: 'leave', why: `${notOnBad}, and its pin already keeps it away.` };
    return { kind: 'hold', ref: pin.ref, why: `${notOnBad}, so its pin is only extended.` };
  }
  if (current.good) return { kind: 'hold', ref: current.commit, why: `${notOnBad}, so it is pinned where it is.` };
  return { kind: 'back', why: `${notOnBad}, but its own commit, ${shortCommit(current.commit)}, is not good either.` };
}

async function commitsOf(session: Session): Promise<HostCommits> {
  const status = await statusOf(session);
  // A folder that was tried is nothing to roll back to.
  const runs = (await historyOf(session)).filter(({ dir }) => !dir);
  const { branch, commit, good = false, dir } = status.current ?? {};
  return {
    host: session.name,
    repo: status.repo,
    current: branch && commit && !dir ? { branch, commit, good } : lastAppliedIn(runs),
    pin: status.pin,
    // Every host's are kept until the last has answered.
    runs: runs.map((run) => ({ ...run, changes: [], refreshes: [] })),
  };
}

/** `fleet pin --previous`. Only all the hosts together can tell which of them have the commit to go back from. */
export function pinPreviousJob(term: HoldLength): TwoPhaseJob {
  const asked: HostCommits[] = [];
  return {
    async ask(session) {
      asked.push(await commitsOf(session));
      return ANSWERED;
    },
    jobAfter(answers) {
      const byName = new Map(withRepos(asked).map((host) => [host.host, host]));
      const newest = newestArrivals([...byName.values()]);
      const unanswered = new Map(answers.filter((answer) => !succeeded(answer)).map((answer) => [answer.host, answer]));
      const caveat = `No answer came from ${someOf([...unanswered.keys()])}, where there may be a newer commit.`;
      return async (session) => {
        const host = byName.get(session.name);
        if (!host) return unanswered.get(session.name) as JobResult;
        const { current, pin } = host;
        const step = rollbackStepFor(host, newest, endOf(term));
        if (step.kind === 'leave')
          return { outcome: 'unchanged', run: null, error: null, pin, was: pin, notes: [step.why] };
        if (step.kind === 'hold') return withNotes(await pinJob(step.ref, term)(session), step.why);

        const pinned = await pinWith(['--previous'], term)(session);
        const from = current ? ` from ${shortCommit(current.commit)}` : '';
        const move = `Its next run rolls it back${from} to ${shortCommit(pinned.pin?.ref ?? '')}.`;
        return withNotes(pinned, step.why, move, unanswered.size > 0 ? caveat : undefined);
      };
    },
  };
}
