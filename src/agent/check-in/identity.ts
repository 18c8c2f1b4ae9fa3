import { hostname } from 'node:os';
import type { Puppet } from '../../puppet/setup.js';
import { certnameOf } from '../../puppet/setup.js';
import { versionOf } from '../../puppet/version.js';
import type { Identity } from '../../state/check-in.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import { readIfExists } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';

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
