import { endOf, type Term } from '../../contract/hold.js';
import { shortCommit, someOf } from '../../system/text.js';
import type { HostResult } from '../result.js';
import { succeeded, withNotes } from '../result.js';
import type { Survey } from '../visit.js';
import { configIfValid } from './host-config.js';
import { historyOf, statusOf } from './host-status.js';
import { pinJob } from './steer.js';
import { currentIn, newestArrivals, type Standing, stepFor } from './way-back.js';

/** `fleet pin --previous`. Only all the hosts together can tell which of them have the commit to go back from. */
export function pinPreviousSurvey(term: Term): Survey {
  const standings = new Map<string, Standing>();
  return {
    async ask(session) {
      const { current, pin } = await statusOf(session);
      // A folder that was tried has no part in the way back.
      const runs = (await historyOf(session)).filter(({ dir }) => !dir);
      const witness = { config: await configIfValid(session), runs };
      const { branch, commit, good = false, dir } = current ?? {};
      const stands = branch && commit && !dir ? { branch, commit, good } : currentIn(witness);
      standings.set(session.name, { ...witness, pin, current: stands });
      return { outcome: 'unchanged', run: null, error: null };
    },
    jobAfter(answers) {
      const newest = newestArrivals([...standings.values()]);
      const silent = answers.filter((answer) => !succeeded(answer));
      const doubt = `No answer came from ${someOf(silent.map(({ host }) => host))}, where there may be a newer commit.`;
      return async (session) => {
        const standing = standings.get(session.name);
        if (!standing) return silent.find(({ host }) => host === session.name) as HostResult;
        const { current, pin } = standing;
        const step = stepFor(standing, newest, endOf(term));
        if (step.kind === 'leave')
          return withNotes({ outcome: 'unchanged', run: null, error: null, pin, was: pin }, step.why);
        if (step.kind === 'hold') return withNotes(await pinJob(step.ref, term)(session), step.why);

        const pinned = await pinJob(undefined, term)(session);
        const from = current ? ` from ${shortCommit(current.commit)}` : '';
        const move = `Its next run takes it back${from} to ${shortCommit(pinned.pin?.ref ?? '')}.`;
        return withNotes(pinned, step.why, move, silent.length > 0 ? doubt : undefined);
      };
    },
  };
}
