import { splayDelay } from '../../agent/splay.js';
import { passingRestraints } from '../../settings/persist.js';
import type { Resolved } from '../../settings/resolve.js';
import { configFlags, givenIn, scheduleSplays } from '../../settings/serialise.js';
import { deferFirstRun } from '../../state/next-run.js';
import type { Io } from '../../system/events.js';
import { type Failure, messageOf, usage } from '../../system/failure.js';
import { readIfExists, remove } from '../../system/files/files.js';
import { isChrooted, systemdIsRunning } from '../../system/process/systemd.js';
import { formatDuration } from '../../system/time/duration.js';
import { readingAt, shellZone } from '../../system/time/zone.js';
import { CRON_FILE, secondsUntilCron } from '../schedule/cron.js';
import {
  defersByAnother,
  deferTimer,
  enableSchedule,
  type Planned,
  removeOthers,
  restartUnit,
  runsAsWritten,
  startCron,
} from '../schedule/install.js';
import { ownProgram, type ScheduledCommand } from '../schedule/job.js';
import { hasSystemd, installedSchedules, SCHEDULES, type ScheduleKind } from '../schedule/kinds.js';
import { maxTimerDelay } from '../schedule/systemd.js';
import { valuesIn } from './config.js';
import type { BootstrapOptions } from './options.js';

export interface SchedulePlan extends Planned {
  job: ScheduledCommand;
  given: Resolved;
  /** The flags that hold back bootstrap's own runs, and not the scheduled ones. */
  restraints: string[];
  /** Whether bootstrap applies less than a scheduled run will. */
  holdsBack: boolean;
}

export interface Scheduled {
  kind: ScheduleKind;
  files: string[];
  changed: boolean;
}

/** Settled first, so that a schedule that cannot work is refused before anything changes. */
export function planSchedule({ given, schedule, run }: BootstrapOptions): SchedulePlan {
  const { settings, layers } = given;
  if (settings.rootless && schedule !== 'none') {
    throw usage(
      'Only root can install a schedule.',
      'Add --schedule none, and start "papply daemon --rootless" yourself.',
    );
  }
  const kind = schedule ?? installedSchedules()[0] ?? (hasSystemd() ? 'systemd' : 'cron');
  if (SCHEDULES[kind].unit && !hasSystemd()) {
    throw usage(`The ${kind} schedule needs systemd, which is not installed.`, 'Use --schedule cron.');
  }
  // The other settings of scheduled runs come from the config file.
  const job = {
    ...settings,
    splay: scheduleSplays(given),
    program: ownProgram(),
    flags: configFlags(given),
    passthrough: [],
  };
  const restraints = passingRestraints(givenIn(layers.flag, layers.variable));
  return { kind, files: SCHEDULES[kind].files(job), job, given, restraints, holdsBack: !run || restraints.length > 0 };
}

/** Makes sure of runs from the next boot on, in case the first one reboots the machine. Returns whether anything changed. */
export async function prepareSchedule(plan: SchedulePlan, run: boolean, io: Io): Promise<boolean> {
  if (plan.kind !== 'cron') return enableSchedule(plan, io);
  deferFirstRun(plan.given.settings.paths, plan.job.interval);
  // cron's file counts from the moment that it is written, and a bootstrap that applies nothing reboots nothing.
  const applies = run && !plan.restraints.some((flag) => flag.endsWith('--noop'));
  return applies && enableSchedule(plan, io);
}

/** With no cron to read papply's file, a schedule of another kind stays. With none, the file waits for a cron. */
export async function withoutCron(
  plan: SchedulePlan,
  cause: Failure,
  io: Io,
): Promise<{ schedule: Scheduled | null; failure: Failure }> {
  const [other] = installedSchedules().filter((kind) => kind !== 'cron');
  if (other) {
    remove(CRON_FILE);
    return { schedule: null, failure: cause.addingHint(`The ${other} schedule stays.`) };
  }
  await enableSchedule(plan, io);
  const schedule = { kind: plan.kind, files: [CRON_FILE], changed: true };
  return { schedule, failure: cause.addingHint('Nothing will start papply until cron is installed.') };
}

/** Says that the first scheduled run is `seconds` from now, or up to `slack` later. */
function firstRunNotice(seconds: number, slack = 0): string {
  const at = readingAt(shellZone, Date.now() + seconds * 1000);
  const later = slack > 0 ? `, or up to ${formatDuration(slack)} later` : '';
  return `The first scheduled run is in ${formatDuration(seconds, 2)}, at ${at}${later}. A reboot starts one too.`;
}

