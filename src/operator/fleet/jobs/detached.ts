import * as z from 'zod/mini';
import { shown, started } from '../../../contract/replies.js';
import { type ReadRecord, runRecord } from '../../../contract/run-record.js';
import type { Session } from '../session.js';

/** The run is detached from the connection, and its result is asked for by id, so that it outlives a restart of sshd. */
export async function runToEnd(
  session: Session,
  command: 'run' | 'rollback',
  args: readonly string[],
  input?: Buffer,
): Promise<{ run: ReadRecord; log: string }> {
  const answer = await session.act([command, '--background', ...args], z.union([runRecord, started]), { input });
  if ('outcome' in answer) return { run: answer, log: '' };
  session.underWay = { runId: answer.id };
  session.io.emit('step', `started run ${answer.id}`);
  const { log, running, ...run } = await session.ask(['show', '--wait', '--', answer.id], shown);
  return { run, log };
}
