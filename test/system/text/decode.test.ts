import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parseAnswer } from '../../../src/code/classify/answer.js';
import { loadSshFiles } from '../../../src/code/credentials/ssh-files.js';
import { needsInstall } from '../../../src/code/release/puppetfile.js';
import { parseHostList } from '../../../src/operator/fleet/hosts/inventory.js';
import { checkConfigFile } from '../../../src/settings/resolve.js';
import { decodeText } from '../../../src/system/text/decode.js';

const dir = mkdtempSync(join(tmpdir(), 'papply-decode-'));
afterAll(() => rmSync(dir, { recursive: true }));

function saved(bytes, name = 'input') {
  writeFileSync(join(dir, name), bytes);
  return join(dir, name);
}
const utf16 = (text) => Buffer.from(text, 'utf16le');
const latin1 = (text) => Buffer.from(text, 'latin1');

test('text reads the same in every encoding that people save', () => {
  const forms = [Buffer.from('é\rb'), Buffer.from('\ufeffé\r\nb'), utf16('\ufeffé\r\nb'), utf16('\ufeffé\nb').swap16()];
  expect(forms.map(decodeText)).toEqual(Array(4).fill('é\nb'));
});

async function config(bytes) {
  const [problem] = checkConfigFile(saved(bytes));
  if (problem) throw problem;
}
const io = { signal: new AbortController().signal, emit: () => {} };
const sshFile = (setting) => (bytes) => loadSshFiles({ [setting]: [saved(bytes)] }, io);
const KEY = '-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----\n';
const hosts = async (bytes) => parseHostList(bytes, 'input');
const answer = async (bytes) => parseAnswer(bytes, 'input');
async function puppetfile(bytes) {
  saved(bytes, 'Puppetfile');
  return needsInstall(dir, 'auto');
}

describe.each([
  ['a config', config, '# José\nrepo: a:b # José\n', 'fact: {owner: "a #José"}\n'],
  ['an SSH config', sshFile('sshConfig'), '\n# José\nHost a # José\n', 'User José\n'],
  ['known hosts', sshFile('knownHosts'), '# José\na ssh-ed25519 AAAAC3Nz José\n', 'é ssh-ed25519 AAAAC3Nz\n'],
  ['a host list', hosts, '# José\nweb1# José\n', 'José\n'],
  ['an answer', answer, '# José\nclasses: [a] # José\n', 'parameters: {owner: "a #José"}\n'],
  ['a Puppetfile', puppetfile, "=begin José\n=end\nmod 'a'# José\n", "mod 'b', :ref => 'a #José'\n"],
])('%s', (_, read, comments, value) => {
  test('may have Latin-1 in a comment, or be UTF-16', async () => {
    expect(await read(latin1(comments)).then(() => 'read')).toBe('read');
    expect(await read(utf16(`\ufeff${comments}`))).toEqual(await read(Buffer.from(comments)));
  });

  test('is refused with its name, the line and the hint where it is not text', async () => {
    await expect(read(latin1(comments + value))).rejects.toMatchObject({
      message: expect.stringMatching(`(input|Puppetfile), line ${comments.split('\n').length}: this is not UTF-8`),
      hint: expect.stringContaining('iconv'),
    });
    await expect(read(utf16(value))).rejects.toMatchObject({ hint: expect.stringContaining('byte order mark') });
  });
});

test('a replacement character that the classifier really sent is text', async () => {
  expect((await answer(Buffer.from('parameters: {owner: Jos\ufffd}'))).text).toContain('\ufffd');
});

test('a key may have Latin-1 around it, but not in it', async () => {
  const key = sshFile('sshKey');
  expect((await key(latin1(`\nOwner: José\n${KEY}`))).keys).toEqual([{ key: KEY }]);
  expect((await key(utf16(`\ufeff${KEY}`))).keys).toEqual([{ key: KEY }]);
  await expect(key(latin1(`\nOwner: José\n${KEY.replace('MIIE', 'MIé')}`))).rejects.toThrow(
    'line 4: this is not UTF-8',
  );
  await expect(key(utf16(KEY))).rejects.toMatchObject({ hint: expect.stringContaining('byte order mark') });
});

test('JSON has no comments, and an escape may stand for any character', async () => {
  await expect(hosts(latin1('[\n"José"]'))).rejects.toThrow('line 2: this is not UTF-8');
  await expect(answer(latin1('{\n\t"parameters": {"a": "#é"}}'))).rejects.toThrow('line 2: this is not UTF-8');
  expect((await answer(latin1('parameters: {model: "Pi\\0"} # é'))).text).toContain('Pi');
});
