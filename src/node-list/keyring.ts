// Opens secrets on a machine, with its own key and its copies of its groups' keys.
import { asFailure, type Failure } from '../system/failure.js';
import { damagedKey, ownIdentity } from './key-file.js';
import { PATHS } from './list.js';
import type { Membership } from './membership.js';
import { matchesAny } from './policy.js';
import { damagedValue, groupRefusal, notAccepted, refusal, type SecretRequest } from './refusal.js';
import { fingerprintOf, nodeKeyOf } from './signing.js';
import { decryptValue, parseValue, unwrapKeys } from './value.js';

/** Gives the plaintext, or throws a Failure that names the secret. */
export type OpenSecret = (request: SecretRequest) => Promise<string>;

export interface KeyringOptions {
  nodes?: string;
  keyFile: string;
}

async function whyNotAccepted(
  request: SecretRequest,
  own: Membership,
  identity: string,
  keyFile: string,
): Promise<Failure | undefined> {
  const { certname } = request;
  const { reader, patterns } = own;
  if (patterns ? matchesAny(patterns, certname) : reader === certname) return undefined;
  const refuse = (why: string, hint: string): Failure => refusal(request, why, hint, 'node-list');
  const newKey = `delete ${keyFile}, run papply, and have the new key accepted`;
  if (patterns)
    return refuse(
      `${certname} has the key of a pool that is for ${patterns.join(' and ')}.`,
      `Give it such a certname, or ${newKey}.`,
    );
  if (reader)
    return refuse(
      `${certname} has the key of ${reader}.`,
      `If it is a clone, ${newKey}. If it was renamed, an admin can run:\n  papply nodes rename ${reader} ${certname}`,
    );
  if (own.revoked) return refuse("this machine's key was removed from the node list.", `To join again, ${newKey}.`);
  const fingerprint = fingerprintOf(await nodeKeyOf(identity).catch(() => Promise.reject(damagedKey(keyFile))));
  if (!own.certnames.includes(certname)) return notAccepted(request, fingerprint);
  return refuse(
    `${certname} is accepted with another key than ${keyFile}, which is ${fingerprint}`,
    `Put the old key back. Or, if it was reinstalled, an admin can run:\n  papply nodes accept ${certname} --replace --from STORE`,
  );
}

/** Nothing is read until the first request. `load` gives what the machine has of the list. */
export function keyring({ nodes, keyFile }: KeyringOptions, load: () => Promise<Membership | undefined>): OpenSecret {
  let loading: Promise<Membership | undefined> | undefined;
  const groupKeys = new Map<string, string[] | undefined>();

  const open: OpenSecret = async (request) => {
    const refuse = (why: string, hint: string): Failure => refusal(request, why, hint, 'node-list');
    const value = parseValue(request.text);
    if (!value) throw damagedValue(request);
    if (!nodes) throw refuse('this machine uses no node list.', 'Put "nodes: papply-nodes" in its config file.');
    const identity = ownIdentity(keyFile);
    if (!identity)
      throw refuse(`this machine has no key at ${keyFile}.`, 'Make one with "papply nodes key", and have it accepted.');
    loading ??= load();
    const own = await loading;
    if (!own) throw refuse('this machine has not fetched its node list yet.', 'Run "papply fetch".');
    const copies = new Map(own.copies);
    const refused =
      (await whyNotAccepted(request, own, identity, keyFile)) ??
      groupRefusal(request, value, new Map(own.keyCounts), [...copies.keys()]);
    if (refused) throw refused;

    const { group } = value;
    if (!groupKeys.has(group))
      groupKeys.set(group, await unwrapKeys(identity, Buffer.from(copies.get(group) ?? '', 'base64')));
    const identities = groupKeys.get(group) ?? [];
    if (identities.length < value.number) {
      const path = PATHS.privateKeys(group, own.reader ?? '');
      throw refuse(
        `the node list on ${nodes} is damaged at ${path}.`,
        'Take that file back from an earlier commit of the list.',
      );
    }
    const plaintext = await decryptValue(value, identities);
    if (plaintext === undefined) throw damagedValue(request);
    return plaintext;
  };

  return (request) =>
    open(request).catch((error: unknown) => {
      const { stage, message, hint } = asFailure(error, 'fetch');
      throw stage === 'compile' ? error : refusal(request, message, hint, 'node-list');
    });
}
