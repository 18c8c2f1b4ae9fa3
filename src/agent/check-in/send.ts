import type { CheckIn } from '../../contract/check-in.js';
import { CHECK_IN_FORMAT } from '../../contract/check-in.js';
import type { Status } from '../../contract/status.js';
import type { Identity } from '../../state/check-in.js';
import type { Paths } from '../../state/paths.js';
import { putInFolder } from '../../store/folder.js';
import type { StoreAccess } from '../../store/store.js';
import { certnamesIn, fileNameOf } from '../../store/store.js';
import { checkInText } from '../../store/text.js';
import { putOnServer } from '../../store/webdav.js';
import { Failure } from '../../system/failure.js';
import { ownVersion } from '../../system/process/self.js';
import { redact } from '../../system/text/text.js';
import { isWebUrl } from '../../system/web/url.js';
import { recentEvents, recentRuns, statusForStore } from './story.js';

export interface SendOptions extends StoreAccess {
  paths: Paths;
  repo?: string;
  interval: number;
}

/** Puts this machine's story into the store, within `seconds`. */
export async function send(
  store: string,
  { status, identity, seconds }: { status: Status; identity: Identity; seconds: number },
  options: SendOptions,
): Promise<void> {
  const { certname, puppetVersion } = identity;
  const { paths, repo, interval } = options;
  const name = fileNameOf(certname);
  if (certnamesIn([name]).length === 0)
    throw new Failure('settings', `The certname "${certname}" cannot name a file.`, { hint: 'Set certname.' });
  const story: CheckIn = {
    format: CHECK_IN_FORMAT,
    certname,
    at: new Date().toISOString(),
    versions: { papply: ownVersion(), puppet: puppetVersion },
    status: { ...statusForStore(status), repo: repo ? redact(repo) : null, interval },
    ...recentRuns(paths),
    ...recentEvents(paths),
  };
  const text = checkInText(story);
  if (isWebUrl(store)) await putOnServer(store, { certname, name, text }, options, seconds);
  else await putInFolder(store, name, text, seconds);
}
