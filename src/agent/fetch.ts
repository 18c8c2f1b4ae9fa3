import type { Fetched } from '../contract/replies.js';
import { runId } from '../contract/run-record.js';
import { checkLayout } from '../puppet/layout.js';
import { loadPuppet } from '../puppet/setup.js';
import { enter } from '../state/ledger/store.js';
import { ignore } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { checkAccess, type LookAheadOptions, withRelease } from './look-ahead.js';
import { namesForPuppet } from './publish.js';

/** Fetches and prepares a commit, and applies nothing. It works while runs are disabled, and without Puppet. */
export async function fetchRelease(options: LookAheadOptions, io: Io): Promise<Fetched> {
  checkAccess(options);
  const puppet = await loadPuppet(options.puppet, options.paths, io).catch(ignore);
  return withRelease({ id: runId(), command: 'fetch', puppet }, options, io, async ({ request, node, release }) => {
    // A commit that could not be applied is not a success here either.
    checkLayout(release, options.layout, node?.hasClasses ?? false, puppet);
    enter(options.paths, { kind: 'fetched', release }, io.emit);
    const { environment, tip = null, subject, dir } = release;
    const { branch, commit } = namesForPuppet(release);
    return { branch, branchFrom: request.from, environment, commit, tipCommit: tip, subject, dir };
  });
}
