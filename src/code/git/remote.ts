import type { Io } from '../../system/events.js';
import type { ExecResult } from '../../system/process/process.js';
import { allInOrder } from '../../system/settle.js';
import { sleep, stopwatch } from '../../system/time/duration.js';
import type { Connect } from './access.js';
import { RemoteFailure, type RemoteSettings, wasDropped } from './errors.js';
import { gitEnvironment, requireGit, tryGit } from './git.js';

/** A repository on a server, and the means to reach it. */
export interface Remote extends RemoteSettings {
  connect: Connect;
  io: Io;
  /** The seconds that remain of the fetch-deadline, if there is one. */
  timeLeft(): number | undefined;
}

const RETRIES = 2;
/** What a git that knows only SHA-1 prints when it meets SHA-256. */
const OTHER_FORMAT = /mismatched object format|invalid ls-refs response: [0-9a-f]{64}/;

/** Starts the clock for a deadline of `seconds`, or none for 0. What is left is never 0, which would mean no limit. */
export function countdown(seconds: number): Remote['timeLeft'] {
  const elapsed = stopwatch();
  return () => (seconds > 0 ? Math.max(seconds - elapsed(), 0.001) : undefined);
}

/** Runs a program that talks to `server`. A dropped connection is tried again, but not a stall or a refusal. */
export async function retryDrops(
  server: string,
  io: Io,
  attempt: () => Promise<ExecResult>,
  dropped: (failed: ExecResult) => boolean,
): Promise<ExecResult> {
  for (let retry = 1; ; retry++) {
    const result = await attempt();
    if (result.ok || result.limit || retry > RETRIES || !dropped(result)) return result;
    io.emit('debug', result.stderr);
    io.emit('notice', `The connection to ${server} was dropped. Trying again (${retry} of ${RETRIES}).`);
    await sleep(retry / 2, io.signal);
  }
}

/** Runs a git command that talks to the remote. */
export async function remoteGit(remote: Remote, args: readonly string[], cwd?: string): Promise<string> {
  const { io } = remote;
  // git prints nothing while a server lists its refs. Only its trace of packets shows that they are coming.
  // git-lfs reports its own progress, and need not pass the descriptor on to the gits that it starts.
  const heartbeat = !args.includes('lfs');
  const access = await remote.connect();
  const env = { ...gitEnvironment(access), ...(heartbeat && { GIT_TRACE_PACKET: '3' }) };
  const attempt = (): Promise<ExecResult> =>
    tryGit(args, { io, env, cwd, idleTimeout: remote.fetchTimeout, timeout: remote.timeLeft(), heartbeat });
  const checkVersion = (): Promise<void> => requireGit('papply', 'fetch', io);
  // A listing changes nothing, so it need not wait for that.
  if (args[0] !== 'ls-remote') await checkVersion();
  const asking = retryDrops(remote.url, io, attempt, ({ stderr }) => wasDropped(stderr));
  const [, result] = await allInOrder([checkVersion(), asking]);
  if (result.ok) return result.stdout;
  io.emit('debug', result.stderr);
  if (OTHER_FORMAT.test(result.stderr)) await requireGit('SHA-256 repositories', 'fetch', io);
  throw new RemoteFailure(result, remote, access.unused);
}
