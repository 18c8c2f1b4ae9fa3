import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { tryRead } from '../../system/files/files.js';
import { accountHome } from '../../system/process/environment.js';
import { exec } from '../../system/process/process.js';
import { inHome, parseSshOptions } from '../../system/process/ssh-options.js';

/** The host in `host:path`, `user@host:path` or `ssh://user@host:port/path`; undefined for other transports. */
export function sshHostOf(url: string): string | undefined {
  const match = url.includes('://')
    ? /^(?:git\+ssh|ssh\+git|ssh):\/\/(?:[^/@]*@)?(\[[^\]]+\]|[^/:]+)/.exec(url)
    : /^(?:[^/@:]*@)?(\[[^\]]+\]|[^/:]+):/.exec(url);
  return match?.[1]?.replace(/^\[|\]$/g, '');
}

interface HostPolicy {
  /** The server that the name stands for. */
  hostname?: string;
  /** The user's known_hosts files. */
  files: string[];
  /** Whether unknown keys are refused. */
  strict: boolean;
}

/** What the shell command `ssh` makes of `host`. */
export async function hostPolicy(host: string | undefined, ssh: string, signal: AbortSignal): Promise<HostPolicy> {
  if (!host) return { files: [join(accountHome(), '.ssh/known_hosts')], strict: false };
  const { stdout } = await exec('sh', ['-c', `exec ${ssh} -G -- "$1"`, 'sh', host], { signal, timeout: 10 });
  const options = parseSshOptions(stdout);
  // The files are printed on one line, unquoted, and a name can hold a space.
  const files = options.userknownhostsfile?.[0]?.split(/ (?=[/~])/) ?? [];
  return {
    hostname: options.hostname?.[0],
    files: files.filter((file) => file !== 'none').map(inHome),
    strict: options.stricthostkeychecking?.some((value) => /^(yes|true)$/i.test(value)) ?? false,
  };
}

/** A public key in base64, as ssh-keygen -l shows it. */
export function fingerprintOf(key: string): string {
  return `SHA256:${createHash('sha256').update(key, 'base64').digest('base64').replace(/=+$/, '')}`;
}

/** Watches papply's known_hosts. The function returned gives a notice for each key that ssh has added since. */
export function watchHostKeys(file: string, emit: Emit): () => void {
  const before = tryRead(file) ?? '';
  // Made here so that it is private, and so that ssh never joins a new key to a line that was cut short.
  bestEffort('write the file of host keys', emit, () =>
    appendFileSync(file, before === '' || before.endsWith('\n') ? '' : '\n', { mode: 0o600 }),
  );
  return () => {
    const added = (tryRead(file) ?? '').slice(before.length);
    for (const [, host = '', type, blob = ''] of added.matchAll(/^(\S+) (\S+) (\S+)/gm)) {
      const key = `${type} ${fingerprintOf(blob)}`;
      emit('notice', `First contact with ${host}: its host key (${key}) is now in ${file}.`, {
        about: 'first-contact',
        host,
        key,
      });
    }
  };
}
