import { Readable } from 'node:stream';
import { NodeSSH } from 'node-ssh';
import type { Io } from '../../../system/events.js';
import { MEGABYTE } from '../../../system/files/files.js';
import { milliseconds } from '../../../system/time/duration.js';
import { connectFailure } from './connect-errors.js';
import { identitiesFor } from './identities.js';
import { type HostKeyOptions, hostKeyCheck } from './known-hosts.js';
import type { Route } from './route.js';
import { openTransport, proxyFor } from './transport.js';
import { Unreachable } from './unreachable.js';

const MAX_MEGABYTES = 64;
/** A host that misses three of these in a row counts as gone. */
const KEEPALIVE_SECONDS = 10;

export interface ConnectOptions extends HostKeyOptions {
  /** The only keys to log in with, if there are any. */
  identities: readonly string[];
}

export interface ScriptResult {
  /** null if the command was killed. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Connection {
  /** Runs a script in the host's sh, with `input` as its stdin. Throws `Unreachable` if the connection is lost. */
  run(script: string, input?: Buffer): Promise<ScriptResult>;
  close(): Promise<void>;
}

export function lostConnection(): Unreachable {
  return new Unreachable('dropped', 'The connection was lost.', 'Check the network, and the log of its sshd.');
}

/** Plain `sh` would read ahead, into the input. This takes only the script, and means the same to every login shell. */
const SH_WITH_INPUT = `sh -c 'read -r size && eval "$(dd bs=1 count=$size 2>/dev/null)"'`;

/** The script goes in on stdin, so that it means the same whatever the user's login shell is. */
async function runScript(
  ssh: NodeSSH,
  script: string,
  input: Buffer | undefined,
  cutOff: (why: Unreachable) => void,
): Promise<ScriptResult> {
  const command = input ? SH_WITH_INPUT : 'sh';
  const stdin = input ? Readable.from([Buffer.from(`${Buffer.byteLength(script)}\n${script}`), input]) : script;
  let size = 0;
  const count = (chunk: Buffer): void => {
    size += chunk.length;
    if (size <= MAX_MEGABYTES * MEGABYTE) return;
    cutOff(new Unreachable('final', `Its answer is over ${MAX_MEGABYTES} MB.`, 'Run the command on the host itself.'));
  };
  // node-ssh decodes each chunk by itself, which would break a character that two of them share.
  const options = { stdin, encoding: 'latin1', noTrim: true, onStdout: count, onStderr: count } as const;
  const { code, stdout, stderr } = await ssh
    .execCommand(command, options)
    .catch(() => Promise.reject(lostConnection()));
  const decoded = (text: string): string => Buffer.from(text, 'latin1').toString();
  return { code, stdout: decoded(stdout), stderr: decoded(stderr) };
}

/** Logs in, or throws `Unreachable`. The signal cuts the connection at any point. */
export async function connect(route: Route, options: ConnectOptions, io: Io): Promise<Connection> {
  const [hostKeys, { methods, ...keys }, proxy] = await Promise.all([
    hostKeyCheck(route, options, io),
    identitiesFor(route, options.identities),
    proxyFor(route, options, io.signal),
  ]);
  io.signal.throwIfAborted();

  const transport = openTransport(route, proxy);
  let cutOff: (why: unknown) => void = () => {};
  const ended = new Promise<never>((_, reject) => {
    cutOff = reject;
  });
  const abort = (): void => cutOff(io.signal.reason);
  io.signal.addEventListener('abort', abort);
  const release = (): Promise<string> => {
    io.signal.removeEventListener('abort', abort);
    return transport.close();
  };

  const ssh = new NodeSSH();
  let refusal: unknown;
  const login = ssh.connect({
    sock: transport.stream,
    username: route.user,
    authHandler: methods,
    algorithms: { serverHostKey: hostKeys.algorithms },
    // It must return nothing: ssh2 would take a promise for a yes.
    hostVerifier(key: Buffer, verify: (accepted: boolean) => void): void {
      hostKeys.verify(key).then(
        () => verify(true),
        (error: unknown) => {
          refusal = error;
          verify(false);
        },
      );
    },
    readyTimeout: milliseconds(route.connectSeconds),
    keepaliveInterval: milliseconds(KEEPALIVE_SECONDS),
  });
  const client = ssh.connection;
  // With no listener, a reset by one host would be an uncaught exception.
  for (const event of ['error', 'close'] as const) client?.on(event as 'close', () => cutOff(lostConnection()));
  try {
    await Promise.race([login, ended.catch(() => io.signal.throwIfAborted()).then(() => login)]);
  } catch (error) {
    const proxyOutput = await release();
    io.signal.throwIfAborted();
    throw refusal ?? connectFailure(error, { route, proxyOutput, ...keys });
  }

  return {
    run: (script, input) => Promise.race([ended, runScript(ssh, script, input, cutOff)]),
    async close() {
      client?.end();
      await release();
    },
  };
}
