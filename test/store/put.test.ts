import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folderStore } from '../../src/store/folder.js';
import { webdavStore } from '../../src/store/webdav.js';
import { serving } from '../support/check-ins.js';
import { scratchDir } from '../support/scratch.js';

test('a login page has not taken a check-in, though a server may greet a new file with a page', async () => {
  const answeredWith = async (status) => {
    const store = await serving((_, response) => response.writeHead(status).end('<!DOCTYPE HTML><p>Hello'));
    return (await webdavStore(store, {}, new AbortController().signal)).put('web1.json', '{}', 9);
  };

  await expect(answeredWith(200)).rejects.toThrow('answered with a web page');
  await expect(answeredWith(201)).resolves.toBeUndefined();
});

test.each([
  ['Digest realm="Basic, x", nonce="a=", qop="auth"', 'It takes only a Digest login'],
  ['Negotiate, NTLM', 'It takes only a Negotiate or NTLM login'],
  ['Digest realm="a", Basic realm="a"', 'Check the login'],
])('a store that asks for %s gets the true cause', async (challenge, hint) => {
  const store = await serving((_, response) => response.writeHead(401, { 'www-authenticate': challenge }).end());
  const put = (await webdavStore(store, {}, new AbortController().signal)).put('web1.json', '{}', 9);
  await expect(put).rejects.toMatchObject({ hint: expect.stringContaining(hint) });
});

test('a write to a folder that fails leaves nothing in it', async () => {
  const store = scratchDir();
  mkdirSync(join(store, 'web1.json'));

  await expect(folderStore(store).put('web1.json', '{}', 9)).rejects.toThrow(
    `Could not write to ${store}: cannot overwrite`,
  );
  expect(readdirSync(store)).toEqual(['web1.json']);
});

test('a check-in that is cut short, as by a kill, leaves the last one in the folder', async () => {
  const [store, bin] = [scratchDir(), scratchDir()];
  await folderStore(store).put('web1.json', '"café"', 9);
  writeFileSync(join(bin, 'dd'), '#!/bin/sh\nhead -c 2 | /bin/dd "$@"', { mode: 0o755 });
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());

  await expect(folderStore(store).put('web1.json', '"newer"', 9)).rejects.toThrow('Could not write');
  expect(readdirSync(store)).toEqual(['web1.json']);
  expect(readFileSync(join(store, 'web1.json'), 'utf8')).toBe('"café"');
});
