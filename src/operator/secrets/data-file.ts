// Reads and writes the data files of a working copy.
import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { namesKnownToGit, workingCopyOf } from '../../code/git/working-copy.js';
import { DATA_FILE } from '../../node-list/value.js';
import type { Io } from '../../system/events.js';
import { errorCode, Failure, reasonOf, usage } from '../../system/failure.js';
import { statIfExists } from '../../system/files/files.js';
import { withFolderLock } from '../../system/files/folder-lock.js';
import { writeAndSweep } from '../../system/files/unfinished.js';
import { badCharacterIn, decodeText, isCleanUtf8 } from '../../system/text/decode.js';
import { lastLines } from '../../system/text/text.js';
import { type DataDocument, parseData } from './document.js';

/** The top of the checkout that a path is in, or would be in. */
export function checkoutOf(path = '.'): string | undefined {
  const full = resolve(path);
  return statIfExists(full)?.isDirectory() ? workingCopyOf(realpathSync(full))?.top : checkoutOf(dirname(full));
}

/** A file's name from the top of its checkout, as git has it. */
export function nameOf(file: string): string {
  const name = relative(checkoutOf(file) ?? '.', file);
  return name.startsWith('..') ? file : name;
}

/** Those that are tracked or not ignored, in submodules too. */
export async function dataFilesIn(top: string, io: Io): Promise<string[]> {
  const known = await namesKnownToGit({ top, dir: top }, io);
  if ('error' in known) throw new Failure('fetch', `git cannot list the files of ${top}: ${lastLines(known.error)}`);
  const files: string[] = [];
  for (const path of [...new Set(known.names)].sort().map((name) => join(top, name))) {
    if (existsSync(join(path, '.git')) && lstatSync(path).isDirectory()) files.push(...(await dataFilesIn(path, io)));
    else if (DATA_FILE.test(path) && statIfExists(path)?.isFile()) files.push(path);
  }
  return files;
}

export function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw usage(`Cannot read ${nameOf(file)}: ${reasonOf(error)}.`, "Check the file's name and its mode.");
  }
}

export function readData(file: string): DataDocument {
  return parseData(nameOf(file), decodeText(readBytes(file)));
}

/** Hiera takes the mark for an indent, and ends the file at the next key with no error. Before a comment, it is harmless. */
const HARMFUL_MARK = /^\ufeff[^#\r\n]/;

/** With its own line ends. A missing file is empty. One that Hiera cannot read must not pass for having a secret. */
export function readToChange(file: string): DataDocument {
  const bytes = existsSync(file) ? readBytes(file) : Buffer.of();
  const [name, text] = [nameOf(file), bytes.toString()];
  const hint = 'Hiera needs UTF-8 with no byte order mark. Save it so, and try again.';
  const fault = !isCleanUtf8(bytes) && badCharacterIn(text, { name, stage: 'settings' });
  if (fault) throw fault.with({ hint });
  if (HARMFUL_MARK.test(text))
    throw usage(`${name} begins with a byte order mark, so Hiera reads no more of it than its first key.`, hint);
  return parseData(name, text || (file.endsWith('.json') ? '{}\n' : ''));
}

/** Gives a file the text that `change` makes of it, one process at a time. A link is followed, and the mode is kept. */
export async function updateFile(file: string, io: Io, change: (document: DataDocument) => string): Promise<void> {
  try {
    const target = lstatSync(file, { throwIfNoEntry: false }) ? realpathSync(file) : file;
    mkdirSync(dirname(target), { recursive: true });
    await withFolderLock(dirname(target), io.signal, () =>
      writeAndSweep(target, change(readToChange(file)), (statIfExists(target)?.mode ?? 0o644) & 0o7777),
    );
  } catch (error) {
    if (!errorCode(error)) throw error;
    throw new Failure('settings', `Cannot write ${nameOf(file)}: ${reasonOf(error)}.`, { hint: 'It is unchanged.' });
  }
}
