import { endOf, type Term } from '../../../contract/hold.js';
import { shortCommit, someOf } from '../../../system/text/text.js';
import { ANSWERED, type HostOutcomeDetail, succeeded, withNotes } from '../result.js';
import type { Session } from '../session.js';
import type { Survey } from '../visit.js';
import { historyOf, statusOf } from './host-status.js';
import { pinJob, pinWith } from './steer.js';
import { lastAppliedIn, newestArrivals, type Standing, stepFor, withRepos } from './way-back.js';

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
