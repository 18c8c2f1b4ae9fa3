import { cpSync, existsSync } from 'node:fs';
import { classifierFailure, classify } from '../../../agent/choose/classifier.js';
import { lookingAhead, requestFor, resolveRequest } from '../../../agent/choose/request.js';
import type { Options } from '../../../agent/options.js';
import type { EncAnswer } from '../../../code/classify/answer.js';
import { borrowCache } from '../../../code/git/repository.js';
import type { Release } from '../../../code/source/source.js';
import { withSource } from '../../../code/source/with-source.js';
import type { Membership } from '../../../node-list/membership.js';
import type { Puppet } from '../../../puppet/setup.js';
import { readLedger } from '../../../state/ledger/store.js';
import type { Paths } from '../../../state/paths.js';
import { readPin } from '../../../state/pin.js';
import { ignore } from '../../../system/best-effort.js';
import type { Emit, Io } from '../../../system/events.js';
import { remove } from '../../../system/files/files.js';

/** The code that a question is about, what this machine's classifier says, and its node list. */
export interface Code {
  release: Release;
  answer?: EncAnswer;
  membership?: Membership;
  /** The state directory that holds the list. */
  listPaths: Paths;
}

/** With a copy of r10k's cache, only the modules that are new are downloaded. */
function borrowModules(real: Paths, scratch: Paths): void {
  try {
    if (existsSync(real.r10kCache)) cpSync(real.r10kCache, scratch.r10kCache, { recursive: true });
  } catch (error) {
    ignore(error);
    remove(scratch.r10kCache);
  }
}

/**
 * Takes the steps of a plan up to the checkout, with `scratch` as the state directory.
 * For a question about another machine, this one's classifier and pin have no say.
 */
export async function fetchIntoScratch(
  { puppet, scratch, ownMachine }: { puppet: Puppet; scratch: Paths; ownMachine: boolean },
  options: Options<'paths' | 'source' | 'request' | 'node'>,
  outer: Io,
): Promise<Code> {
  // A run's notice would say that the key has been put on file.
  const emit: Emit = (kind, text, facts) =>
    facts?.about === 'first-contact'
      ? outer.emit('warning', `The host key of ${facts.host} (${facts.key}) is not on file, and is trusted this once.`)
      : outer.emit(kind, text, facts);
  const io = { ...outer, emit };
  const { paths } = options;
  const ledger = readLedger(paths);
  const pin = ownMachine && !lookingAhead(options.request).ignorePin ? readPin(paths) : null;
  await borrowCache(options.source, paths, scratch, io);
  borrowModules(paths, scratch);
  return withSource({ ...options, paths: scratch }, ledger, io, async (source) => {
    const context = { source, ledger, pin, io };
    const classified = ownMachine ? await classify(context, puppet, options) : {};
    io.emit('step', source.step);
    const request = await requestFor(context, options.request, classified.node);
    const failure = classifierFailure(classified, request, io.emit);
    if (failure) throw failure;
    const release = await source.prepare(await resolveRequest(context, request), false);
    return {
      release,
      answer: classified.node,
      // Only this machine's own run would fail without the list.
      membership: await source
        .membership?.('newest')
        .catch((error: unknown) => (ownMachine ? Promise.reject(error) : ignore(error))),
      listPaths: scratch,
    };
  });
}
