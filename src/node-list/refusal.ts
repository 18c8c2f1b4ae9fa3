// Why a machine does not get a secret. A run, `diff` and `doctor` all ask here.
import { Failure, type FailureKind } from '../system/failure.js';
import { shellQuote } from '../system/process/shell.js';
import { clip, didYouMean, redact } from '../system/text/text.js';
import { damagedKey } from './key-file.js';
import type { Membership } from './membership.js';
import { matchesAny } from './policy.js';
import { fingerprintOf, nodeKeyOf } from './signing.js';
import type { EncryptedValue } from './value.js';

/** A lookup that has met an encrypted value. `key` is Hiera's. */
export interface SecretRequest {
  key: string;
  text: string;
  certname: string;
}

/** With the kind `node-list`, no other commit would do better. */
export function refusal(
  { key }: Pick<SecretRequest, 'key'>,
  why: string,
  hint: string | null,
  kind?: FailureKind,
): Failure {
  return new Failure('compile', `The secret ${clip(key, 200)} cannot be decrypted: ${why}`, { hint, kind });
}

export function damagedValue(request: Pick<SecretRequest, 'key'>): Failure {
  const hint =
    'An admin can find it with "papply secret list". Restore it from git, or set it again with "papply secret set".';
  return refusal(request, 'its value is damaged, or was made for another node list.', hint);
}

export interface NotAccepted {
  why: string;
  hint: string;
}

/** The flag that tells `nodes accept` where to find the key of a machine that has this `check-in` setting. */
export const keySourceFlag = (checkIn: string | undefined): string =>
  checkIn ? `--from ${shellQuote(redact(checkIn))}` : '--hosts FILE';

export function notAcceptedYet(certname: string, fingerprint?: string, from = '--from STORE'): NotAccepted {
  return {
    why: `${certname} is not accepted yet.${fingerprint ? `\nIts key is ${fingerprint}` : ''}`,
    hint: `An admin can run: papply nodes accept ${certname} ${from}`,
  };
}

/** Undefined if the list has this machine under this name. */
export async function whyNotAccepted(
  certname: string,
  { reader, patterns, revoked, certnames }: Membership,
  { identity, keyFile, checkIn }: { identity: string; keyFile: string; checkIn: string | undefined },
): Promise<NotAccepted | undefined> {
  if (patterns ? matchesAny(patterns, certname) : reader === certname) return undefined;
  const newKey = `delete ${keyFile}, run papply, and have the new key accepted`;
  if (patterns) {
    const why = `${certname} has the key of a pool that is for ${patterns.join(' and ')}.`;
    return { why, hint: `Give it a matching certname, or ${newKey}.` };
  }
  if (reader) {
    const hint = `If it is a clone, ${newKey}. If it was renamed, an admin can run:\n  papply nodes rename ${reader} ${certname}`;
    return { why: `${certname} has the key of ${reader}.`, hint };
  }
  if (revoked) return { why: `${certname} has a key that was removed.`, hint: `To join again, ${newKey}.` };
  const fingerprint = fingerprintOf(await nodeKeyOf(identity).catch(() => Promise.reject(damagedKey(keyFile))));
  const from = keySourceFlag(checkIn);
  if (!certnames.includes(certname)) return notAcceptedYet(certname, fingerprint, from);
  return {
    why: `${certname} was accepted with a different key. The one in ${keyFile} is ${fingerprint}`,
    hint: `Put the old key back. Or, if it was reinstalled, an admin can run:\n  papply nodes accept ${certname} --replace ${from}`,
  };
}

/** `keyCounts` has each group of the list, and `own` those of an accepted machine. */
export function groupRefusal(
  request: SecretRequest,
  { group, number }: EncryptedValue,
  keyCounts: ReadonlyMap<string, number>,
  own: readonly string[],
): Failure | undefined {
  const count = keyCounts.get(group);
  if (count === undefined) {
    const hint =
      didYouMean(group, keyCounts.keys()) ?? 'Check that "nodes" names the right branch, or set the secret again.';
    return refusal(request, `it is for the group ${group}, which the node list does not have.`, hint);
  }
  if (!own.includes(group)) {
    const hint = `Keep this machine from looking it up, or set it for another group. To see who is in this one: papply nodes group ${group}`;
    return refusal(request, `it is for the group ${group}, and ${request.certname} is not in that group.`, hint);
  }
  if (number <= count) return undefined;
  const hint =
    'The list here may be out of date. If it was edited or reverted by hand, an admin can run: papply nodes rekey';
  return refusal(
    request,
    `it is for key ${number} of the group ${group}, and the node list has only ${count}.`,
    hint,
    'node-list',
  );
}
