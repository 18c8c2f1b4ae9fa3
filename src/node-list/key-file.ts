// A private key on disk, as `age-keygen` writes one. papply never replaces it.
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, Failure, reasonOf } from '../system/failure.js';
import { createAtomic, ensureDir, readAtMost } from '../system/files/files.js';
import { assertOnlyOurs } from '../system/files/ownership.js';
import { sweepBeside } from '../system/files/unfinished.js';
import { shellQuote } from '../system/process/shell.js';
import { decodeText } from '../system/text/decode.js';
import { IDENTITY, newIdentity, recipientOf } from './age.js';
import { nodeKeyOf } from './signing.js';

const MAX_BYTES = 65_536;

function unusable(message: string, hint: string): Failure {
  return new Failure('credentials', message, { kind: 'node-list', hint });
}

export function damagedKey(file: string): Failure {
  return unusable(
    `${file} does not contain exactly one complete age key.`,
    'It needs one line that begins with AGE-SECRET-KEY-1. Put the key back. If it is lost, name a new file for it, or move this one away.',
  );
}

/** Undefined if there is no such file. */
export function readIdentity(file: string): string | undefined {
  let bytes: Buffer | undefined;
  try {
    bytes = readAtMost(file, MAX_BYTES);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw unusable(`Cannot read the key ${file}: ${reasonOf(error)}.`, 'Check its owner and its mode.');
  }
  const words =
    decodeText(bytes ?? Buffer.of())
      .replace(/#.*/g, '')
      .match(/\S+/g) ?? [];
  const [identity] = words;
  if (identity && words.length === 1 && IDENTITY.test(identity)) return identity;
  throw damagedKey(file);
}

/** The same for a machine's key. Any other user who could read it, or replace it, would have the machine's secrets. */
export function ownIdentity(file: string): string | undefined {
  const identity = readIdentity(file);
  if (!identity) return undefined;
  assertOnlyOurs(file, 'The key');
  if ((statSync(file).mode & 0o077) === 0) return identity;
  throw unusable(
    `Other users can read the key ${file}.`,
    `If anyone may have read it, replace it. If not, run: chmod 600 ${shellQuote(file)}`,
  );
}

async function makeIdentity(file: string): Promise<string> {
  const identity = await newIdentity();
  const text = `# A private key of papply's. Keep it out of images and repositories.\n# public key: ${await recipientOf(identity)}\n${identity}\n`;
  try {
    ensureDir(dirname(file), 0o755);
    createAtomic(file, text);
  } catch (error) {
    if (!existsSync(file))
      throw unusable(`Cannot make the key ${file}: ${reasonOf(error)}.`, 'Check that its folder is writable.');
  }
  return readIdentity(file) ?? identity;
}

/** The key in `file`, which is made if it is missing. Of two processes that do so at once, both get the first one's. */
export async function ensureIdentity(file: string): Promise<string> {
  const identity = readIdentity(file) ?? (await makeIdentity(file));
  // A killed try may have left a copy, which would outlast the key's deletion from an image.
  sweepBeside(file);
  return identity;
}

/** The public key of a machine or a pool, whose private key is made if it is missing. */
export async function ensureNodeKey(file: string): Promise<string> {
  return nodeKeyOf(await ensureIdentity(file)).catch(() => Promise.reject(damagedKey(file)));
}
