import type { Io } from '../../system/events.js';
import { asFailure, Failure } from '../../system/failure.js';
import { tryRead } from '../../system/files/files.js';
import { assertOnlyOurs } from '../../system/files/ownership.js';
import { allInOrder } from '../../system/settle.js';
import { assertText } from '../../system/text/decode.js';
import { isWebUrl } from '../../system/web/url.js';
import { type Credential, type DownloadOptions, loadCredential } from './load.js';
import { plainDirectives } from './ssh-config.js';

/** Each may have several places, so that an old file and a new one can overlap. */
export interface SshFileOptions extends DownloadOptions {
  sshConfig?: readonly string[];
  sshKey?: readonly string[];
  knownHosts?: readonly string[];
}

interface DeployKey {
  key: string;
  certificate?: string;
}

export interface SshFiles {
  config?: string;
  keys: DeployKey[];
  knownHosts?: string;
}

/** What ssh reads of a line in a config or in known_hosts: up to a comment, or to the end of a public key. */
const SSH_ENTRY = /^(?!#).*?( AAAA\S+|(?=\s#)|$)/s;

function assertEntriesAreText(text: string, name: string): void {
  for (const [index, line] of text.split('\n').entries())
    assertText(SSH_ENTRY.exec(line)?.[0] ?? '', { name, stage: 'credentials', line: index + 1 });
}

function trustedPart({ text, unverified }: Credential, location: string, io: Io): string {
  assertEntriesAreText(text, location);
  if (!unverified) return text;
  const plain = plainDirectives(text);
  if (plain.dropped.length > 0) {
    const message = `Ignored ${plain.dropped.join(', ')} in ${location}, which came over plain HTTP.`;
    const hint = 'To use them, serve it over HTTPS or pin it with #sha256=.';
    io.emit('notice', `${message} ${hint}`, { about: 'ignored-directives', message, hint });
  }
  return plain.text;
}

function hostKeys({ text }: Credential, location: string): string {
  assertEntriesAreText(text, location);
  if (/^[^#\s].* AAAA/m.test(text)) return text;
  const hint = 'Make one with: ssh-keyscan HOST';
  throw new Failure('credentials', `${location} is not a known_hosts file: it holds no host key.`, { hint });
}

const ARMOURED = /-----BEGIN ((?:[A-Z]+ )?PRIVATE KEY)-----\n((?:(?!-----)[\s\S])*?)\n-----END \1-----/;
const CERTIFICATE = /^\S+-cert-v\d+@openssh\.com AAAA\S+/m;

/** An OpenSSH key names its cipher right after the magic string. */
function needsPassphrase(label: string, body: string): boolean {
  if (label === 'OPENSSH PRIVATE KEY') return Buffer.from(body, 'base64').toString('latin1', 19, 23) !== 'none';
  return label === 'ENCRYPTED PRIVATE KEY' || body.includes('ENCRYPTED');
}

/** The private key in `text`, in the exact form that ssh insists on. */
export function usableKey(text: string, location: string): string {
  const [key, label = '', body = ''] = ARMOURED.exec(text.replace(/\n+/g, '\n')) ?? [];
  const line = key ? text.slice(0, text.indexOf('-----BEGIN ')).split('\n').length : 1;
  assertText(key ?? text, { name: location, stage: 'credentials', line });
  if (!key && text.trimStart().startsWith('PuTTY-User-Key-File')) {
    throw new Failure('credentials', `${location} is a PuTTY key, which ssh cannot read.`, {
      hint: 'Convert it: puttygen KEY.ppk -O private-openssh -o KEY',
    });
  }
  if (!key) {
    const isPublic = /^\s*(ssh-|ecdsa-)|PUBLIC KEY/.test(text);
    const found = isPublic ? 'is a public key' : text.includes('PRIVATE KEY') ? 'is cut short' : 'holds no key';
    throw new Failure('credentials', `${location} is not an SSH private key: it ${found}.`, {
      hint: 'Give the whole private key file, in OpenSSH or PEM format.',
    });
  }
  if (needsPassphrase(label, body)) {
    throw new Failure('credentials', `The SSH key ${location} has a passphrase, and papply never prompts.`, {
      hint: "Use a read-only deploy key without one, or remove it: ssh-keygen -p -N '' -f KEY",
    });
  }
  return `${key}\n`;
}

/** ssh looks for a certificate beside a key. A URL has no such place, so there it follows the key in the same file. */
function deployKey({ text }: Credential, location: string): DeployKey {
  const beside = isWebUrl(location) ? undefined : tryRead(`${location}-cert.pub`);
  const [line] = CERTIFICATE.exec(`${text}\n${beside ?? ''}`) ?? [];
  return { key: usableKey(text, location), certificate: line && `${line}\n` };
}

/** What could be loaded, in order. One that could not costs a warning, unless none could. */
async function loadAny<T>(locations: readonly string[], io: Io, load: (location: string) => Promise<T>): Promise<T[]> {
  const results = await Promise.allSettled(locations.map(load));
  io.signal.throwIfAborted();
  const loaded = results.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  const failures = results.flatMap((each) => (each.status === 'rejected' ? asFailure(each.reason, 'credentials') : []));
  // A server that is only down is worth waiting for.
  const fatal = loaded.length === 0 ? (failures.find(({ kind }) => kind === 'outage') ?? failures[0]) : undefined;
  for (const failure of failures) if (failure !== fatal) io.emit('warning', failure.message);
  if (fatal) throw fatal;
  return loaded;
}

/** Every deploy key that can be had, and the first config and known_hosts that can. */
export async function loadSshFiles(options: SshFileOptions, io: Io): Promise<SshFiles> {
  const { sshConfig = [], sshKey = [], knownHosts = [] } = options;
  for (const location of [...sshConfig, ...knownHosts]) {
    if (!isWebUrl(location)) assertOnlyOurs(location, 'The SSH file');
  }
  const load = <T>(
    locations: readonly string[],
    what: string,
    check: (credential: Credential, location: string, io: Io) => T,
  ): Promise<T[]> =>
    loadAny(locations, io, async (each) => check(await loadCredential(each, what, options, io.signal), each, io));

  const [[config], keys, [hosts]] = await allInOrder([
    load(sshConfig, 'the SSH config', trustedPart),
    load(sshKey, 'the SSH key', deployKey),
    load(knownHosts, 'the known_hosts file', hostKeys),
  ]);
  return { config, keys, knownHosts: hosts };
}
