import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../system/environment.js';
import type { Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { listDir } from '../system/files.js';
import { assertOnlyOurs } from '../system/ownership.js';
import { exec } from '../system/process.js';
import { shellJoin } from '../system/shell.js';
import { isWebUrl } from '../system/url.js';
import { ownHostKeyPolicy, sshHostOf, userKnownHosts } from './host-keys.js';
import { usableKey } from './key.js';
import { type Credential, type DownloadOptions, loadCredential } from './source.js';
import { includeLines, inheritedConfigs, plainDirectives, sshConfigText } from './ssh-config.js';

export interface SshOptions extends DownloadOptions {
  repo: string;
  sshConfig?: string;
  sshKey?: string;
  knownHosts?: string;
  /** papply's own known_hosts, where a first key is kept. */
  hostKeyFile: string;
}

function trustedPart({ text, unproven }: Credential, location: string, io: Io): string {
  if (!unproven) return text;
  const plain = plainDirectives(text);
  if (plain.dropped.length > 0) {
    const message = `Ignored ${plain.dropped.join(', ')} in ${location}, which came over plain HTTP.`;
    const hint = 'To use them, serve it over HTTPS or pin it with #sha256=.';
    io.emit('notice', `${message} ${hint}`, { about: 'ignored-directives', message, hint });
  }
  return plain.text;
}

function hostKeys({ text }: Credential, location: string): string {
  if (/^[^#\s].* AAAA/m.test(text)) return text;
  const hint = 'Make one with: ssh-keyscan HOST';
  throw new Failure('credentials', `${location} is not a known_hosts file: it holds no host key.`, { hint });
}

/** Writes the run's SSH files into `dir`, and returns the variables that make git use them. */
export async function prepareSsh(options: SshOptions, dir: string, io: Io): Promise<Environment> {
  const save = (name: string, text: string): string => {
    writeFileSync(join(dir, name), text, { mode: 0o600 });
    return join(dir, name);
  };
  const place = async (
    location: string | undefined,
    [what, name]: [string, string],
    check: (credential: Credential, location: string, io: Io) => string,
  ): Promise<string | undefined> =>
    location && save(name, check(await loadCredential(location, what, options, io.signal), location, io));

  for (const location of [options.sshConfig, options.knownHosts]) {
    if (location && !isWebUrl(location)) assertOnlyOurs(location, 'The SSH file');
  }
  // Wait for all three, so that no download writes into the folder after a failed one has had it removed.
  const placing = [
    place(options.sshConfig, ['the SSH config', 'served_config'], trustedPart),
    place(options.sshKey, ['the SSH key', 'key'], ({ text }, location) => usableKey(text, location)),
    place(options.knownHosts, ['the known_hosts file', 'known_hosts'], hostKeys),
  ];
  await Promise.allSettled(placing);
  const placed: (string | undefined)[] = [];
  for (const each of placing) placed.push(await each);
  const [served, key, knownHosts] = placed;

  const host = sshHostOf(options.repo);
  const own =
    host && !knownHosts
      ? await ownHostKeyPolicy(host, save('own_config', includeLines(inheritedConfigs(served)).join('\n')), io.signal)
      : { files: [userKnownHosts()], strict: false };
  const config = sshConfigText({
    served,
    key,
    knownHosts: knownHosts ? [knownHosts] : [options.hostKeyFile, ...own.files],
    strict: Boolean(knownHosts) || own.strict,
    exclusive: Boolean(knownHosts),
    socketDir: dir,
    stallSeconds: options.fetchTimeout,
  });
  return { GIT_SSH_COMMAND: shellJoin(['ssh', '-F', save('config', config)]), GIT_SSH_VARIANT: 'ssh' };
}

/** Ends the shared connections whose sockets are in `dir`. */
export async function closeConnections(dir: string): Promise<void> {
  const sockets = listDir(dir).filter((name) => /^[0-9a-f]{40}$/.test(name));
  const close = (name: string): Promise<unknown> =>
    exec('ssh', ['-F', '/dev/null', '-S', join(dir, name), '-O', 'exit', 'any'], { timeout: 5 });
  await Promise.all(sockets.map(close));
}
