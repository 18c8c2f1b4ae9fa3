import { existsSync } from 'node:fs';
import { tryRead } from '../files/files.js';

/** In a chroot systemctl ignores `start` and `is-active` and exits 0, so it cannot be asked. */
export function systemdIsRunning(): boolean {
  return existsSync('/run/systemd/system');
}

/** The system's service or scope that this process belongs to. */
export function ownUnit(): string | undefined {
  const groups = tryRead('/proc/self/cgroup') ?? '';
  return /^\d+:(?:name=systemd)?:.*?\/([^/\n]+\.(?:service|scope))(?:\/|$)/m.exec(groups)?.[1];
}

/** Whether systemd started this very process as a service, so that a SIGTERM is its request to stop. */
export function isService(): boolean {
  return process.ppid === 1 && process.env.INVOCATION_ID !== undefined && ownUnit()?.endsWith('.service') === true;
}
