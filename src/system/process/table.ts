import { existsSync } from 'node:fs';
import { orUndefined } from '../best-effort.js';
import { errorCode } from '../failure.js';
import { listDir, tryRead } from '../files/files.js';
import { sleep, stopwatch } from '../time/duration.js';
import { PROCESS_NAME } from './self.js';

/** A pid alone may be reused; with its start time it names one process. */
interface ProcessId {
  pid: number;
  started: string;
}

export interface ProcessInfo extends ProcessId {
  name: string;
  parent: number;
  session: number;
}

const SECONDS_TO_STOP = 3;

/** A live process, from /proc. Zombies count as gone. */
export function processInfo(pid: number): ProcessInfo | undefined {
  const stat = tryRead(`/proc/${pid}/stat`);
  if (!stat) return undefined;
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  if (fields[0] === 'Z') return undefined;
  const name = stat.slice(stat.indexOf('(') + 1, nameEnd);
  return { pid, name, parent: Number(fields[1]), session: Number(fields[3]), started: fields[19] ?? '' };
}

/** The parent of this process, its parent, and so on. */
export function ancestors(): ProcessInfo[] {
  const found: ProcessInfo[] = [];
  for (let each = processInfo(process.ppid); each; each = processInfo(each.parent)) found.push(each);
  return found;
}

/** Whether a live papply, or the shell that it puts around Puppet, has this pid. */
export function isPapply(pid: number): boolean {
  return processInfo(pid)?.name === PROCESS_NAME;
}

export function processId(pid: number): ProcessId {
  return { pid, started: processInfo(pid)?.started ?? '' };
}

export function isRunning(id: ProcessId): boolean {
  const info = processInfo(id.pid);
  if (info) return info.started === id.started;
  // Where /proc hides the processes of other users, a refusal to signal one shows that it is there.
  try {
    process.kill(id.pid, 0);
    return false;
  } catch (error) {
    return errorCode(error) === 'EPERM' && !existsSync(`/proc/${id.pid}`);
  }
}

export function commandOfProcess(pid: number): string {
  return tryRead(`/proc/${pid}/cmdline`)?.replaceAll('\0', ' ') ?? '';
}

export function allProcesses(): ProcessInfo[] {
  return listDir('/proc').flatMap((name) => (/^\d+$/.test(name) ? (processInfo(Number(name)) ?? []) : []));
}

/** The processes that were started with `NAME=value` in their environment. */
export function processesMarked(name: string, value: string): ProcessId[] {
  return allProcesses().filter(({ pid }) => tryRead(`/proc/${pid}/environ`)?.split('\0').includes(`${name}=${value}`));
}

/** Puppet gives each command a session of its own, so follow both parents and sessions. */
export function processTree(roots: readonly ProcessId[]): ProcessInfo[] {
  const all = allProcesses();
  const members = new Set(all.filter((each) => roots.some((id) => id.pid === each.pid && id.started === each.started)));
  for (const member of members) {
    for (const each of all) if (each.parent === member.pid || each.session === member.pid) members.add(each);
  }
  return [...members];
}

/** Stops a process and all that it is running: SIGTERM first, SIGKILL for whatever ignores that. */
export async function stopTree(root: ProcessId): Promise<void> {
  const seen = new Map([[root.pid, root]]);
  const remaining = (): ProcessInfo[] => {
    // A process that was forked just before its parent died is known only by its session.
    const orphans = allProcesses().filter(({ session }) => seen.has(session) && !processInfo(session));
    const members = processTree([...seen.values(), ...orphans]);
    for (const member of members) seen.set(member.pid, member);
    return members;
  };
  // With no /proc, as on a Mac, the process group is all that can be reached.
  if (!processInfo(root.pid)) orUndefined(() => process.kill(-root.pid, 'SIGKILL'));
  let members = remaining();
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    for (const member of members) orUndefined(() => process.kill(member.pid, signal));
    const elapsed = stopwatch();
    while (members.length > 0 && elapsed() < SECONDS_TO_STOP) {
      await sleep(0.02);
      members = remaining();
    }
  }
}
