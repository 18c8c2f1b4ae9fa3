import { endOf, type Pin, type Term } from '../../../contract/hold.js';
import type { ReadRecord } from '../../../contract/run-record.js';
import { resultOf } from '../../../rules/run-result.js';
import { shortCommit, someOf } from '../../../system/text/text.js';
import { ANSWERED, type HostOutcomeDetail, succeeded, withNotes } from '../result.js';
import type { Session } from '../session.js';
import type { Survey } from '../visit.js';
import { fixedRef, holdsOn } from './held.js';
import { branchKey } from './host-config.js';
import { historyOf, statusOf } from './host-status.js';
import { pinJob, pinWith } from './set-hold.js';

/** A commit that a host has applied, and whether that went well. */
interface Applied {
  branch: string;
  commit: string;
  good: boolean;
}

/** Where a host stands, and the runs that brought it there, newest first. */
export interface Standing {
  host: string;
  /** Unset if its config cannot be read. */
  repo?: string | null;
  current: Applied | null;
  pin: Pin | null;
  runs: readonly ReadRecord[];
}

/** What `fleet pin --previous` does with one host. `why` is for one that did not simply go back. */
export type Step =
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
export function withRepos(hosts: readonly Standing[]): Standing[] {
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
export function newestArrivals(hosts: readonly Standing[]): Map<string, string> {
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
export function stepFor(
  { repo, current, pin }: Standing,
  newest: ReadonlyMap<string, string>,
  until: string | null,
): Step {
  const bad = current && newest.get(branchKey(repo, current.branch));
  if (!current || !bad || current.commit === bad) return { kind: 'back' };

  const spared = `It is not on ${shortCommit(bad)}, the newest commit of ${current.branch} among these hosts`;
  const ref = fixedRef(pin, current.branch);
  if (pin && ref && !holdsOn(pin, bad)) {
    const lasts = pin.until === null || (until !== null && Date.parse(pin.until) >= Date.parse(until));
    if (lasts) return { kind: 'leave', why: `${spared}, and its pin already keeps it away.` };
    return { kind: 'hold', ref, why: `${spared}, so its pin is only made to last longer.` };
  }
  if (current.good) return { kind: 'hold', ref: current.commit, why: `${spared}, so it is held where it is.` };
  return { kind: 'back', why: `${spared}, but its own commit, ${shortCommit(current.commit)}, is not good either.` };
}

async function standingOf(session: Session): Promise<Standing> {
  const status = await statusOf(session);
  // A folder that was tried has no part in the way back.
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
export function pinPreviousSurvey(term: Term): Survey {
  const heard: Standing[] = [];
  return {
    async ask(session) {
      heard.push(await standingOf(session));
      return ANSWERED;
    },
    jobAfter(answers) {
      const standings = new Map(withRepos(heard).map((standing) => [standing.host, standing]));
      const newest = newestArrivals([...standings.values()]);
      const silent = new Map(answers.filter((answer) => !succeeded(answer)).map((answer) => [answer.host, answer]));
      const doubt = `No answer came from ${someOf([...silent.keys()])}, where there may be a newer commit.`;
      return async (session) => {
        const standing = standings.get(session.name);
        if (!standing) return silent.get(session.name) as HostOutcomeDetail;
        const { current, pin } = standing;
        const step = stepFor(standing, newest, endOf(term));
        if (step.kind === 'leave')
          return { outcome: 'unchanged', run: null, error: null, pin, was: pin, notes: [step.why] };
        if (step.kind === 'hold') return withNotes(await pinJob(step.ref, term)(session), step.why);

        const pinned = await pinWith(['--previous'], term)(session);
        const from = current ? ` from ${shortCommit(current.commit)}` : '';
        const move = `Its next run takes it back${from} to ${shortCommit(pinned.pin?.ref ?? '')}.`;
        return withNotes(pinned, step.why, move, silent.size > 0 ? doubt : undefined);
      };
    },
  };
}
