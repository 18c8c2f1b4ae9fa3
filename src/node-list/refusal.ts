// Why a machine does not get a secret. A run and `diff` both ask here.
import { Failure, type FailureKind } from '../system/failure.js';
import { clip, didYouMean } from '../system/text/text.js';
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
  return new Failure('compile', `The secret ${clip(key, 200)} cannot be opened: ${why}`, { hint, kind });
}

export function damagedValue(request: Pick<SecretRequest, 'key'>): Failure {
  const hint = 'Find it with "papply secret list". Take it back from git, or set it again with "papply secret set".';
  return refusal(request, 'its value is damaged, or was made for another node list.', hint);
}

export function notAccepted(request: SecretRequest, fingerprint?: string): Failure {
  const { certname } = request;
  const why = `${certname} is not accepted yet.${fingerprint ? `\nIts key is ${fingerprint}` : ''}`;
  return refusal(request, why, `An admin can run: papply nodes accept ${certname} --from STORE`, 'node-list');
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
    return refusal(request, `it is for the group ${group}, and ${request.certname} is not in that.`, hint);
  }
  if (number <= count) return undefined;
  const hint = 'The list here may be out of date. If the next run says the same, set the secret again.';
  return refusal(
    request,
    `it is for key ${number} of the group ${group}, and the node list has only ${count}.`,
    hint,
    'node-list',
  );
}
