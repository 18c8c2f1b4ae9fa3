import type { Reload } from '../agent/daemon.js';
import { hasSource } from '../code/git/repository.js';
import { type Given, type Resolved, resolveSettings } from '../settings/resolve.js';
import { asArguments, asFileEntries } from '../settings/serialise.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { writeAtomic } from '../system/files/files.js';

/**
 * For a daemon: each call reads the settings again, and gives the command line of a run that sees the same ones.
 * While the config file is bad, those are the last good ones, from a copy in the run directory.
 */
export function reloader(given: Given, first: Resolved, emit: Emit): Reload {
  const { splay, poll, ...forRuns } = first.layers.flag.values;
  const { flags, passthrough } = asArguments(forRuns);
  const named = given.flags.config || process.env.PAPPLY_CONFIG ? [`--config=${first.settings.configFile}`] : [];
  let good = first;
  let lastWarning: string | undefined;
  const reread = (): string[] => {
    try {
      const fresh = resolveSettings(given);
      if (fresh.fileProblems[0]) throw fresh.fileProblems[0];
      if (!hasSource(fresh.settings)) throw new Error(`${fresh.settings.configFile} is gone, or no longer sets repo.`);
      [good, lastWarning] = [fresh, undefined];
      return named;
    } catch (error) {
      if (lastWarning !== messageOf(error)) emit('warning', `${messageOf(error)} Keeping the old config.`);
      lastWarning = messageOf(error);
      const copy = good.settings.paths.daemonConfig;
      bestEffort('keep a copy of the old config', emit, () =>
        writeAtomic(copy, JSON.stringify(asFileEntries(good.layers.file.values))),
      );
      return [`--config=${copy}`];
    }
  };
  return (more) => {
    const config = reread();
    const runArgs = [
      'run',
      ...flags,
      ...config,
      '--scheduled',
      '--no-splay',
      '--no-background',
      ...more,
      ...passthrough,
    ];
    return { options: good.settings, runArgs };
  };
}
