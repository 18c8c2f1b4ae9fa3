import { requireSource } from '../../code/git/address.js';
import { lastingChanges } from '../../settings/persist.js';
import { checkState } from '../../state/directories.js';
import type { Io } from '../../system/events.js';
import { installedSchedules } from '../schedule/kinds.js';
import { refusePlaceholderName } from './first-runs.js';
import { watchSchedule } from './managed-schedule.js';
import type { BootstrapOptions } from './options.js';
import { type BootstrapEvent, type BootstrapResult, nothingDone } from './result.js';
import { planSchedule, prepareSchedule, startSchedule } from './schedule.js';
import { type Bootstrapping, equip, fetchOnly, makeFirstRuns, noteFailure, requireCron } from './steps.js';
import { CRON } from './tools.js';

const SCHEDULE_STAYS =
  'The schedule is in place, and runs from the next boot at the latest. To hold it: papply disable';

function onlyEndsSchedule({ run, schedule, given, eyamlKeys }: BootstrapOptions): boolean {
  const setsNothing = eyamlKeys.length === 0 && Object.keys(lastingChanges(given)).length === 0;
  return !run && schedule === 'none' && setsNothing && !given.settings.rootless && installedSchedules().length > 0;
}

/** This needs no network, no tools and no valid config. */
async function endSchedule({ options, io, result }: Bootstrapping): Promise<void> {
  result.schedule = await startSchedule(planSchedule(options), { prepared: false, configChanged: false }, io);
}

async function setUp(work: Bootstrapping): Promise<void> {
  const { options, io, result } = work;
  const { settings, fileProblems } = options.given;
  if (fileProblems[0]) throw fileProblems[0];
  requireSource(settings);
  checkState(settings.paths);
  const plan = planSchedule(options);
  await equip(work);

  // The schedule would do just what this refuses, so it is not installed either.
  if (options.run) await refusePlaceholderName(options.runs, io);
  const prepared = await prepareSchedule(plan, io);
  if (prepared) result.schedule = { kind: plan.kind, files: plan.files.map(({ path }) => path), changed: true };
  const planAgain = watchSchedule(options);
  await (options.run ? makeFirstRuns(work, plan) : fetchOnly(work));

  // Even after a failure, so that a pushed fix heals the machine.
  const lasting = planAgain();
  if (lasting.kind === 'cron') await requireCron(work, lasting);
  result.schedule = await startSchedule(lasting, { prepared, configChanged: result.config?.changed === true }, io);
}

/** Takes a bare machine to configured, applied and scheduled. It never throws: every end is in the result. */
export async function bootstrap(
  options: BootstrapOptions,
  io: Io,
  announce: (event: BootstrapEvent) => void,
): Promise<BootstrapResult> {
  const work = { options, io, announce, result: nothingDone() };
  try {
    await (onlyEndsSchedule(options) ? endSchedule(work) : setUp(work));
  } catch (error) {
    noteFailure(work, error);
    const { schedule } = work.result;
    const willRun = schedule && (schedule.kind !== 'cron' || CRON.present());
    if (willRun && io.signal.aborted) io.emit('notice', SCHEDULE_STAYS);
  }
  return work.result;
}
