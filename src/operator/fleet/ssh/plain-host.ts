import { existsSync, readFileSync, statSync } from 'node:fs';
import ssh2, { type AnyAuthMethod, type ConnectConfig, type ParsedKey } from 'ssh2';
import { orUndefined } from '../../../system/best-effort.js';
import { inHome } from '../../../system/process/ssh-options.js';
import type { ConnectOptions } from './connection.js';
import { isMarked, knownLines } from './known-hosts.js';
import type { Route } from './route.js';

/** Options that node-ssh is given, and ones that cannot make ssh refuse a login by key. Any other is for ssh. */
const PLAIN_OPTIONS = `host hostname port user connecttimeout identityfile identitiesonly kexalgorithms ciphers macs
  hostkeyalias userknownhostsfile globalknownhostsfile stricthostkeychecking hashknownhosts updatehostkeys
  batchmode gssapiauthentication passwordauthentication addkeystoagent forwardagent forwardx11 forwardx11trusted
  sendenv compression loglevel serveraliveinterval serveralivecountmax tcpkeepalive`.split(/\s+/);

const KEX = 'curve25519-sha256';
/** It needs no MAC. */
const CIPHER = 'aes256-gcm@openssh.com';
/** In ssh's order. RSA is left out, since ssh has rules on its size and its hashes. */
const KEY_TYPES = ['ssh-ed25519', 'ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521'] as const;

const isPlainKey = (key: unknown): key is ParsedKey => KEY_TYPES.some((type) => type === (key as ParsedKey)?.type);

/** ssh ignores a key that others can read, and offers the certificate beside one. */
function keyIn(file: string): unknown {
  const isPlain = (): boolean => (statSync(file).mode & 0o077) === 0 && !existsSync(`${file}-cert.pub`);
  return orUndefined(() => isPlain() && ssh2.utils.parseKey(readFileSync(file)));
}

/** An agent that is gone or silent has none. */
function keysInAgent(socket: string): Promise<unknown[]> {
  return new Promise((resolve) => {
    setTimeout(resolve, 10_000, []).unref();
    new ssh2.OpenSSHAgent(socket).getIdentities((_, keys) => resolve(keys ?? []));
  });
}

/** The agent's keys, or else the files, if they are all plain. */
async function logins({ options, user: username }: Route, chosen: readonly string[]): Promise<AnyAuthMethod[]> {
  const agent = chosen.length === 0 && String(options.identitiesonly) === 'no' && process.env.SSH_AUTH_SOCK;
  const held = agent ? await keysInAgent(agent) : [];
  if (agent && held.length > 0) return held.every(isPlainKey) ? [{ type: 'agent', username, agent }] : [];
  const files = chosen.length > 0 ? chosen : (options.identityfile ?? []).map(inHome);
  const keys = files.filter((file) => /[%$]/.test(file) || existsSync(file)).map(keyIn);
  return keys.every(isPlainKey) ? keys.map((key) => ({ type: 'publickey', username, key })) : [];
}

/**
 * How node-ssh logs in to a plain host: one whose options, known_hosts lines and keys all mean the same to it as to ssh.
 * Undefined for any other host.
 */
export async function plainLogin(
  route: Route,
  options: ConnectOptions,
  signal: AbortSignal,
): Promise<ConnectConfig | undefined> {
  const allows = (name: string, algorithm: string): boolean =>
    String(route.options[name]).split(',').includes(algorithm);
  if (!route.configured.every((name) => PLAIN_OPTIONS.includes(name))) return undefined;
  if (!allows('kexalgorithms', KEX) || !allows('ciphers', CIPHER)) return undefined;
  const authHandler = await logins(route, options.identities);
  if (authHandler.length === 0) return undefined;

  const { own, users } = await knownLines(route, options, signal);
  const lines = [...own, ...users];
  if (lines.some((line) => line === undefined || isMarked(line))) return undefined;
  const known = lines.map((line = '') => line.split(/\s+/).slice(1));
  const type = KEY_TYPES.find((each) => known.some(([onFile]) => onFile === each));
  if (!type) return undefined;
  return {
    authHandler,
    algorithms: { kex: [KEX], cipher: [CIPHER], serverHostKey: [type] },
    // It must not be async: ssh2 would take a promise for a yes.
    hostVerifier: (shown: Buffer) => known.some(([onFile, key]) => onFile === type && key === shown.toString('base64')),
  };
}
