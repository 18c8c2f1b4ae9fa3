import { usage } from '../../system/failure.js';
import { shellJoin } from '../../system/process/shell.js';
import { formatDuration } from '../../system/time/duration.js';
import { firstTimeOn, machineZone } from '../../system/time/zone.js';
import { type ScheduledCommand, type ScheduleFile, scheduledRun } from './job.js';

export const CRON_FILE = '/etc/cron.d/papply';

/** Debian's cron ignores the whole file if a command is longer. */
const MAX_COMMAND_LENGTH = 990;

const A_SUNDAY = Date.UTC(1970, 0, 4);

/** A step starts again each hour or day, so only one that divides it gives even gaps. */
const TIMES = new Map<number, string>([
  [60, '* * * * *'],
  ...[2, 3, 4, 5, 6, 10, 12, 15, 20, 30].map((minutes) => [minutes * 60, `*/${minutes} * * * *`] as const),
  [3600, '0 * * * *'],
  ...[2, 3, 4, 6, 8, 12].map((hours) => [hours * 3600, `0 */${hours} * * *`] as const),
  [86_400, '0 0 * * *'],
  [7 * 86_400, '0 0 * * 0'],
]);

/** The five time fields for a run every `interval` seconds. */
export function cronTimes(interval: number): string {
  const times = TIMES.get(interval);
  if (times) return times;
  const possible = [...TIMES.keys()];
  const near = [possible.findLast((each) => each < interval), possible.find((each) => each > interval)];
  const choices = near.flatMap((each) => (each ? formatDuration(each) : [])).join(' or ');
  throw usage(
    `cron cannot run something every ${formatDuration(interval)}: its steps must divide an hour or a day.`,
    `Use --interval ${choices}, or the systemd or daemon schedule, which take any interval.`,
  );
}

/** The first job in a cron file that runs at even gaps, and the seconds between its runs. */
export function regularJobIn(text: string): { line: string; interval: number } | undefined {
  for (const line of text.split('\n')) {
    // The example Puppet class writes a minute and an hour as steps too.
    const times = line
      .trim()
      .split(/\s+/, 5)
      .join(' ')
      .replace(/^\*\/1 /, '* ')
      .replace(/^\*\/60 /, '0 ');
    for (const [interval, known] of TIMES) if (times === known) return { line, interval };
  }
  return undefined;
}

/** The seconds until the line for `interval` next starts a run, which then sleeps for `splay`. cron goes by the machine's zone. */
export function secondsUntilCron(interval: number, splay: number, now = new Date()): number {
  const step = interval * 1000;
  const wait = (clock: number): number => (step - ((clock - A_SUNDAY) % step)) % step;
  const next = firstTimeOn(machineZone, now.getTime() + 1, wait);
  return (next - now.getTime()) / 1000 + splay;
}

/** To cron, `%` ends the command even inside quotes. */
export function cronCommand(words: readonly string[]): string {
  // Crons disagree about a backslash before another, so an empty '' keeps the two apart.
  const command = shellJoin(words)
    .replace(/\\(?=[\\%])/g, "\\''")
    .replaceAll('%', '\\%');
  if (Buffer.byteLength(command) <= MAX_COMMAND_LENGTH) return command;
  throw usage(
    `The command is longer than ${MAX_COMMAND_LENGTH} bytes, the limit for a cron line.`,
    'Move some of the flags into the config file.',
  );
}

export function cronFiles(job: ScheduledCommand): ScheduleFile[] {
  const run = (...flags: string[]): string => cronCommand(scheduledRun(job, '--quiet', ...flags));
  const content = `# Runs papply every ${formatDuration(job.interval)}, and at boot. Only a run that fails prints anything.
${cronTimes(job.interval)} root ${run(job.splay ? '--splay' : '--no-splay')}
@reboot root ${run('--no-splay', '--at-boot')}
`;
  return [{ path: CRON_FILE, content }];
}
