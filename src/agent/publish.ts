import { join } from 'node:path';
import { type Code, environmentDir, type LayoutOptions } from '../puppet/layout.js';
import type { Release } from '../repo/release.js';
import { linkEnvironment, linkedReleases, pruneReleases } from '../repo/release-store.js';
import { readMemory } from '../state/ledger.js';
import { attempt } from '../system/files.js';

/** Makes a release the current one of its environment, in the state directory or in `environmentsDir`. */
export function publish(
  release: Release,
  options: LayoutOptions & { stateDir: string },
  environmentsDir: string = join(options.stateDir, 'environments'),
): Code {
  linkEnvironment(environmentsDir, release.environment, environmentDir(release, options));
  return { ...release, environmentsDir };
}

/** Keeps the releases that were applied, the classifier's and `release`. With `keepCurrent`, every current one too. */
export function prune(stateDir: string, release: Release, keepCurrent = false): void {
  const { applied, classifier } = readMemory(stateDir);
  const ids = [release, ...applied, classifier].flatMap((each) => each?.id ?? []);
  attempt(() => pruneReleases(stateDir, new Set([...ids, ...(keepCurrent ? linkedReleases(stateDir).values() : [])])));
}
