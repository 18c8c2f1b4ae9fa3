import type { NodeList } from '../../node-list/list.js';
import { ENCRYPTED } from '../../node-list/value.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { didYouMean } from '../../system/text/text.js';
import { nameOf, readData } from './data-file.js';
import { valueAt } from './document.js';
import { fileWith, findSecrets } from './find.js';
import { formatKey, type Path } from './key.js';
import { encryptedIn, openAll } from './values.js';

/** A value that is encrypted, or has such values in it. With no file given, the checkout is searched. */
export async function findEncrypted(
  path: Path,
  given: string | undefined,
  io: Io,
): Promise<{ file: string; value: unknown }> {
  const file = given ?? (await fileWith(path, io));
  const value = file && valueAt(readData(file), path);
  if (file && encryptedIn(value).length > 0) return { file, value };
  const key = formatKey(path);
  const keys = (await findSecrets(given, io)).map((secret) => secret.key);
  throw new Failure('settings', `${file ? nameOf(file) : 'This checkout'} has no secret ${key}.`, {
    hint:
      didYouMean(key, keys) ?? '"papply secret list" shows the secrets. "papply secret import" converts eyaml values.',
  });
}

/** The same value, with each secret in it opened. `what` names it. */
export async function opened(value: unknown, what: string, list: NodeList, identityFile: string): Promise<unknown> {
  const plaintexts = await openAll(encryptedIn(value), what, list, identityFile);
  const open = (text: string): string => plaintexts.get(text) ?? text;
  return JSON.parse(JSON.stringify(value), (_, each: unknown) =>
    typeof each === 'string' ? (loneValue(each) ?? each).replace(ENCRYPTED, open) : each,
  );
}

/** The encrypted value that is all of a text. As on a machine, space around it does not count. */
export function loneValue(text: unknown): string | undefined {
  const [first] = encryptedIn(text);
  return typeof text === 'string' && text.trim() === first ? first : undefined;
}
