import { UNIT_STOP_SECONDS } from '../../puppet/graceful-stop.js';
import { EXIT } from '../../system/failure.js';
import { formatDuration } from '../../system/time/duration.js';
import { commandLine, type ScheduledCommand, type ScheduleFile, scheduledRun } from './job.js';

export const SERVICE_FILE = '/etc/systemd/system/papply.service';
export const TIMER_FILE = '/etc/systemd/system/papply.timer';
export const DAEMON_FILE = '/etc/systemd/system/papply-daemon.service';
export const RUNTIME_UNITS = '/run/systemd/system';
export const FIRST_RUN_FILES = {
  service: `${RUNTIME_UNITS}/papply.service.d/first-run.conf`,
  timer: `${RUNTIME_UNITS}/papply.timer.d/first-run.conf`,
};

export const NEEDRESTART: ScheduleFile = {
  path: '/etc/needrestart/conf.d/papply.conf',
  content: `# A run that upgrades a package must not be restarted for it.
$nrconf{override_rc}{qr(^papply\\.service$)} = 0;
`,
};

/** systemd expands `%` everywhere, and `$` in the arguments, even inside quotes. */
export function systemdCommand(words: readonly string[]): string {
  const quote = (word: string, index: number): string => {
    if (/^[\w@+=:,./-]+$/.test(word)) return word;
    return `"${word.replace(/["\\]/g, '\\$&').replace(index === 0 ? /%/g : /[%$]/g, '$&$&')}"`;
  };
  return words.map(quote).join(' ');
}

function service(description: string, body: string): string {
  return `[Unit]
Description=${description}
Wants=network-online.target
After=network-online.target

[Service]
SyslogIdentifier=papply
# What Puppet starts must outlive this unit.
KillMode=process
${body}`;
}

/**
 * The timer adds its delay to the boot and to every interval, so the delay is short.
 * Each machine then keeps a pace of its own, which spreads those that booted together over the whole interval.
 */
export function maxTimerDelay({ splay, splaylimit, interval }: ScheduledCommand): number {
  return splay ? Math.floor(Math.min(interval / 10, splaylimit ?? interval)) : 0;
}

function timerSplay(job: ScheduledCommand): string {
  const seconds = maxTimerDelay(job);
  return seconds > 0 ? `RandomizedDelaySec=${formatDuration(seconds)}\nFixedRandomDelay=true\n` : '';
}

export function timerFiles(job: ScheduledCommand): ScheduleFile[] {
  const run = `Type=oneshot
ExecStart=${systemdCommand(scheduledRun(job, '--no-splay'))}
# When it is stopped, papply lets the current resource finish.
TimeoutStopSec=${formatDuration(UNIT_STOP_SECONDS)}
# Neither "changed" (${EXIT.changes}) nor "busy or disabled" (${EXIT.notNow}) is a failure.
SuccessExitStatus=${EXIT.changes} ${EXIT.notNow}
`;
  const timer = `[Unit]
Description=Run papply every ${formatDuration(job.interval)}, and at boot

[Timer]
OnBootSec=1s
OnUnitActiveSec=${formatDuration(job.interval)}
${timerSplay(job)}AccuracySec=1s

[Install]
WantedBy=timers.target
`;
  return [
    { path: SERVICE_FILE, content: service('Apply the Puppet control repository', run) },
    { path: TIMER_FILE, content: timer },
  ];
}

/**
 * A timer that is started long after the boot makes up for the boot's run at once. These have it wait until `seconds`
 * after systemd's start instead. The first run hands back to the timer's own file, and so does a reboot.
 */
export function firstRunDropIns(seconds: number, interval: number): ScheduleFile[] {
  const { service, timer } = FIRST_RUN_FILES;
  // Firing starts nothing while an earlier run is still going, so there are later times too.
  const times = [0, 1, 2, 4, 8, 16, 64, 256, 1024].map(
    (skipped) => `OnStartupSec=${Math.ceil(seconds) + skipped * interval}\n`,
  );
  return [
    {
      path: service,
      content: `[Service]\nExecStartPre=-/bin/sh -c "test ! -e ${timer} || { rm ${timer} && systemctl daemon-reload; }"\n`,
    },
    {
      path: timer,
      content: `# From papply bootstrap, until the first run.\n[Timer]\nOnBootSec=\n${times.join('')}`,
    },
  ];
}

/** The interval that the timer's drop-in was written for. */
export function firstRunInterval(dropIn: string): number | undefined {
  const [first, second] = dropIn.match(/(?<=^OnStartupSec=)\d+/gm) ?? [];
  return second ? Number(second) - Number(first) : undefined;
}

export function daemonFiles(job: ScheduledCommand): ScheduleFile[] {
  const body = `ExecStart=${systemdCommand(commandLine(job, 'daemon', job.splay ? '--splay' : '--no-splay'))}
ExecReload=/bin/sh -c "kill -HUP $MAINPID"
Restart=always
RestartSec=30s
SuccessExitStatus=${EXIT.notNow}

[Install]
WantedBy=multi-user.target
`;
  return [{ path: DAEMON_FILE, content: service('Apply the Puppet control repository on a schedule', body) }];
}
