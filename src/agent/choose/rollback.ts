import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type EncAnswer, parseAnswer } from '../../code/classify/answer.js';
import type { Release, Source } from '../../code/source/source.js';
import { withSource } from '../../code/source/with-source.js';
import type { BranchFrom } from '../../contract/run-record.js';
import type { Puppet } from '../../puppet/setup.js';
import type { AppliedRelease } from '../../state/ledger/shape.js';
import { readLedger, updateLedger } from '../../state/ledger/store.js';
import type { Paths } from '../../state/paths.js';
import { bestEffort } from '../../system/best-effort.js';
import type { Emit, Io } from '../../system/events.js';
import { asFailure, messageOf } from '../../system/failure.js';
import { ensureDir, readIfExists, writeIfChanged } from '../../system/files/files.js';
import type { Options } from '../options.js';
import type { Choice, ReadyChoice } from './choice.js';
import { classifierOf, classifyFrom, type FindHome, isInRepository } from './classifier.js';

type RollbackOptions = Options<'paths' | 'source' | 'node'>;

/** What is known already. `node` is the answer that the classifier gave in this run. */
interface Known {
  puppet: Puppet;
  node?: EncAnswer;
}

/** Keeps the answer that a good run had, for a rollback that cannot reach the classifier. */
export function keepAnswer({ text }: EncAnswer, { cache, lastAnswer }: Paths, emit: Emit): void {
  bestEffort("keep the classifier's answer", emit, () => {
    ensureDir(cache);
    writeIfChanged(lastAnswer, text);
  });
}

/** A classifier inside the repository goes back too, since it may be what broke. */
async function classifyFor(
  release: Release,
  source: Source,
  { puppet, node }: Known,
  options: RollbackOptions,
  io: Io,
): Promise<EncAnswer | undefined> {
  const { paths } = options;
  const [program] = classifierOf(options.node, puppet);
  if (!program || (node && !isInRepository(program))) return node;
  const findHome: FindHome = async (path) => {
    const last = readLedger(paths).classifier;
    const isOwn = (last?.branch ?? release.branch) === release.branch && existsSync(join(release.dir, path));
    if (isOwn) updateLedger(paths, { kind: 'classified', release }, io.emit);
    return { home: isOwn || !last ? release : await source.reopen(last) };
  };
  try {
    return (await classifyFrom(findHome, puppet, options, io)).node;
  } catch (error) {
    io.signal.throwIfAborted();
    const kept = readIfExists(paths.lastAnswer);
    if (!kept) throw error;
    io.emit('warning', `Rolling back with the classifier's answer from the last good run. ${messageOf(error)}`);
    return parseAnswer(Buffer.from(kept), program);
  }
}

/** Going back is as if `commit` were wanted, and held back. */
export function leavingFor(commit: string, stay: AppliedRelease): Pick<ReadyChoice, 'request' | 'revision' | 'held'> {
  const { branch, environment, folder, from } = stay;
  return {
    request: { branch, from: (from ?? 'default') as BranchFrom },
    revision: { branch, environment, commit, folder, found: 'here' },
    held: { stay, reason: 'rejected', until: null },
  };
}

/** The choice of a run that leaves `commit` for `stay`. It uses no git server. */
export function chooseRollback(
  commit: string,
  stay: AppliedRelease,
  known: Known,
  options: RollbackOptions,
  io: Io,
): Promise<Exclude<Choice, { kind: 'skip' }>> {
  const wanted = leavingFor(commit, stay);
  return withSource(options, readLedger(options.paths), io, async (source) => {
    try {
      const release = await source.reopen(stay);
      return { kind: 'ready', ...wanted, release, node: await classifyFor(release, source, known, options, io) };
    } catch (error) {
      return { kind: 'failed', ...wanted, failure: asFailure(error, 'release').with({ noFallback: true }) };
    }
  });
}
