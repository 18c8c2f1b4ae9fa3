import type { Fetched } from '../contract/replies.js';
import { newRecord } from '../contract/run-record.js';
import { type LayoutOptions, layoutArgs } from '../puppet/layout.js';
import { loadPuppet, type SetupOptions } from '../puppet/setup.js';
import type { Io } from '../system/events.js';
import { passOver } from '../system/passed-over.js';
import { type LookAheadOptions, lookAhead, prepareToLookAhead } from './look-ahead.js';
import { prune, publish } from './publish.js';

export interface FetchOptions extends LookAheadOptions, Omit<SetupOptions, 'paths'>, LayoutOptions {}

/** Fetches and prepares a commit, and applies nothing. It works while runs are disabled, and without Puppet. */
export async function fetchRelease(options: FetchOptions, io: Io): Promise<Fetched> {
  prepareToLookAhead(options);
  const puppet = await loadPuppet(options, io).catch(passOver);
  return lookAhead({ id: newRecord().id, command: 'fetch', puppet }, options, io, ({ wish, node }, release) => {
    prune(options.paths, release, io.emit);
    // Only for its checks: a commit that could not be applied is not a success here either.
    layoutArgs(publish(release, options), options, node?.hasClasses ?? false);
    const { branch, environment, commit, subject, dir } = release;
    return { branch, branchFrom: wish.from, environment, commit, tipCommit: release.tip ?? null, subject, dir };
  });
}
