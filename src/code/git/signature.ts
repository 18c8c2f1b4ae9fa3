import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Paths } from '../../state/paths.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { ensureDir, remove, temporaryName } from '../../system/files/files.js';
import { assertOnlyOurs } from '../../system/files/ownership.js';
import { exec } from '../../system/process/process.js';
import { decodeText } from '../../system/text/decode.js';
import { lastLines, shortCommit } from '../../system/text/text.js';
import { git, gitEnvironment, requireGit, tryGit } from './git.js';

export interface SignatureOptions {
  allowedSigners?: string;
  gpgKeyring?: string;
  paths: Paths;
}

/** A commit or tag, and the repository that holds it. */
export interface SignedObject {
  gitDir: string;
  kind: 'commit' | 'tag';
  name: string;
  /** Where a tag is in the repository. */
  ref?: string;
}

type SignatureCheck =
  | { result: 'good' }
  | { result: 'unsigned' }
  | { result: 'unknown' | 'expired' | 'bad'; detail: string; complaint?: string };

export function signaturesRequired(options: Omit<SignatureOptions, 'paths'>): boolean {
  return Boolean(options.allowedSigners || options.gpgKeyring);
}

/** A keyring of only the listed keys, so that nothing in root's own counts. */
async function withKeyring<T>(options: SignatureOptions, io: Io, work: (home: string) => Promise<T>): Promise<T> {
  const home = ensureDir(temporaryName(options.paths.keyring));
  try {
    if (options.gpgKeyring) {
      const args = ['--homedir', home, '--batch', '--no-autostart', '--import', options.gpgKeyring];
      const { stderr } = await exec('gpg', args, { env: gitEnvironment(), signal: io.signal, timeout: 60 });
      if (!/imported: \d/.test(stderr)) {
        throw new Failure('verify', `No key could be read from ${options.gpgKeyring}: ${lastLines(stderr, 2)}`, {
          hint: 'Install gnupg, and make the file with: gpg --export KEY',
        });
      }
    }
    return await work(home);
  } finally {
    // For each home that it meets, gpg makes a folder under /run/user.
    if (options.gpgKeyring) await exec('gpgconf', ['--homedir', home, '--remove-socketdir'], { timeout: 10 });
    remove(home);
  }
}

async function checkSignature(
  { gitDir, kind, name, ref }: SignedObject,
  home: string,
  options: SignatureOptions,
  io: Io,
): Promise<SignatureCheck> {
  const object = ref ?? name;
  const show = ['--git-dir', gitDir, 'cat-file', kind, object];
  // A lightweight tag is no object, and so is unsigned.
  const text = kind === 'tag' ? (await tryGit(show, { io })).stdout : await git('verify', show, { io });
  const [header = ''] = text.split('\n\n');
  const format = (
    kind === 'tag' ? /^-----BEGIN (SSH|PGP|SIGNED)/m.exec(text) : /^gpgsig\S* -----BEGIN (\w+)/m.exec(header)
  )?.[1];
  if (!format) return { result: 'unsigned' };
  // Anyone who can push could put an old signed tag under a new name.
  if (kind === 'tag' && !header.split('\n').includes(`tag ${name}`))
    return { result: 'bad', detail: 'it was signed under another name' };
  if (!(format === 'SSH' ? options.allowedSigners : format === 'PGP' && options.gpgKeyring)) {
    return { result: 'unknown', detail: `a ${format} signature, a kind for which no keys are listed` };
  }

  const copy = join(home, 'signers');
  writeFileSync(copy, options.allowedSigners ? decodeText(readFileSync(options.allowedSigners)) : '');
  const signers = ['-c', `gpg.ssh.allowedSignersFile=${copy}`];
  const env = { ...gitEnvironment(), GNUPGHOME: home, TMPDIR: home };
  const verify = [...signers, '--git-dir', gitDir, `verify-${kind}`, '--raw', object];
  const { ok, stderr } = await tryGit(verify, { io, env });
  if (ok) return { result: 'good' };
  if (format === 'SSH') await requireGit('SSH signatures', 'verify', io);
  const [, ended, id = ''] = /^\[GNUPG:\] (EXP|REV)KEYSIG (\w+)/m.exec(stderr) ?? [];
  if (ended === 'EXP') return { result: 'expired', detail: id };
  if (ended) return { result: 'bad', detail: `its key ${id} is revoked.` };
  const key = /NO_PUBKEY (\w+)/.exec(stderr)?.[1] ?? /^Good .* (SHA256:\S+)/m.exec(stderr)?.[1];
  const said = stderr.replaceAll(copy, options.allowedSigners ?? '');
  // ssh-keygen passes over a line that it cannot use, such as one with no name before the key.
  const complaint = said.split('\n').find((line) => line.startsWith(`${options.allowedSigners}:`));
  return key ? { result: 'unknown', detail: key, complaint } : { result: 'bad', detail: lastLines(said, 2) };
}

function refusal(what: string, verdict: SignatureCheck, options: SignatureOptions): Failure {
  const lists = [options.allowedSigners, options.gpgKeyring].filter(Boolean).join(' or ');
  const resign = `Sign it with a key listed in ${lists}, and push again.`;
  if (!('detail' in verdict)) return new Failure('verify', `${what} is unsigned.`, { hint: resign });
  if (verdict.result === 'bad')
    return new Failure('verify', `${what} has a bad signature: ${verdict.detail}`, { hint: resign });
  if (verdict.result === 'expired') {
    const hint = `If that key has been extended, export it to ${options.gpgKeyring} again. If not, sign with another.`;
    return new Failure('verify', `${what} is signed by a key that has expired (${verdict.detail}).`, { hint });
  }
  const hint = verdict.complaint
    ? `ssh-keygen says: ${verdict.complaint.trim()}\nEach line has a name and then a key, as in: ann@example.com ssh-ed25519 AAAA…`
    : `If that key is to be trusted, add it to ${lists}.`;
  return new Failure('verify', `${what} is signed by an unknown key (${verdict.detail}).`, { hint });
}

/** Throws unless one of `objects`, a commit and perhaps its tag, has a good signature from a listed key. */
export async function verifySignature(
  objects: readonly SignedObject[],
  options: SignatureOptions,
  io: Io,
): Promise<void> {
  for (const file of [options.allowedSigners, options.gpgKeyring]) {
    if (!file) continue;
    if (!existsSync(file))
      throw new Failure('verify', `There is no file ${file}.`, { hint: 'Check the path of the list of keys.' });
    assertOnlyOurs(file, 'The list of signing keys');
  }
  await withKeyring(options, io, async (home) => {
    let failure: Failure | undefined;
    for (const object of objects) {
      const verdict = await checkSignature(object, home, options, io);
      if (verdict.result === 'good') return;
      const what = object.kind === 'tag' ? `The tag "${object.name}"` : `Commit ${shortCommit(object.name)}`;
      // A signature that was refused says more than one that is missing.
      if (!failure || verdict.result !== 'unsigned') failure = refusal(what, verdict, options);
    }
    throw failure;
  });
}
