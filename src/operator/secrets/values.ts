// Encrypts and opens the values of one secret, with errors that name it.
import type { Group, NodeList } from '../../node-list/list.js';
import { decryptValue, ENCRYPTED, type EncryptedValue, MAX_SECRET_KB, parseValue } from '../../node-list/value.js';
import { asFailure, Failure, usage } from '../../system/failure.js';
import { remembering } from '../../system/remembering.js';
import { isCleanUtf8 } from '../../system/text/decode.js';
import { didYouMean, someOf } from '../../system/text/text.js';
import { type Admin, adminOf, groupKeys } from '../nodes/admin.js';

/** Asks the server each time, since a machine can be removed while someone types. */
export type NewestList = () => Promise<NodeList>;

const SET_AGAIN = 'Take it back from git, or give it a new value with "papply secret set".';

/** What is meant as encrypted in a value, at any depth. */
export function encryptedIn(value: unknown): string[] {
  if (typeof value === 'string') return value.match(ENCRYPTED) ?? [];
  return value && typeof value === 'object' ? Object.values(value).flatMap(encryptedIn) : [];
}

/** A group that new values may be given to. */
export function groupNamed({ policy, groups }: NodeList, name: string): Group {
  const group = policy.groups.has(name) ? groups.get(name) : undefined;
  if (group) return group;
  const names = [...policy.groups.keys()].filter((each) => groups.has(each));
  throw usage(
    `The node list has no group "${name}". It has: ${someOf(names) || 'none'}.`,
    didYouMean(name, names) ?? 'To make one, run: papply nodes group NAME PATTERN',
  );
}

/** The text of a new secret. `what` begins a sentence. */
export function plaintextOf(bytes: Buffer, what: string): string {
  if (bytes.length === 0) throw usage(`${what} is empty.`, 'Nothing was changed.');
  if (bytes.length > MAX_SECRET_KB * 1024)
    throw usage(`${what} is over the limit of ${MAX_SECRET_KB} kB.`, 'Split it, or keep only a key to it in Hiera.');
  if (!isCleanUtf8(bytes)) throw usage(`${what} is not UTF-8 text.`, 'Give it as Base64, and decode that in Puppet.');
  return bytes.toString();
}

export type Problem = 'damaged' | 'unknown-group' | 'unknown-key';

/** What can be told with no private key. */
export function problemOf(value: EncryptedValue | undefined, { groups }: NodeList): Problem | undefined {
  if (!value) return 'damaged';
  const keys = groups.get(value.group)?.publicKeys;
  return !keys ? 'unknown-group' : value.number > keys.length ? 'unknown-key' : undefined;
}

function unopened(value: EncryptedValue | undefined, list: NodeList): Failure {
  const other = `Check --repo and --nodes: it may be for another list. Or give it a new value with "papply secret set".`;
  const [message, hint] = {
    damaged: ['Its value is damaged, or was made for another node list.', SET_AGAIN],
    'unknown-group': [`The node list has no group "${value?.group}".`, other],
    'unknown-key': [`It is for key ${value?.number} of the group ${value?.group}, which the node list lacks.`, other],
  }[problemOf(value, list) ?? 'damaged'];
  return new Failure('credentials', message ?? '', { hint });
}

/** Returns a function that gives a value's plaintext, or undefined if it cannot be opened. */
export function opener(list: NodeList, admin: Admin): (text: string) => Promise<string | undefined> {
  const keysOf = remembering((group: string) => groupKeys(list, group, admin));
  return async (text) => {
    const value = parseValue(text);
    if (!value || problemOf(value, list)) return undefined;
    return decryptValue(value, await keysOf(value.group));
  };
}

/** The plaintext of each encrypted text. `what` names the secret. */
export async function openAll(
  texts: readonly string[],
  what: string,
  list: NodeList,
  identityFile: string,
): Promise<Map<string, string>> {
  const opened = new Map<string, string>();
  try {
    const open = opener(list, await adminOf(list, identityFile));
    for (const text of texts) {
      const plaintext = await open(text);
      if (plaintext === undefined) throw unopened(parseValue(text), list);
      opened.set(text, plaintext);
    }
    return opened;
  } catch (error) {
    const failure = asFailure(error, 'credentials');
    throw failure.with({ message: `Cannot decrypt ${what}. ${failure.message}` });
  }
}
