import type { Connect } from '../credentials/access.js';
import { sleep, stopwatch } from '../system/duration.js';
import type { Io } from '../system/events.js';
import { gitEnvironment, tryGit } from './git.js';
import { type RemoteFacts, remoteFailure, wasDropped } from './remote-errors.js';

/** A repository on a server, and the means to reach it. */
export interface Remote extends RemoteFacts {
  connect: Connect;
  io: Io;
  /** The seconds that remain of the fetch-deadline, if there is one. */
  timeLeft(): number | undefined;
}

const RETRIES = 2;

/** Starts the clock for a deadline of `seconds`, or none for 0. What is left is never 0, which would mean no limit. */
export function countdown(seconds: number): Remote['timeLeft'] {
  const elapsed = stopwatch();
  return () => (seconds > 0 ? Math.max(seconds - elapsed(), 0.001) : undefined);
}

/** Runs a git command that talks to the remote. A dropped connection is tried again, but not a stall or a refusal. */
export async function talkTo(remote: Remote, args: readonly string[], cwd?: string): Promise<string> {
  const { io } = remote;
  // git prints nothing while a server lists its refs. Only its trace of packets shows that they are coming.
  // git-lfs reports its own progress, and need not pass the descriptor on to the gits that it starts.
  const heartbeat = !args.includes('lfs');
  const env = { ...gitEnvironment(await remote.connect()), ...(heartbeat && { GIT_TRACE_PACKET: '3' }) };
  for (let retry = 1; ; retry++) {
    const limits = { idleTimeout: remote.fetchTimeout, timeout: remote.timeLeft(), heartbeat };
    const result = await tryGit(args, { io, env, cwd, ...limits });
    if (result.ok) return result.stdout;
    io.emit('debug', result.stderr);
    const failure = remoteFailure(result, remote);
    if (retry > RETRIES || result.limit || !failure.outage || !wasDropped(result.stderr)) throw failure;
    io.emit('notice', `The connection to ${remote.url} was dropped. Trying again (${retry} of ${RETRIES}).`);
    await sleep(retry / 2, io.signal);
  }
}
