// An admin has a copy of every group's private keys.
import { recipientOf } from '../../node-list/age.js';
import { damagedList } from '../../node-list/branch.js';
import { damagedKey, readIdentity } from '../../node-list/key-file.js';
import { adminReader, keyFilesOf, type NodeList, PATHS } from '../../node-list/list.js';
import { unwrapKeys } from '../../node-list/value.js';
import { ignore } from '../../system/best-effort.js';
import { Failure } from '../../system/failure.js';
import { someOf } from '../../system/text/text.js';

export interface Admin {
  name: string;
  identity: string;
}

/** The admin whose key is in `file`. */
export async function adminOf({ policy }: Pick<NodeList, 'policy'>, file: string): Promise<Admin> {
  const admins = `The admins are: ${someOf([...policy.admins.keys()])}.`;
  const identity = readIdentity(file);
  if (!identity) {
    throw new Failure('credentials', `This needs an admin's key, and there is no file ${file}. ${admins}`, {
      hint: 'If your key is elsewhere, give --identity FILE. To become an admin, run: papply nodes admin',
    });
  }
  const recipient = await recipientOf(identity).catch(() => Promise.reject(damagedKey(file)));
  const [name] = [...policy.admins].find(([, key]) => key === recipient) ?? [];
  if (name) return { name, identity };
  throw new Failure('credentials', `The key in ${file} is not an admin's. ${admins}`, {
    hint: `Ask one of them to run:\n  papply nodes admin YOUR-NAME ${recipient}`,
  });
}

/** A group's private keys, oldest first. */
export async function groupKeys(list: NodeList, group: string, { name, identity }: Admin): Promise<string[]> {
  const identities = await unwrapKeys(identity, ...(await keyFilesOf(list, group, adminReader(name))));
  if (!identities) throw damagedList(list, `your key does not decrypt the keys in groups/${group}`);
  const { publicKeys = [] } = list.groups.get(group) ?? {};
  const newest = await recipientOf(identities.at(-1) ?? '').catch(ignore);
  if (identities.length === publicKeys.length && newest === publicKeys.at(-1)) return identities;
  throw damagedList(list, `${PATHS.publicKeys(group)} does not go with the group's private keys`);
}
