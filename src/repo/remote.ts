import type { Connect } from '../credentials/access.js';
import { sleep } from '../system/duration.js';
import type { Io } from '../system/events.js';
import { gitEnvironment, tryGit } from './git.js';
import { type RemoteFacts, remoteFailure, wasDropped } from './remote-errors.js';

/** A repository on a server, and the means to reach it. */
export interface Remote extends RemoteFacts {
  connect: Connect;
  io: Io;
}

const RETRIES = 2;

/** Runs a git command that talks to the remote. A dropped connection is tried again, but not a stall or a refusal. */
export async function talkTo(remote: Remote, args: readonly string[], cwd?: string): Promise<string> {
  const { io } = remote;
  const env = gitEnvironment(await remote.connect());
  for (let retry = 1; ; retry++) {
    const result = await tryGit(args, { io, env, cwd, idleTimeout: remote.fetchTimeout });
    if (result.ok) return result.stdout;
    io.emit('debug', result.stderr);
    const failure = remoteFailure(result, remote);
    if (retry > RETRIES || result.limit || !failure.outage || !wasDropped(result.stderr)) throw failure;
    io.emit('notice', `The connection to ${remote.url} was dropped. Trying again (${retry} of ${RETRIES}).`);
    await sleep(retry / 2, io.signal);
  }
}
