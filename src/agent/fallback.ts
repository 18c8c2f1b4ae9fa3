import type { Release } from '../code/source/source.js';
import { withSource } from '../code/source/with-source.js';
import { fallbackOf } from '../state/ledger/ledger.js';
import { readLedger } from '../state/ledger/store.js';
import type { Io } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { shortCommit } from '../system/text/text.js';
import type { Deployed, DeployJob } from './deploy.js';
import type { Options } from './options.js';

/** The newest release applied of the wanted branch, verified again, under the wanted environment's name. */
function reopenFallback(
  choice: DeployJob['choice'],
  options: Options<'paths' | 'source'>,
  io: Io,
): Promise<Release | undefined> {
  const ledger = readLedger(options.paths);
  return withSource(options, ledger, io, async (source) => {
    const names = choice.revision ?? (choice.request && (await source.namesOf(choice.request)));
    const last = names && fallbackOf(ledger, source.origin, names.branch);
    if (!last || (choice.kind === 'ready' && choice.release.id === last.id)) return undefined;
    return source.reopen({ ...last, environment: names.environment }).catch((error: unknown) => {
      io.emit('warning', `There is no fallback, since the last release cannot be used. ${messageOf(error)}`);
      return undefined;
    });
  });
}

/** What to apply in place of a commit that could not be, and why. There is none once Puppet may have changed anything. */
export async function fallbackFor(
  choice: DeployJob['choice'],
  first: Deployed | undefined,
  options: Options<'paths' | 'source' | 'policy'>,
  io: Io,
): Promise<{ release: Release; reason: string } | undefined> {
  const failure = choice.kind === 'failed' ? choice.failure : first?.failure;
  if (!failure || first?.touched || failure.noFallback || !options.policy.fallback || choice.request?.ref)
    return undefined;
  // Whoever names a folder by hand wants that folder as it is now.
  if (options.source.tried || (options.source.dir && !options.source.unattended)) return undefined;
  const release = await reopenFallback(choice, options, io);
  if (!release) return undefined;
  const what = release.folder
    ? `the snapshot of ${release.folder.path} that this machine last applied`
    : `${shortCommit(release.commit)}, which this machine last applied as ${release.branch}`;
  const why =
    failure.stage === 'compile' ? 'the requested code did not compile' : 'the requested code is not available';
  io.emit('warning', `Falling back to ${what}, since ${why}.`);
  return { release, reason: failure.message };
}
