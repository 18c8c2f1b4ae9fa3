// A secret as it stands in Hiera data: ENC[AGE,GROUP.NUMBER,BASE64]. The Base64 is an age file for that key of the group.
import { ignore } from '../system/best-effort.js';
import { AGE_HEADER, decrypt, encrypt } from './age.js';
import type { Group } from './list.js';

export const MAX_SECRET_KB = 256;

/** The files that are searched for such values, and what for. */
export const DATA_FILE = /\.(e?ya?ml|json)$/;
export const VALUE_START = 'ENC[AGE,';

/** Whatever was meant as one, whole or not. puppet/ruby/required/encrypted.rb looks for the same. */
export const ENCRYPTED = /ENC\[AGE,[^\]]*\]?/g;
const WHOLE = /^ENC\[AGE,([\w-]{1,63})\.([1-9]\d{0,5}),([A-Za-z0-9+/]+={0,2})\]$/;

export interface EncryptedValue {
  group: string;
  /** Which of the group's keys it is for, counting from 1. */
  number: number;
  file: Buffer;
}

/** Undefined if it is damaged. An editor may have folded it over several lines. */
export function parseValue(text: string): EncryptedValue | undefined {
  const [, group, number, base64 = ''] = WHOLE.exec(text.replace(/\s/g, '')) ?? [];
  const file = Buffer.from(base64, 'base64');
  const isWhole = file.indexOf(AGE_HEADER) === 0 && base64.length % 4 === 0;
  return group && isWhole ? { group, number: Number(number), file } : undefined;
}

/** It takes the group's newest key, and needs no private one. */
export async function encryptValue(name: string, { publicKeys }: Group, plaintext: string): Promise<string> {
  const file = await encrypt(publicKeys.at(-1) ?? '', plaintext);
  return `ENC[AGE,${name}.${publicKeys.length},${file.toString('base64')}]`;
}

/** `identities` are the group's private keys, oldest first. Undefined if the value is damaged, or is empty. */
export async function decryptValue(
  { number, file }: EncryptedValue,
  identities: readonly string[],
): Promise<string | undefined> {
  return (await decrypt(identities[number - 1] ?? '', file).catch(ignore))?.toString() || undefined;
}

/** Opened, it is a file that `age --identity` takes. */
export function wrapKeys(recipient: string, identities: readonly string[]): Promise<Buffer> {
  return encrypt(recipient, `${identities.join('\n')}\n`);
}

/** A group's private keys, oldest first. The reader's copy has the newest, which opens the older ones. */
export async function unwrapKeys(identity: string, copy: Buffer, older: Buffer): Promise<string[] | undefined> {
  const open = async (key: string, file: Buffer): Promise<string[]> =>
    (await decrypt(key, file)).toString().trim().split('\n');
  const all = async (): Promise<string[]> => {
    const [newest = ''] = await open(identity, copy);
    return [...(older.length > 0 ? await open(newest, older) : []), newest];
  };
  return all().catch(ignore);
}
