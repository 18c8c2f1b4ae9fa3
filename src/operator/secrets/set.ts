import { encryptValue, parseValue } from '../../node-list/value.js';
import type { Io } from '../../system/events.js';
import { usage } from '../../system/failure.js';
import { someOf } from '../../system/text/text.js';
import { checkoutOf, nameOf, readToChange, updateFile } from './data-file.js';
import { valueAt } from './document.js';
import { filesHaving, fileWith } from './find.js';
import { loneValue } from './get.js';
import { defaultFile, unreadWarning } from './hierarchy.js';
import { formatKey, type Path } from './key.js';
import { withValue } from './splice.js';
import { encryptedIn, groupNamed, type NewestList, plaintextOf } from './values.js';

/** `file` is its name from the top of the checkout. */
export interface Secret {
  key: string;
  file: string;
  group: string;
}

interface NewSecret {
  path: Path;
  file?: string;
  group?: string;
  /** Called once all else is known to be right, so that nobody types a password in vain. */
  read(): Promise<Buffer>;
}

export async function setSecret({ path, read, ...given }: NewSecret, newest: NewestList, io: Io): Promise<Secret> {
  const list = await newest();
  const file = given.file ?? (await fileWith(path, io)) ?? defaultFile();
  const key = formatKey(path);
  const document = readToChange(file);
  withValue(document, path, 'trial');
  const old = String(valueAt(document, path) ?? '');
  const parts = encryptedIn(old);
  const [oldGroup, other] = new Set(parts.map((part) => parseValue(part)?.group));
  const name = given.group ?? (other ? undefined : oldGroup);
  if (name === undefined) {
    throw usage(
      `${key} has no group yet in ${document.name}.`,
      `Give --group NAME. The groups are: ${someOf([...list.policy.groups.keys()]) || 'none'}.`,
    );
  }
  groupNamed(list, name);
  const having = await filesHaving(path, checkoutOf(file), io);
  const rivals = having.flatMap((each) => (each.isSecret || each.file === file ? [] : nameOf(each.file)));
  const plaintext = plaintextOf(await read(), `The value of ${key}`);
  const value = await encryptValue(name, groupNamed(await newest(), name), plaintext);
  await updateFile(file, io, (now) => withValue(now, path, value));

  const warnings = [
    old && parts.length === 0 && `${key} had a value before. If that was committed, git's history still has it.`,
    parts.length > 0 && !loneValue(old) && `${key} had text around its encrypted part. That is replaced too.`,
    oldGroup && oldGroup !== name && `${key} was for the group ${oldGroup}, which can still read the old value in git.`,
    rivals.length > 0 &&
      `${key} also has a value in ${someOf(rivals, 5)}. If that level comes first in hiera.yaml, it wins.`,
    unreadWarning(file),
  ];
  for (const warning of warnings) if (warning) io.emit('warning', warning);
  return { key, file: document.name, group: name };
}
