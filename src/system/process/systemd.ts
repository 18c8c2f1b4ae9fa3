import { existsSync, statSync } from 'node:fs';
import { orUndefined } from '../best-effort.js';
import { tryRead } from '../files/files.js';

/** systemd's own test. Only root can make it. */
export function isChrooted(): boolean {
  const [ours, first] = ['/', '/proc/1/root'].map((root) => orUndefined(() => statSync(root)));
  return Boolean(ours && first && (ours.dev !== first.dev || ours.ino !== first.ino));
}

/**
 * Whether systemctl would act. In a chroot it ignores `start` and `is-active` and exits 0, so it cannot be asked. An
 * installer may mount its own /run there, as Anaconda does.
 */
export function systemdIsRunning(): boolean {
  if (!existsSync('/run/systemd/system')) return false;
  const { SYSTEMD_OFFLINE } = process.env;
  return SYSTEMD_OFFLINE ? !/^(1|y|yes|t|true|on)$/i.test(SYSTEMD_OFFLINE) : !isChrooted();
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
