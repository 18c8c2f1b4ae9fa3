// Opens secrets on a machine, with its own key and its copies of its groups' keys.
import { asFailure, type Failure } from '../system/failure.js';
import { ownIdentity } from './key-file.js';
import type { Membership } from './membership.js';
import { damagedValue, groupRefusal, refusal, type SecretRequest, whyNotAccepted } from './refusal.js';
import { decryptValue, parseValue, unwrapKeys } from './value.js';

/** Gives the plaintext, or throws a Failure that names the secret. */
export type OpenSecret = (request: SecretRequest) => Promise<string>;

export interface KeyringOptions {
  nodes?: string;
  keyFile: string;
  /** For the hint that says how to accept this machine. */
  checkIn: string | undefined;
}

/** Nothing is read until the first request. `load` gives what the machine has of the list. */
export function keyring(
  { nodes, keyFile, checkIn }: KeyringOptions,
  load: () => Promise<Membership | undefined>,
): OpenSecret {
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
    const outsider = await whyNotAccepted(request.certname, own, { identity, keyFile, checkIn });
    if (outsider) throw refuse(outsider.why, outsider.hint);
    const refused = groupRefusal(
      request,
      value,
      new Map(own.keyCounts),
      own.copies.map(([group]) => group),
    );
    if (refused) throw refused;

    const { group } = value;
    if (!groupKeys.has(group)) {
      const [, copy = '', older = ''] = own.copies.find(([name]) => name === group) ?? [];
      groupKeys.set(group, await unwrapKeys(identity, Buffer.from(copy, 'base64'), Buffer.from(older, 'base64')));
    }
    const identities = groupKeys.get(group) ?? [];
    if (identities.length < value.number)
      throw refuse(`the node list on ${nodes} is damaged in groups/${group}.`, 'An admin can run: papply nodes rekey');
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
