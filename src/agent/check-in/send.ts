import { hostname } from 'node:os';
import { CHECK_IN_FORMAT, type CheckIn, type Installation } from '../../contract/check-in.js';
import type { StatusOnDisk } from '../../contract/status.js';
import { readIdentity } from '../../node-list/key-file.js';
import { certnameOf, type Puppet } from '../../puppet/setup.js';
import { versionOf } from '../../puppet/version.js';
import type { Identity } from '../../state/check-in.js';
import type { Paths } from '../../state/paths.js';
import { writeCheckIn } from '../../store/check-ins.js';
import type { StoreAccess } from '../../store/store.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Failure } from '../../system/failure.js';
import { readIfExists } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { ownVersion } from '../../system/process/self.js';
import { redact } from '../../system/text/text.js';
import { recentEvents, recentRuns, statusForStore } from './content.js';

/** The machine's name and Puppet's version. A machine whose Puppet is broken keeps the name that it had. */
export async function identify(
  given: string | undefined,
  puppet: Puppet | undefined,
  known: Identity | undefined,
): Promise<Identity> {
  const files = ['/etc/hosts', '/etc/resolv.conf'].map((file) => orUndefined(() => readIfExists(file)));
  // DNS can rename a machine with no file changing, so an answer lasts a day at most.
  const key = keyOf(given, puppet?.install.key, puppet?.conf, hostname(), files, new Date().toISOString().slice(0, 10));
  if (known?.key === key) return known;
  const [certname, version] = await Promise.all([
    given ?? (puppet && certnameOf(puppet).catch(ignore)),
    puppet && versionOf(puppet.install),
  ]);
  return {
    key: certname ? key : '',
    certname: certname ?? known?.certname ?? hostname().toLowerCase(),
    puppetVersion: version ?? null,
  };
}

export interface SendOptions extends StoreAccess {
  paths: Paths;
  repo?: string;
  interval: number;
  nodes?: string;
  keyFile: string;
}

interface Upload {
  status: StatusOnDisk;
  identity: Identity;
  installation: Installation | undefined;
  seconds: number;
}

/** Puts this machine's check-in into the store, within `seconds`. */
export async function send(
  store: string,
  { status, identity, installation, seconds }: Upload,
  options: SendOptions,
): Promise<{ copyFailure?: Failure }> {
  const { certname, puppetVersion } = identity;
  const { paths, repo, interval } = options;
  const checkIn: CheckIn = {
    format: CHECK_IN_FORMAT,
    certname,
    at: new Date().toISOString(),
    installation,
    versions: { papply: ownVersion(), puppet: puppetVersion },
    status: { ...statusForStore(status), repo: repo ? redact(repo) : null, interval },
    ...recentRuns(paths),
    ...recentEvents(paths),
  };
  // A machine whose key is damaged still tells of that, unsigned.
  const signer = options.nodes ? orUndefined(() => readIdentity(options.keyFile)) : undefined;
  return writeCheckIn(store, options, checkIn, seconds, signer);
}
