import type { RunOptions } from '../../agent/options.js';
import { ownKey } from '../../agent/own-key.js';
import { storedMembership } from '../../code/source/with-source.js';
import type { OwnKey } from '../../contract/replies.js';
import { readIdentity } from '../../node-list/key-file.js';
import { keySourceFlag, notAcceptedYet, whyNotAccepted } from '../../node-list/refusal.js';
import type { Io } from '../../system/events.js';

export type AnnouncedKey = OwnKey & { accepted: boolean };

/** Prints what an admin needs to accept this machine. Null if it has no list, or its run made no key. */
export async function announceKey(options: RunOptions, io: Io): Promise<AnnouncedKey | null> {
  const { nodes, keyFile } = options.source;
  const identity = nodes && readIdentity(keyFile);
  if (!identity) return null;
  const own = await ownKey(options, io);
  const { certname, fingerprint } = own;
  const { checkIn } = options.checkIn;
  const membership = storedMembership(options);
  const outsider = membership
    ? await whyNotAccepted(certname, membership, { identity, keyFile, checkIn })
    : notAcceptedYet(certname, fingerprint, keySourceFlag(checkIn));
  const accepted = `${certname} is accepted.\nIts key is ${fingerprint}`;
  io.emit('notice', outsider ? `${outsider.why}\n${outsider.hint}` : accepted);
  return { ...own, accepted: !outsider };
}
