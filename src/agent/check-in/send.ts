import { hostname } from 'node:os';
import { CHECK_IN_FORMAT, type CheckIn, type Installation } from '../../contract/check-in.js';
import { publishedFacts } from '../../contract/node.js';
import type { StatusOnDisk } from '../../contract/status.js';
import { readIdentity } from '../../node-list/key-file.js';
import { certnameOf, type Puppet } from '../../puppet/setup.js';
import { versionOf } from '../../puppet/version.js';
import type { Identity } from '../../state/check-in.js';
import type { Paths } from '../../state/paths.js';
import { writeCheckIn } from '../../store/check-ins.js';
import { writeFacts } from '../../store/facts.js';
import type { StoreAccess } from '../../store/store.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Failure } from '../../system/failure.js';
import { tryRead } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { ownVersion } from '../../system/process/self.js';
import { parseJson } from '../../system/text/json.js';
import { redact } from '../../system/text/text.js';
import { recentEvents, recentRuns, statusForStore } from './content.js';

/** The machine's name and Puppet's version. A machine whose Puppet is broken keeps the name that it had. */
export async function identify(
  given: string | undefined,
  puppet: Puppet | undefined,
  known: Identity | undefined,
): Promise<Identity> {
  const files = ['/etc/hosts', '/etc/resolv.conf'].map((file) => tryRead(file));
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

const signerFor = ({ nodes, keyFile }: SendOptions): string | undefined =>
  nodes ? orUndefined(() => readIdentity(keyFile)) : undefined;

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
  return writeCheckIn(store, options, checkIn, seconds, signerFor(options));
}

/** Puts the last run's facts beside the check-in, unless they were `sent` already. Returns what stands for them. */
export async function sendFacts(
  store: string,
  { certname, sent, seconds }: { certname: string; sent?: string; seconds: number },
  options: SendOptions,
): Promise<string | undefined> {
  const [identity, text] = [signerFor(options), tryRead(options.paths.facts)];
  if (!identity || !text) return undefined;
  const hash = keyOf(store, identity, text);
  if (hash !== sent && parseJson(text, publishedFacts)?.certname === certname)
    await writeFacts(store, options, { certname, text, identity }, seconds);
  return hash;
}
