import type { CheckIn } from '../../contract/check-in.js';
import { CHECK_IN_FORMAT } from '../../contract/check-in.js';
import type { StatusOnDisk } from '../../contract/status.js';
import type { Identity } from '../../state/check-in.js';
import type { Paths } from '../../state/paths.js';
import { writeCheckIn } from '../../store/check-ins.js';
import type { StoreAccess } from '../../store/store.js';
import { ownVersion } from '../../system/process/self.js';
import { redact } from '../../system/text/text.js';
import { recentEvents, recentRuns, statusForStore } from './story.js';

export interface SendOptions extends StoreAccess {
  paths: Paths;
  repo?: string;
  interval: number;
}

/** Puts this machine's story into the store, within `seconds`. */
export async function send(
  store: string,
  { status, identity, seconds }: { status: StatusOnDisk; identity: Identity; seconds: number },
  options: SendOptions,
): Promise<void> {
  const { certname, puppetVersion } = identity;
  const { paths, repo, interval } = options;
  const story: CheckIn = {
    format: CHECK_IN_FORMAT,
    certname,
    at: new Date().toISOString(),
    versions: { papply: ownVersion(), puppet: puppetVersion },
    status: { ...statusForStore(status), repo: repo ? redact(repo) : null, interval },
    ...recentRuns(paths),
    ...recentEvents(paths),
  };
  await writeCheckIn(store, options, story, seconds);
}
