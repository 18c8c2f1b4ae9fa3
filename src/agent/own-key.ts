import type { OwnKey } from '../contract/replies.js';
import { damagedKey, ensureIdentity } from '../node-list/key-file.js';
import { fingerprintOf, nodeKeyOf } from '../node-list/signing.js';
import { certnameOf, loadPuppet } from '../puppet/setup.js';
import type { Io } from '../system/events.js';
import { requireRoot } from '../system/files/ownership.js';
import type { Options } from './options.js';

/** This machine's name and public key. The key is made if it is missing. */
export async function ownKey(
  options: Options<'paths' | 'source' | 'node' | 'puppet' | 'policy'>,
  io: Io,
): Promise<OwnKey> {
  requireRoot(options.policy);
  const { keyFile } = options.source;
  const key = await nodeKeyOf(await ensureIdentity(keyFile)).catch(() => Promise.reject(damagedKey(keyFile)));
  const certname =
    options.node.certname ?? (await certnameOf(await loadPuppet(options.puppet, options.paths, io), io.signal));
  return { certname, key, fingerprint: fingerprintOf(key) };
}
