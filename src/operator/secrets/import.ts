// Turns eyaml's values into papply's, so that each lookup gives exactly what it gave.
import { createPrivateKey } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { ParsedNode } from 'yaml';
import { encryptValue } from '../../node-list/value.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { Failure, usage } from '../../system/failure.js';
import { exec } from '../../system/process/process.js';
import { nameOf, readBytes, readToChange, updateFile } from './data-file.js';
import { leavesOf, parseData, textOfLeaf } from './document.js';
import { formatKey } from './key.js';
import type { Secret } from './set.js';
import { replacingLeaf, type Splice, spliced } from './splice.js';
import { groupNamed, type NewestList, plaintextOf } from './values.js';

const MEANT_FOR_EYAML = /ENC\[(?!AGE,)/;
const PKCS7_VALUE = /ENC\[(?:PKCS7,)?([A-Za-z0-9+/=\s]+)\]/;
const BY_HAND = 'Give it its value with "papply secret set --file", and import the rest after that.';

function cannotImport(what: string, why: string, hint: string): Failure {
  return new Failure('credentials', `Cannot import ${what}: ${why}. The file is unchanged.`, { hint });
}

async function decrypt(base64: string, what: string, keyFile: string, { signal }: Io): Promise<Buffer> {
  const args = ['smime', '-decrypt', '-binary', '-inform', 'DER', '-inkey', keyFile];
  const { ok, code, bytes } = await exec('openssl', args, { input: Buffer.from(base64, 'base64'), signal });
  if (ok) return bytes;
  if (code === 127) throw cannotImport(what, 'that needs the openssl command', 'Install it.');
  const hint = 'Give the private key that it was encrypted for. If this is that key, the value is damaged.';
  throw cannotImport(what, `${nameOf(keyFile)} does not decrypt it`, hint);
}

/** What eyaml makes of a text: it opens each value in it, and drops one last line end. */
async function lookedUp(text: string, what: string, keyFile: string, io: Io): Promise<string> {
  const parts: Buffer[] = [];
  for (const [index, part] of text.split(PKCS7_VALUE).entries()) {
    if (index % 2 === 0 && part.includes('ENC['))
      throw cannotImport(what, "it is damaged, or is not eyaml's PKCS7", BY_HAND);
    parts.push(index % 2 === 0 ? Buffer.from(part) : await decrypt(part, what, keyFile, io));
  }
  const whole = Buffer.concat(parts);
  const [lineEnd = ''] = /(\r\n?|\n)$/.exec(whole.toString('latin1')) ?? [];
  const plaintext = plaintextOf(whole.subarray(0, whole.length - lineEnd.length), `The value of ${what}`);
  if (!/%\{[^}]*\}/.test(plaintext)) return plaintext;
  const hint = `${BY_HAND} To build a text around a secret, use %{lookup('KEY')} in a plain value.`;
  throw cannotImport(what, 'eyaml expands the %{…} in it, and papply leaves a secret as it is', hint);
}

/** All of a file's values are converted, or none. */
export async function importEyaml(
  { file, group, keyFile }: { file: string; group: string; keyFile: string },
  newest: NewestList,
  io: Io,
): Promise<Secret[]> {
  const keys = groupNamed(await newest(), group);
  const pem = readBytes(keyFile);
  if (!orUndefined(() => createPrivateKey(pem)))
    throw usage(`${nameOf(keyFile)} is not a private key.`, "Give eyaml's private_key.pkcs7.pem, with no passphrase.");
  // A missing file would count as empty.
  readBytes(file);
  const { name, text, root } = readToChange(file);
  const leaves = leavesOf(root).filter((leaf) => MEANT_FOR_EYAML.test(textOfLeaf(leaf)));
  const splices: Splice[] = [];
  for (const leaf of leaves) {
    const plaintext = await lookedUp(textOfLeaf(leaf), `${formatKey(leaf.path)} in ${name}`, keyFile, io);
    splices.push(...replacingLeaf(text, leaf, await encryptValue(group, keys, plaintext)));
  }
  if (leaves.length === 0) return [];
  const converted = spliced(text, splices);
  const shapeOf = (root: ParsedNode | null | undefined): unknown[] =>
    leavesOf(root ?? null).map((leaf) => [leaf.path, textOfLeaf(leaf).includes('ENC[') || textOfLeaf(leaf)]);
  if (!isDeepStrictEqual(shapeOf(orUndefined(() => parseData(name, converted))?.root), shapeOf(root)))
    throw cannotImport(name, 'its YAML has a form that papply cannot safely change', 'Write each value on one line.');
  await updateFile(file, io, (now) => {
    if (now.text === text) return converted;
    throw new Failure('settings', `Something else changed ${name} meanwhile.`, { hint: 'Import it again.' });
  });
  return leaves.map(({ path }) => ({ key: formatKey(path), file: name, group }));
}
