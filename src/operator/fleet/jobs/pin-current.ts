import type { Term } from '../../../contract/hold.js';
import { MAX_WAIT } from '../../../settings/schema.js';
import { Failure } from '../../../system/failure.js';
import { shortCommit } from '../../../system/text/text.js';
import { withNotes } from '../result.js';
import type { Session } from '../session.js';
import { isFirstRelease } from '../too-old.js';
import type { HostJob } from '../visit.js';
import { type Applied, currentIn } from './from-history.js';
import { historyOf, whenFree } from './host-status.js';
import { pinJob, pinWith } from './steer.js';

/** A host of 1.0.0 has no --current, so it is given the commit that its history shows. */
async function appliedLast(session: Session): Promise<Applied> {
  const current = currentIn(await historyOf(session));
  if (current) return current;
  throw new Failure('release', 'Its history shows no applied commit. Nothing was pinned.', {
    hint: 'Name one with "papply fleet pin REF", or use "papply fleet disable".',
  });
}

/** `fleet pin --current`. A run in progress may yet move the host, so that ends first. */
export function pinCurrentJob(term: Term): HostJob {
  return async (session) => {
    const { status, wait } = await whenFree(session, MAX_WAIT);
    const shown = isFirstRelease(status) ? await appliedLast(session) : undefined;
    const pinned = await (shown ? pinJob(shown.commit, term) : pinWith(['--current', ...wait], term))(session);
    const { good = true } = shown ?? status.current ?? {};
    const commit = shortCommit(pinned.pin?.ref ?? '');
    if (status.current?.tried)
      return withNotes(pinned, `The folder that it is trying is not kept. Its next run applies ${commit}.`);
    return withNotes(pinned, good ? undefined : `The last whole run of ${commit} failed, or it has had none.`);
  };
}
