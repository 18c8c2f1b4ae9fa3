import { existsSync } from 'node:fs';
import { classifyFrom, type FindHome, rolledBackTo } from '../../../agent/choose/classifier.js';
import type { Options } from '../../../agent/options.js';
import { originOf, requireSource } from '../../../code/git/repository.js';
import { releaseDir } from '../../../code/release/store.js';
import type { Release } from '../../../code/source/source.js';
import { storedMembership } from '../../../code/source/with-source.js';
import type { Puppet } from '../../../puppet/setup.js';
import { currentRelease, refOf } from '../../../state/ledger/ledger.js';
import type { ReleaseRef } from '../../../state/ledger/shape.js';
import { readLedger } from '../../../state/ledger/store.js';
import type { Paths } from '../../../state/paths.js';
import { readPin } from '../../../state/pin.js';
import type { Io } from '../../../system/events.js';
import { type Code, fetchIntoScratch } from './fetch.js';

/** A release as it lies in the state directory. Unlike a run, this neither verifies nor repairs it. */
function asStored(ref: ReleaseRef, paths: Paths): Release {
  return { ...refOf(ref), dir: releaseDir(paths, ref.id), subject: '' };
}

/** The release that this machine last began to apply, if that is still on disk. */
export function currentOnDisk(paths: Paths): Release | undefined {
  const current = currentRelease(readLedger(paths));
  const release = current && asStored(current, paths);
  return release && existsSync(release.dir) ? release : undefined;
}

/** A classifier inside the repository runs from where it did in the last run, so that git is not needed. */
function storedClassifier(current: Release, paths: Paths): FindHome {
  return async (path) => {
    const ledger = readLedger(paths);
    const source = { origin: current.url, reopen: async (ref: ReleaseRef) => asStored(ref, paths) };
    const pinned = await rolledBackTo({ source, ledger, pin: readPin(paths) }, path);
    const last = ledger.classifier?.url === current.url ? asStored(ledger.classifier, paths) : undefined;
    return { home: pinned ?? (last && existsSync(last.dir) ? last : current) };
  };
}

export interface CodeOptions
  extends Options<'paths' | 'source' | 'request' | 'node' | 'layout' | 'puppet' | 'policy' | 'config' | 'checkIn'> {
  /** Asks about what a run would fetch, and not about what was last applied. */
  fetch?: boolean;
}

function namesOtherCode({ request, source, config }: CodeOptions, current: Release | undefined): boolean {
  const repoAsked = config.file === null && source.repo !== undefined && !source.dir;
  if (repoAsked && current && current.url !== originOf(source)) return true;
  return Boolean(request.asked || request.refAsked || request.dirAsked);
}

export async function codeFor(
  job: { puppet: Puppet; scratch: Paths; ownMachine: boolean },
  options: CodeOptions,
  io: Io,
): Promise<Code> {
  const { paths } = options;
  const release = currentOnDisk(paths);
  if (options.fetch || namesOtherCode(options, release)) return fetchIntoScratch(job, options, io);
  if (!release) {
    requireSource(options.source);
    io.emit('notice', 'Nothing was applied here yet, so this is what a run would fetch.');
    return fetchIntoScratch(job, options, io);
  }
  const code = { release, membership: storedMembership(options), listPaths: paths };
  if (!job.ownMachine) return code;
  const { node } = await classifyFrom(storedClassifier(release, paths), job.puppet, options, io);
  return { ...code, answer: node };
}
