import { connect } from 'node:net';
import { type Config, NodeSSH } from 'node-ssh';
import { ignore } from '../../../system/best-effort.js';
import { milliseconds } from '../../../system/time/duration.js';
import {
  type Connection,
  type ConnectOptions,
  KEEPALIVE_SECONDS,
  lostConnection,
  REMOTE_SHELL,
  sizeGuard,
  stdinFor,
} from './connection.js';
import { plainLogin } from './plain-host.js';
import type { Route } from './route.js';

/** Short, since ssh then waits for the whole ConnectTimeout. */
const LOGIN_SECONDS = 5;

/** Logs in to a plain host. Undefined for any other host, and after any failure: only ssh can say no. */
export async function connectIfPlain(
  route: Route,
  options: ConnectOptions,
  signal: AbortSignal,
): Promise<Connection | undefined> {
  const plain = await plainLogin(route, options, signal);
  signal.throwIfAborted();
  if (!plain) return undefined;

  const sock = connect({ host: route.hostname, port: route.port, noDelay: true }).on('error', ignore);
  let cutOff: (why: unknown) => void = () => {};
  const ended = new Promise<never>((_, reject) => {
    cutOff = reject;
  });
  const abort = (): void => cutOff(signal.reason);
  signal.addEventListener('abort', abort);

  const ssh = new NodeSSH();
  const login = ssh.connect({
    ...(plain as Config),
    sock,
    username: route.user,
    readyTimeout: milliseconds(Math.min(LOGIN_SECONDS, route.connectSeconds)),
    keepaliveInterval: milliseconds(KEEPALIVE_SECONDS),
  });
  const client = ssh.connection;
  // With no listener, a reset by one host would be an uncaught exception.
  for (const event of ['error', 'close'] as const) client?.on(event as 'close', () => cutOff(lostConnection()));
  const close = async (): Promise<void> => {
    signal.removeEventListener('abort', abort);
    client?.end();
    sock.destroy();
  };
  if (!(await Promise.race([login, ended]).catch(ignore))) return close().then(() => undefined);

  const run: Connection['run'] = async (script, input) => {
    const count = sizeGuard(cutOff);
    // node-ssh decodes each chunk by itself, which would break a character that two of them share.
    const how = { encoding: 'latin1', noTrim: true, onStdout: count, onStderr: count } as const;
    const command = ssh.execCommand(REMOTE_SHELL, { ...how, stdin: stdinFor(script, input) });
    const { code, stdout, stderr } = await Promise.race([ended, command.catch(() => Promise.reject(lostConnection()))]);
    const decoded = (text: string): string => Buffer.from(text, 'latin1').toString();
    return { code, stdout: decoded(stdout), stderr: decoded(stderr) };
  };
  return { run, close };
}
