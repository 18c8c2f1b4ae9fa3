// Finds the secrets in a checkout. It needs no private key.
import type { NodeList } from '../../node-list/list.js';
import { parseValue, VALUE_START } from '../../node-list/value.js';
import { ignore, orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { usage } from '../../system/failure.js';
import { decodeText } from '../../system/text/decode.js';
import { someOf } from '../../system/text/text.js';
import { adminOf } from '../nodes/admin.js';
import { checkoutOf, dataFilesIn, nameOf, readBytes } from './data-file.js';
import { type DataDocument, leavesOf, parseData, textOfLeaf, valueAt } from './document.js';
import { formatKey, type Path } from './key.js';
import { encryptedIn, opener, type Problem, problemOf } from './values.js';

/** One value in `secret list --json`. */
export interface FoundSecret {
  key: string;
  file: string;
  group: string | null;
  /** Whether its group has had a new key since, so that a machine or an admin that was shut out can read it. */
  exposed: boolean;
  problem: Problem | null;
}

/** An encrypted text, and where it stands. */
export interface Placed {
  key: string;
  file: string;
  text: string;
}

export function placedIn({ name, root }: DataDocument): Placed[] {
  return leavesOf(root).flatMap((leaf) =>
    encryptedIn(textOfLeaf(leaf)).map((text) => ({ key: formatKey(leaf.path), file: name, text })),
  );
}

export function describeSecret({ key, file, text }: Placed, list: NodeList): FoundSecret {
  const value = parseValue(text);
  const newest = list.groups.get(value?.group ?? '')?.publicKeys.length ?? 0;
  const exposed = value !== undefined && value.number < newest;
  return { key, file, group: value?.group ?? null, exposed, problem: problemOf(value, list) ?? null };
}

function requireCheckout(): string {
  const top = checkoutOf();
  if (top) return top;
  throw usage('This is not a checkout of the control repository.', 'Run this in one, or give --file FILE.');
}

/** Those that have `word` in them. One with no secret need not be valid YAML: it may be a template, or test data. */
function documentsWith(word: string, files: readonly string[]): { file: string; document: DataDocument }[] {
  return files.flatMap((file) => {
    const text = decodeText(readBytes(file));
    if (!text.includes(word)) return [];
    const parse = (): DataDocument => parseData(nameOf(file), text);
    const document = text.includes(VALUE_START) ? parse() : orUndefined(parse);
    return document ? { file, document } : [];
  });
}

/** Those of one file, or else of the whole checkout. */
export async function findSecrets(file: string | undefined, io: Io): Promise<Placed[]> {
  const files = file ? [file] : await dataFilesIn(requireCheckout(), io);
  return documentsWith(VALUE_START, files).flatMap(({ document }) => placedIn(document));
}

/** With an admin's key each value is `opened` too, since only that shows all damage. */
export async function listSecrets(
  { file, identityFile }: { file?: string; identityFile: string },
  list: NodeList,
  io: Io,
): Promise<{ secrets: FoundSecret[]; opened: boolean }> {
  const admin = await adminOf(list, identityFile).catch(ignore);
  const open = admin && opener(list, admin);
  const secrets: FoundSecret[] = [];
  for (const placed of await findSecrets(file, io)) {
    const secret = describeSecret(placed, list);
    if (open && !secret.problem && (await open(placed.text)) === undefined) secret.problem = 'damaged';
    secrets.push(secret);
  }
  return { secrets, opened: open !== undefined };
}

/** The files of a checkout that have a key. */
export async function filesHaving(
  path: Path,
  top: string | undefined,
  io: Io,
): Promise<{ file: string; isSecret: boolean }[]> {
  return documentsWith(String(path[0]), top ? await dataFilesIn(top, io) : []).flatMap(({ file, document }) => {
    const value = valueAt(document, path);
    return value === undefined ? [] : { file, isSecret: encryptedIn(value).length > 0 };
  });
}

/** The one file of the checkout that has the key encrypted, if any has. */
export async function fileWith(path: Path, io: Io): Promise<string | undefined> {
  const files = (await filesHaving(path, requireCheckout(), io)).flatMap(({ file, isSecret }) =>
    isSecret ? file : [],
  );
  if (files.length < 2) return files[0];
  throw usage(`${formatKey(path)} is in several files: ${someOf(files.map(nameOf))}.`, 'Choose one with --file FILE.');
}
