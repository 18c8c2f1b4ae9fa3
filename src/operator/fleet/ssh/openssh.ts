import { statSync } from 'node:fs';
import { join } from 'node:path';
import tmp from 'tmp';
import { ignore } from '../../../system/best-effort.js';
import type { Io } from '../../../system/events.js';
import { childEnvironment } from '../../../system/process/environment.js';
import { drain, start } from '../../../system/process/process.js';
import { connectFailure } from './connect-errors.js';
import {
  type Connection,
  type ConnectOptions,
  lostConnection,
  REMOTE_SHELL,
  sizeGuard,
  stdinFor,
} from './connection.js';
import { lendKeys } from './known-hosts.js';
import type { Route } from './route.js';
import { type Hop, hopsTo, sshArguments } from './ssh-arguments.js';

/** ssh's exit code for a failure of its own. */
const SSH_FAILED = 255;

/** Starts an ssh, and gives it once it has logged in and waits for its one script. If it fails, gives what it said. */
async function logIn(args: readonly string[], signal: AbortSignal): Promise<Connection | string> {
  signal.throwIfAborted();
  // BatchMode does not reach an ssh in the user's ProxyCommand, which has no terminal but could open a window.
  const env = { ...childEnvironment(), SSH_ASKPASS_REQUIRE: 'never' };
  const child = start('ssh', [...args, REMOTE_SHELL], { env, cwd: process.cwd(), stdio: ['pipe', 'pipe', 'pipe'] });
  const { stdin, stdout, stderr } = child.process;
  signal.addEventListener('abort', child.stop);
  const output = { stdout: '', stderr: '' };
  let tooLarge: unknown;
  const count = sizeGuard((why) => {
    tooLarge = why;
    void child.stop();
  });
  for (const name of ['stdout', 'stderr'] as const) {
    child.process[name]?.setEncoding('utf8').on('data', (chunk: string) => {
      count(chunk);
      if (!tooLarge) output[name] += chunk;
    });
  }
  const ended = child.exited.then(async (code) => {
    await Promise.all([drain(stdout), drain(stderr)]);
    signal.removeEventListener('abort', child.stop);
    signal.throwIfAborted();
    if (tooLarge) throw tooLarge;
    return code;
  });
  const code = await Promise.race([ended, new Promise<void>((resolve) => stdout?.once('data', () => resolve()))]);
  if (code === SSH_FAILED) return output.stderr.replaceAll('\r', '');
  // So far, that is the host's banner.
  if (code === undefined) output.stderr = '';
  return {
    async run(script, input) {
      if (stdin) stdinFor(script, input).pipe(stdin.on('error', ignore));
      return { code: await ended, ...output };
    },
    close: child.stop,
  };
}

/** A KnownHostsCommand outranks papply's keys too, and only ssh can ask it. Gives what ssh said, if it knows another key. */
async function changedByCommand(
  [hop, ...jumps]: readonly Hop[],
  options: ConnectOptions,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!hop) return undefined;
  const onTheWay = await changedByCommand(jumps, options, signal);
  if (onTheWay || !hop.route.configured.includes('knownhostscommand') || statSync(hop.keyFile).size === 0)
    return onTheWay;
  const withoutOwn = sshArguments([{ ...hop, keyFile: '/dev/null' }, ...jumps], options);
  const said = await logIn(['-oStrictHostKeyChecking=yes', '-oPreferredAuthentications=none', ...withoutOwn], signal);
  if (typeof said !== 'string') return said.close().then(() => undefined);
  return /^Offending /m.test(said) ? said : undefined;
}

/** Logs in with the real ssh, or throws `Unreachable`. The signal cuts the connection at any point. */
export async function connectWithSsh(route: Route, options: ConnectOptions, io: Io): Promise<Connection> {
  const routes = await hopsTo(route, io.signal);
  const dir = tmp.dirSync({ prefix: 'papply-ssh', unsafeCleanup: true });
  const hops = routes.map((each, index) => ({ route: each, keyFile: join(dir.name, String(index)) }));
  const args = sshArguments(hops, options);
  let unused: Connection | string | undefined;
  const close = async (): Promise<void> => {
    if (typeof unused === 'object') await unused.close();
    dir.removeCallback();
  };
  try {
    const lending = hops.map((hop, index) =>
      lendKeys(hop.route, hop.keyFile, index === 0 ? options : { ...options, machineId: undefined }, io),
    );
    const recorders = await Promise.all(lending);
    unused = (await changedByCommand(hops, options, io.signal)) ?? (await logIn(args, io.signal));
    for (const recordNewKey of recorders) recordNewKey();
    if (typeof unused === 'string') throw connectFailure(unused, route, { ...options, copies: dir.name });
  } catch (error) {
    await close();
    throw error;
  }
  const run: Connection['run'] = async (script, input) => {
    const ssh = unused ?? (await logIn(args, io.signal));
    unused = undefined;
    if (typeof ssh === 'string') throw lostConnection();
    return ssh.run(script, input);
  };
  return { run, close };
}
