import { environmentDir, type LayoutOptions, type PublishedRelease } from '../puppet/layout.js';
import { linkEnvironment, linkedReleases, pruneReleases } from '../release/store.js';
import type { Release } from '../source/git-release.js';
import { readMemory } from '../state/memory.js';
import type { Paths } from '../state/paths.js';
import type { Emit } from '../system/events.js';
import { bestEffort } from '../system/passed-over.js';

/** Makes a release the current one of its environment, in the state directory or in `environmentsDir`. */
export function publish(
  release: Release,
  options: LayoutOptions & { paths: Paths },
  environmentsDir: string = options.paths.environments,
): PublishedRelease {
  linkEnvironment(environmentsDir, release.environment, environmentDir(release, options));
  return { ...release, environmentsDir };
}

/** Keeps the releases that were applied, the classifier's and `release`. With `keepCurrent`, every current one too. */
export function prune(paths: Paths, release: Release, emit: Emit, keepCurrent = false): void {
  const { applied, classifier } = readMemory(paths);
  const ids = [release, ...applied, classifier].flatMap((each) => each?.id ?? []);
  bestEffort('remove old releases', emit, () =>
    pruneReleases(paths, new Set([...ids, ...(keepCurrent ? linkedReleases(paths).values() : [])])),
  );
}
