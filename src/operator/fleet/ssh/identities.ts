import { createPrivateKey } from 'node:crypto';
import { existsSync } from 'node:fs';
import ssh2, { type AnyAuthMethod, type IdentityCallback, type ParsedKey } from 'ssh2';
import { orUndefined } from '../../../system/best-effort.js';
import { readIfExists } from '../../../system/files/files.js';
import type { Route } from './route.js';

interface Identities {
  /** The ways to log in, in the order to try them. */
  methods: AnyAuthMethod[];
  /** Key files that are there, but that neither papply nor the agent can sign with. */
  unusable: string[];
  /** Certificates that ssh would log in with, which ssh2 cannot. */
  certificates: string[];
}

/** The user's agent, offering only these keys. */
class NarrowedAgent extends ssh2.OpenSSHAgent {
  readonly #keys: ParsedKey[];

  constructor(socket: string, keys: ParsedKey[]) {
    super(socket);
    this.#keys = keys;
  }

  override getIdentities(callback: IdentityCallback<ParsedKey>): void {
    callback(null, this.#keys);
  }
}

function parsed(text: string | Buffer | undefined): ParsedKey | undefined {
  const key = text && orUndefined(() => ssh2.utils.parseKey(text));
  return key && !(key instanceof Error) ? key : undefined;
}

/** ssh2 cannot read PKCS #8, which is what OpenSSL and some cloud consoles write. */
function traditional(text: string): string | Buffer {
  const key = createPrivateKey(text);
  return key.export({ type: key.asymmetricKeyType === 'rsa' ? 'pkcs1' : 'sec1', format: 'pem' });
}

/** The public half of a key in OpenSSH's format, which no passphrase covers. */
function embeddedPublicKey(text: string): Buffer | undefined {
  const body = /BEGIN OPENSSH PRIVATE KEY-+([^-]+)/.exec(text)?.[1];
  return orUndefined(() => {
    const bytes = Buffer.from(body ?? '', 'base64');
    // Past the magic, the names of the cipher and the KDF, the KDF's options, and the number of keys.
    let at = 'openssh-key-v1\0'.length;
    for (let field = 0; field < 3; field++) at += 4 + bytes.readUInt32BE(at);
    return bytes.subarray(at + 8, at + 8 + bytes.readUInt32BE(at + 4));
  });
}

function readIdentity(file: string): { file: string; key?: ParsedKey; publicKey?: Buffer }[] {
  const [text, beside] = [file, `${file}.pub`].map((path) => orUndefined(() => readIfExists(path)));
  if (text === undefined && beside === undefined) return [];
  const key = text ? (parsed(text) ?? parsed(orUndefined(() => traditional(text)))) : undefined;
  const publicKey = (key ?? parsed(beside))?.getPublicSSH() ?? embeddedPublicKey(text ?? '');
  return [{ file, key: key?.isPrivateKey() ? key : undefined, publicKey }];
}

/** An agent that is gone or silent has none. */
function keysInAgent(socket: string): Promise<ParsedKey[]> {
  return new Promise((resolve) => {
    setTimeout(resolve, 10_000, []).unref();
    new ssh2.OpenSSHAgent(socket).getIdentities((_, keys) => resolve((keys ?? []) as ParsedKey[]));
  });
}

/** The keys to log in with: the route's, or else only those in `chosen`. A key with a passphrase must be in the agent. */
export async function identitiesFor(route: Route, chosen: readonly string[]): Promise<Identities> {
  const { user: username, agent: socket } = route;
  const files = (chosen.length > 0 ? chosen : route.identityFiles).flatMap(readIdentity);
  const held = socket ? await keysInAgent(socket) : [];
  const viaAgent = (keys: ParsedKey[]): AnyAuthMethod[] =>
    socket && keys.length > 0 ? [{ type: 'agent', username, agent: new NarrowedAgent(socket, keys) }] : [];

  const ways = files.map(({ file, key, publicKey }) => {
    const inAgent = held.filter((each) => publicKey?.equals(each.getPublicSSH()));
    const methods: AnyAuthMethod[] = key ? [{ type: 'publickey', username, key }] : viaAgent(inAgent);
    return { file, inAgent, methods };
  });
  const others = held.filter((key) => !ways.some(({ inAgent }) => inAgent.includes(key)));
  return {
    methods: [
      { type: 'none', username },
      ...ways.flatMap(({ methods }) => methods),
      ...(chosen.length > 0 || route.identitiesOnly ? [] : viaAgent(others)),
    ],
    unusable: ways.filter(({ methods }) => methods.length === 0).map(({ file }) => file),
    certificates: [...route.certificateFiles, ...files.map(({ file }) => `${file}-cert.pub`)].filter(existsSync),
  };
}
