import { linkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { errorCode, messageOf } from '../../system/failure.js';
import { ensureDir, readIfExists, remove, temporaryName, writeAtomic } from '../../system/files/files.js';
import { isPapply } from '../../system/process/table.js';
import { liveAgentPid } from './holder.js';

/** Under papply's own lock no other papply is applying, so one named here only has the pid of a run before a reboot. */
function isHeld(file: string): boolean {
  const pid = liveAgentPid(file);
  return pid !== undefined && !isPapply(pid);
}

/** Takes the Puppet agent's run lock. False if a live agent has it. */
export function takeAgentLock(file: string, emit: Emit): boolean {
  if (isHeld(file)) return false;
  const whole = temporaryName(file);
  try {
    ensureDir(dirname(file), 0o755);
    if (readIfExists(file) !== undefined && !isHeld(file)) remove(file);
    // An agent deletes a lock that it finds empty, so the file must appear with the pid in it.
    writeFileSync(whole, String(process.pid));
    linkSync(whole, file);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    // Where the file cannot be written no agent can run either, and a run may be what fixes the disk.
    emit('warning', `Could not take the agent's run lock: ${messageOf(error)}`);
    return true;
  } finally {
    bestEffort(`remove ${whole}`, emit, () => remove(whole));
  }
}

export function passAgentLock(file: string, pid: number, emit: Emit): void {
  bestEffort("write the agent's run lock", emit, () => writeAtomic(file, String(pid), 0o644));
}

export function dropAgentLock(file: string, emit: Emit): void {
  bestEffort("remove the agent's run lock", emit, () => Number(readIfExists(file)) === process.pid && remove(file));
}
