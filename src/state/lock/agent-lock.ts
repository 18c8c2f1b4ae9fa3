import { linkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from '../../system/failure.js';
import { attempt, ensureDir, readIfExists, remove, temporaryName, writeAtomic } from '../../system/files.js';
import { processInfo } from '../../system/process-table.js';
import { liveAgentPid } from './holder.js';

/** Under papply's own lock no other papply is applying, so one named here only has the pid of a run before a reboot. */
function isHeld(file: string): boolean {
  const pid = liveAgentPid(file);
  return pid !== undefined && processInfo(pid)?.name !== process.title;
}

/** Takes the Puppet agent's run lock. False if a live agent has it. */
export function takeAgentLock(file: string): boolean {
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
    // Where the file cannot be written no agent can run either, and a run may be what mends the disk.
    return errorCode(error) !== 'EEXIST';
  } finally {
    attempt(() => remove(whole));
  }
}

export function passAgentLock(file: string, pid: number): void {
  attempt(() => writeAtomic(file, String(pid), 0o644));
}

export function dropAgentLock(file: string): void {
  attempt(() => Number(readIfExists(file)) === process.pid && remove(file));
}
