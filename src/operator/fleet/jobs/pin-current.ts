import type { Term } from '../../../contract/hold.js';
import { MAX_WAIT } from '../../../settings/schema.js';
import { shortCommit } from '../../../system/text/text.js';
import { withNotes } from '../result.js';
import type { HostJob } from '../visit.js';
import { whenFree } from './host-status.js';
import { pinWith } from './steer.js';

/** `fleet pin --current`. A run in progress may yet move the host, so that ends first. */
export function pinCurrentJob(term: Term): HostJob {
  return async (session) => {
    const { status, wait } = await whenFree(session, MAX_WAIT);
    const pinned = await pinWith(['--current', ...wait], term)(session);
    const { good = true } = status.current ?? {};
    const commit = shortCommit(pinned.pin?.ref ?? '');
    if (status.current?.tried)
      return withNotes(pinned, `The folder that it is trying is not kept. Its next run applies ${commit}.`);
    return withNotes(pinned, good ? undefined : `The last whole run of ${commit} failed, or it has had none.`);
  };
}