/** Returns the notice of its first run. */
async function startUnit(unit: string, { kind, job, given, holdsBack }: SchedulePlan, io: Io): Promise<string> {
  // After a real run the daemon need not wait, and it polls only once it has run.
  const wait = kind === 'systemd' || holdsBack ? job.interval : 0;
  const notice = kind === 'systemd' ? firstRunNotice(wait, maxTimerDelay(job)) : firstRunNotice(wait + splayDelay(job));
  if (kind === 'systemd') await deferTimer(wait, io);
  else deferFirstRun(given.settings.paths, wait);
  await restartUnit(unit, io);
  return notice;
}

function announce(plan: SchedulePlan, { files, changed }: Scheduled, firstRun: string | undefined, io: Io): void {
  const { kind, job, given, restraints, holdsBack } = plan;
  const every = formatDuration(job.interval);
  const waitsForBoot = SCHEDULES[kind].unit ? !systemdIsRunning() : isChrooted();
  const what = `every ${every}${waitsForBoot ? ', from the next boot' : ''}: ${files.join(', ')}`;
  io.emit('done', `${changed ? 'Scheduled' : 'Already scheduled'} ${what}`);
  if (firstRun) io.emit('notice', firstRun);
  else if (holdsBack && waitsForBoot) io.emit('notice', 'The first scheduled run is at the next boot.');
  else if (holdsBack)
    io.emit('notice', `The schedule keeps its pace, so the next scheduled run is within about ${every}.`);

  if (given.settings.poll && kind !== 'daemon') io.emit('warning', '"poll" has no effect without --schedule daemon.');
  if (restraints.length === 0) return;
  const hint = 'To keep that, put it in the config file. To pause them, run "papply disable".';
  io.emit('warning', `Scheduled runs will apply without ${restraints.join(', ')}. ${hint}`);
}

/** Starts the schedule as this machine's only one, and says when it first runs. */
export async function startSchedule(
  plan: SchedulePlan,
  before: { prepared: boolean; configChanged: boolean },
  io: Io,
): Promise<Scheduled> {
  const { kind, job, given } = plan;
  const files = plan.files.map(({ path }) => path);
  if (given.settings.rootless) return { kind, files, changed: false };
  if (kind === 'cron') deferFirstRun(given.settings.paths, job.interval);
  // Again, since the runs may have changed it.
  let changed = (await enableSchedule(plan, io)) || before.prepared;

  const { unit } = SCHEDULES[kind];
  // The daemon's interval is in the config file, which it would not read until its next run.
  const outdated = changed || (kind === 'daemon' ? before.configChanged : defersByAnother(job.interval));
  let firstRun: string | undefined;
  if (unit && systemdIsRunning() && (outdated || !(await runsAsWritten(unit, io)))) {
    firstRun = await startUnit(unit, plan, io);
    changed = true;
  } else if (kind === 'cron') {
    const started = await startCron(io).catch((error: unknown) => {
      io.signal.throwIfAborted();
      io.emit('warning', `cron is not running, so nothing will start papply. ${messageOf(error)}`);
    });
    changed ||= started === true;
    if (changed && !isChrooted()) firstRun = firstRunNotice(secondsUntilCron(job.interval, splayDelay(job)));
  }
  // Last, so that a failure or a crash never leaves the machine with none.
  const removed = await removeOthers(kind, io);
  const scheduled = { kind, files, changed: changed || removed };
  if (kind !== 'none') announce(plan, scheduled, firstRun, io);
  return scheduled;
}

/** Manifests may manage the schedule, and have the last word. Returns what plans it again once they have been applied. */
export function watchSchedule(options: BootstrapOptions): () => SchedulePlan {
  const paths = Object.values(SCHEDULES).flatMap((schedule) => schedule.paths);
  const before = new Map(paths.map((path) => [path, readIfExists(path)]));
  return () => {
    const { given } = options;
    const interval = valuesIn(given.settings.configFile).interval ?? given.settings.interval;
    const plan = planSchedule({ ...options, given: { ...given, settings: { ...given.settings, interval } } });
    const files = plan.files.map((file) => {
      const now = readIfExists(file.path);
      return now && now !== before.get(file.path) ? { ...file, content: now } : file;
    });
    return { ...plan, files };
  };
}
