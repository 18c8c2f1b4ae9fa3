import { readIfExists } from '../../system/files/files.js';
import { SCHEDULES } from '../schedule/kinds.js';
import { valuesIn } from './config.js';
import type { BootstrapOptions } from './options.js';
import { planSchedule, type SchedulePlan } from './schedule.js';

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
