import * as z from 'zod/mini';
import type { Running } from '../../contract/status.js';
import { tryRead } from '../../system/files/files.js';
import { commandOfProcess, isRunning, processInfo } from '../../system/process/table.js';
import { tryReadJson } from '../../system/text/json.js';
import type { Paths } from '../paths.js';

export const processIdSchema = z.object({ pid: z.number(), started: z.string() });

const holder = z.object({
  id: z.string(),
  command: z.string(),
  startedAt: z.string(),
  process: processIdSchema,
  /** The shell around Puppet. `deadline` is in seconds since boot, which no change of the clock moves. */
  puppet: z.optional(z.object({ process: processIdSchema, deadline: z.nullable(z.number()) })),
});
/** Who holds papply's lock. The kernel keeps the lock itself; this only names its holder. */
export type Holder = z.infer<typeof holder>;

export function readHolder(paths: Paths): Holder | undefined {
  return tryReadJson(paths.holder, holder);
}

/** The pid in one of the agent's lock or pid files, if that process is a live Puppet or papply. The test is the agent's. */
export function liveAgentPid(file: string): number | undefined {
  const pid = Number(tryRead(file));
  const name = pid > 0 && pid !== process.pid ? processInfo(pid)?.name : undefined;
  if (!name) return undefined;
  return /puppet(-.*)?$/.test(name) || (name.includes('ruby') && commandOfProcess(pid).includes('puppet'))
    ? pid
    : undefined;
}

/** The run in progress: papply's, a Puppet that outlived it, or a real agent's. */
export function runInProgress(paths: Paths, agentLockFile?: string): Running | null {
  const held = readHolder(paths);
  const alive = [held?.process, held?.puppet?.process].find((id) => id && isRunning(id));
  if (held && alive) return { id: held.id, command: held.command, pid: alive.pid, startedAt: held.startedAt };
  const pid = agentLockFile && liveAgentPid(agentLockFile);
  return pid ? { id: null, command: 'puppet agent', pid, startedAt: null } : null;
}
