// This machine's key, and the secrets that it opens.
import { existsSync } from 'node:fs';
import { withSource } from '../code/source/with-source.js';
import type { OwnKey } from '../contract/replies.js';
import { ensureNodeKey } from '../node-list/key-file.js';
import { keyring, type OpenSecret } from '../node-list/keyring.js';
import type { Membership } from '../node-list/membership.js';
import { fingerprintOf } from '../node-list/signing.js';
import { certnameOf, loadPuppet } from '../puppet/setup.js';
import { readLedger } from '../state/ledger/store.js';
import type { Io } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { requireRoot } from '../system/files/ownership.js';
import { sweepBeside } from '../system/files/unfinished.js';
import type { Options } from './options.js';

/** This machine's name and public key. The key is made if it is missing. */
export async function ownKey(
  options: Options<'paths' | 'source' | 'node' | 'puppet' | 'policy'>,
  io: Io,
): Promise<OwnKey> {
  requireRoot(options.policy);
  const key = await ensureNodeKey(options.source.keyFile);
  const certname =
    options.node.certname ?? (await certnameOf(await loadPuppet(options.puppet, options.paths, io), io.signal));
  return { certname, key, fingerprint: fingerprintOf(key) };
}

/** Only a run does this by itself. `fetch` is also used in building images, which must have no key. */
export async function makeKeyIfMissing({ source: { nodes, keyFile } }: Options<'source'>, { emit }: Io): Promise<void> {
  if (!nodes) return;
  if (existsSync(keyFile)) return sweepBeside(keyFile);
  await ensureNodeKey(keyFile).then(
    (key) => emit('notice', `Made this machine's key, ${keyFile}.\nIts fingerprint is ${fingerprintOf(key)}`),
    (error: unknown) => emit('warning', messageOf(error)),
  );
}

/** From the last good node list. That is the newest, unless this run could not have that. */
export function lastGoodMembership(options: Options<'paths' | 'source'>, io: Io): Promise<Membership | undefined> {
  return withSource(options, readLedger(options.paths), io, async (source) => source.membership?.('last'));
}

export function ownKeyring(options: Options<'paths' | 'source' | 'checkIn'>, io: Io): OpenSecret {
  return keyring({ ...options.source, checkIn: options.checkIn.checkIn }, () => lastGoodMembership(options, io));
}
