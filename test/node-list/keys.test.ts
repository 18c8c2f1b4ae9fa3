import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newIdentity } from '../../src/node-list/age.js';
import { ensureIdentity, readIdentity } from '../../src/node-list/key-file.js';
import { nodeKeyOf, signerOf, signJson } from '../../src/node-list/signing.js';
import { scratchDir } from '../support/scratch.js';

test('no change to any byte of a signed document keeps its signer', async () => {
  const identity = await newIdentity();
  const signed = Buffer.from(await signJson('{"certname":"é"}\n', identity));
  const key = await nodeKeyOf(identity);
  expect([await signerOf(signed), JSON.parse(signed)]).toMatchObject([key, { key, certname: 'é' }]);
  for (let at = 0; at < signed.length; at++) {
    const changed = Buffer.from(signed);
    // The lowest bits of Base64's last character mean nothing.
    changed[at] ^= 0x20;
    expect(await signerOf(changed), `byte ${at}`).not.toBe(key);
  }
  const other = await nodeKeyOf(await newIdentity());
  expect(await signerOf(Buffer.from(String(signed).replace(key, other)))).toBeUndefined();
});

test('documents that are checked at the same time are each judged by their own bytes', async () => {
  const identity = await newIdentity();
  const good = await signJson(JSON.stringify({ text: 'a'.repeat(50_000) }), identity);
  const documents = Array.from({ length: 200 }, (_, index) => (index % 2 ? good : good.replace('a"}', 'b"}')));
  const signers = await Promise.all(documents.map((each) => signerOf(Buffer.from(each))));
  expect(signers.map(Boolean)).toEqual(documents.map((each) => each === good));
});

// Every accepted machine would be shut out if this changed.
test('an identity always gives the same public key', async () => {
  expect(await nodeKeyOf('AGE-SECRET-KEY-126PAL8H3J02QKGC9XQ0DFN04Z5K3R8Q3JA0CLM0D05QMAG92FTPQWVGHWY')).toBe(
    'age1q3metpu9dtnh26yff3jnvymrklw5fz5agyr0yqkvgpgugsf4r3vq2dmy06.Uh5pxOg73pTvbhr571ugA8UAthBMSkaoHYbJOe5J-1s',
  );
});

test('a key that is made twice at once is one key', async () => {
  const dir = scratchDir();
  const made = await Promise.all([1, 2, 3].map(() => ensureIdentity(join(dir, 'key'))));
  expect(new Set([...made, readIdentity(join(dir, 'key'))]).size).toBe(1);
  expect(readdirSync(dir)).toEqual(['key']);
});

test('the copies that killed tries left beside a key are removed, whether the key was made or not', async () => {
  const dir = scratchDir();
  for (const _ of ['missing', 'there']) {
    for (const name of ['key.99999999.tmp', 'other.99999999.tmp']) writeFileSync(join(dir, name), 'AGE-SECRET-KEY-1');
    await ensureIdentity(join(dir, 'key'));
    expect(readdirSync(dir)).toEqual(['key', 'other.99999999.tmp']);
  }
});
