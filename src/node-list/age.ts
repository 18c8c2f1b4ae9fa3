// All encryption is age's.
import { remembering } from '../system/remembering.js';

/** Loaded on first use, since most runs have no need of it. */
const library = (): Promise<typeof import('age-encryption')> => import('age-encryption');

/** Only the kind that every release of the `age` command takes. */
export const RECIPIENT = /^age1[02-9ac-hj-np-z]{58}$/;
export const IDENTITY = /^AGE-SECRET-KEY-1[02-9AC-HJ-NP-Z]{58}$/;

/** How every age file begins. */
export const AGE_HEADER = 'age-encryption.org/v1\n';

export async function newIdentity(): Promise<string> {
  return (await library()).generateX25519Identity();
}

/** The public half of an identity. */
export async function recipientOf(identity: string): Promise<string> {
  return (await library()).identityToRecipient(identity);
}

export async function encrypt(recipient: string, text: string): Promise<Buffer> {
  const encrypter = new (await library()).Encrypter();
  encrypter.addRecipient(recipient);
  return Buffer.from(await encrypter.encrypt(text));
}

/** Setting one up is a third of the cost of a short value. */
const decrypterOf = remembering(async (identity: string) => {
  const decrypter = new (await library()).Decrypter();
  decrypter.addIdentity(identity);
  return decrypter;
});

/** It throws if the file is damaged, or is for another key. */
export async function decrypt(identity: string, file: Uint8Array): Promise<Buffer> {
  const decrypter = await decrypterOf(identity);
  return Buffer.from(await decrypter.decrypt(file));
}
