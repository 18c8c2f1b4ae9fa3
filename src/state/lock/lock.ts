import { closeSync, openSync } from 'node:fs';
import { uptime } from 'node:os';
import type { Running } from '../../contract/status.js';
import { bestEffort } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { notNow } from '../../system/failure.js';
import { remove } from '../../system/files/files.js';
import { flock } from '../../system/files/flock.js';
import { isRunning, processId, stopTree } from '../../system/process/table.js';
import { writeJson } from '../../system/text/json.js';
import { formatDuration, sleep, stopwatch } from '../../system/time/duration.js';
import { ensureRunDir } from '../directories.js';
import type { Paths } from '../paths.js';
import { dropAgentLock, passAgentLock, takeAgentLock } from './agent-lock.js';
import { type Holder, readHolder, runInProgress } from './holder.js';

/** The lock, for the one that holds it. */
export interface HeldLock {
  file: string;
  /** The locked descriptor. */
  fd: number;
  /** Whether the last holder was killed. */
  followsCrash: boolean;
  /** Notes the process that is applying, and its time-out. The function returned notes that it has ended. */
  applying(pid: number, timeout: number): () => void;
}

export interface Claim {
  id: string;
  command: 'run' | 'fetch' | 'plan' | 'pin' | 'rollback' | 'lift';
  /** Seconds to wait for a run in progress. */
  wait: number;
  /** The Puppet agent's run lock, to take as well. */
  agentLockFile?: string;
}

/** Even with no --wait, allow this long for a holder that has yet to give its name, or is the remains of a killed run. */
const NAMELESS_SECONDS = 10;

function describeHolder(running: Running | null): string {
  if (!running) return 'another run';
  return running.id
    ? `papply ${running.command} ${running.id} (pid ${running.pid})`
    : `a Puppet agent (pid ${running.pid})`;
}

/** A Puppet whose papply was killed has nobody else to enforce its time-out. */
async function stopOverduePuppet(paths: Paths, io: Io): Promise<boolean> {
  const held = readHolder(paths);
  const puppet = held?.puppet;
  if (!held || !puppet?.deadline || uptime() < puppet.deadline || isRunning(held.process) || !isRunning(puppet.process))
    return false;
  io.emit('warning', `Stopping the Puppet of run ${held.id} (pid ${puppet.process.pid}), which is past its timeout.`);
  await stopTree(puppet.process);
  return true;
}

async function acquire(fd: number, claim: Claim, paths: Paths, io: Io): Promise<void> {
  const waited = stopwatch();
  let locked = false;
  let stopped = false;
  for (let round = 0; ; round++) {
    const patience = round === 0 ? 0 : 0.5;
    locked ||= await flock(fd, patience, io.signal);
    if (locked && (!claim.agentLockFile || takeAgentLock(claim.agentLockFile, io.emit))) return;
    // Only once, since a process that waits for a dead disk survives any signal.
    if (!stopped && (await stopOverduePuppet(paths, io))) {
      stopped = true;
      continue;
    }
    const running = runInProgress(paths, claim.agentLockFile);
    const holder = describeHolder(running);
    if (waited() >= claim.wait && (running || waited() > NAMELESS_SECONDS)) {
      const hint =
        claim.wait > 0 ? `It did not end within ${formatDuration(claim.wait)}.` : 'Add --wait to run after it.';
      throw notNow('busy', `Another run is in progress: ${holder}.`, hint);
    }
    if (round === 0 && claim.wait > 0) io.emit('notice', `Waiting for ${holder}.`);
    if (locked) await sleep(0.5, io.signal);
  }
}

/** Runs `work` as the only run on this machine. */
export async function withLock<T>(
  claim: Claim,
  paths: Paths,
  io: Io,
  work: (lock: HeldLock) => Promise<T>,
): Promise<T> {
  ensureRunDir(paths);
  // Whoever can open the file can lock it, so it is private.
  const fd = openSync(paths.lock, 'a', 0o600);
  const { id, command, agentLockFile } = claim;
  try {
    await acquire(fd, claim, paths, io);
    const holder: Holder = { id, command, startedAt: new Date().toISOString(), process: processId(process.pid) };
    const announce = (puppet?: Holder['puppet']): void => {
      bestEffort('note who holds the lock', io.emit, () => writeJson(paths.holder, { ...holder, puppet }, 0o644));
      if (agentLockFile) passAgentLock(agentLockFile, puppet?.process.pid ?? process.pid, io.emit);
    };
    try {
      const followsCrash = readHolder(paths) !== undefined;
      announce();
      return await work({
        file: paths.lock,
        fd,
        followsCrash,
        applying(pid, timeout) {
          announce({ process: processId(pid), deadline: timeout > 0 ? uptime() + timeout : null });
          return () => announce();
        },
      });
    } finally {
      if (agentLockFile) dropAgentLock(agentLockFile, io.emit);
      bestEffort('note that the lock is free', io.emit, () => remove(paths.holder));
    }
  } finally {
    closeSync(fd);
  }
}
