import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encryptValue, parseValue } from '../../node-list/value.js';
import { withScratch } from '../../state/scratch.js';
import type { Io } from '../../system/events.js';
import { Failure, usage } from '../../system/failure.js';
import { execOnTerminal } from '../../system/process/process.js';
import { nameOf, updateFile } from './data-file.js';
import { valueAt } from './document.js';
import { findEncrypted, loneValue, opened } from './get.js';
import { formatKey, type Path } from './key.js';
import type { Secret } from './set.js';
import { withValue } from './splice.js';
import { groupNamed, type NewestList, plaintextOf } from './values.js';

function unchanged(why: string, hint: string): Failure {
  return new Failure('settings', `${why}, so nothing was changed.`, { hint });
}

/** The folder also takes the editor's swap and backup files. */
function edited(text: string, io: Io): Promise<Buffer> {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  const edit = async (dir: string): Promise<Buffer> => {
    const file = join(dir, 'secret');
    writeFileSync(file, text, { mode: 0o600 });
    io.emit('done', 'Decrypted the secret');
    // As in git, the variable may hold arguments.
    if (!(await execOnTerminal('sh', ['-c', `${editor} "$@"`, editor, file], io.signal)))
      throw unchanged(`The editor "${editor}" failed`, 'VISUAL or EDITOR names the editor.');
    const bytes = readFileSync(file);
    // Editors end the last line, whether it had an end or not.
    const [added = ''] = (!text.endsWith('\n') && /\r?\n$/.exec(bytes.toString())) || [];
    return bytes.subarray(0, bytes.length - added.length);
  };
  return withScratch(io.emit, edit, { inMemory: true });
}

/** A value that is left as it was keeps its ciphertext, and so stays exposed if it was. */
export async function editSecret(
  { path, identityFile, ...given }: { path: Path; file?: string; identityFile: string },
  newest: NewestList,
  io: Io,
): Promise<Secret & { changed: boolean }> {
  const { file, value } = await findEncrypted(path, given.file, io);
  const key = formatKey(path);
  const what = `${key} in ${nameOf(file)}`;
  const old = loneValue(value);
  if (!old)
    throw usage(
      `${what} is more than one encrypted value.`,
      'Name one that "papply secret list" shows, or set it again.',
    );
  const list = await newest();
  const before = String(await opened(old, what, list, identityFile));
  const name = parseValue(old)?.group ?? '';
  groupNamed(list, name);
  const after = plaintextOf(await edited(before, io), `The value of ${key}`);
  const result = { key, file: nameOf(file), group: name, changed: after !== before };
  if (!result.changed) return result;
  const encrypted = await encryptValue(name, groupNamed(await newest(), name), after);
  await updateFile(file, io, (now) => {
    if (valueAt(now, path) === value) return withValue(now, path, encrypted);
    throw unchanged(`Something else changed ${what} meanwhile`, 'Edit it again.');
  });
  return result;
}
