import { existsSync } from 'node:fs';
import { CRON_FILE, cronFiles } from './cron.js';
import type { ScheduledCommand, ScheduleFile } from './job.js';
import { DAEMON_FILE, daemonFiles, SERVICE_FILE, TIMER_FILE, timerFiles } from './systemd.js';

export const SCHEDULE_KINDS = ['systemd', 'cron', 'daemon', 'none'] as const;
export type ScheduleKind = (typeof SCHEDULE_KINDS)[number];

interface Schedule {
  paths: readonly string[];
  /** The systemd unit that must be enabled. */
  unit?: string;
  /** Throws for a job that this kind of schedule cannot express. */
  files(job: ScheduledCommand): ScheduleFile[];
}

export const SCHEDULES: Record<ScheduleKind, Schedule> = {
  systemd: { paths: [SERVICE_FILE, TIMER_FILE], unit: 'papply.timer', files: timerFiles },
  cron: { paths: [CRON_FILE], files: cronFiles },
  daemon: { paths: [DAEMON_FILE], unit: 'papply-daemon.service', files: daemonFiles },
  none: { paths: [], files: () => [] },
};

/** The kinds that have a file on this machine. */
export function installedSchedules(): ScheduleKind[] {
  return SCHEDULE_KINDS.filter((kind) => SCHEDULES[kind].paths.some((path) => existsSync(path)));
}

/** systemctl alone proves nothing: containers carry imitations of it. */
export function hasSystemd(): boolean {
  return ['/usr/lib/systemd/systemd', '/lib/systemd/systemd'].some((path) => existsSync(path));
}
