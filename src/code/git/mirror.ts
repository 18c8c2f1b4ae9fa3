import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { bestEffort, orUndefined } from '../../system/best-effort.js';
import type { Emit, Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import {
  ensureDir,
  listDir,
  readIfExists,
  remove,
  temporaryName,
  tryRead,
  writeAtomic,
} from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { listCache, tagsAmong } from './cache-refs.js';
import { symptomsOf } from './errors.js';
import { tryGit } from './git.js';
import { formatOfRepository, init, isShallow, type ObjectFormat } from './git-dir.js';
import type { Refs } from './refs.js';
import { type Remote, remoteGit } from './remote.js';
import { markWasteless, noteTips } from './repack.js';

const HEAD_FILE = 'papply-remote-head';
/** Half-written files, and the `.keep` that guards a pack during a fetch, and from every repack after it. */
const UNFINISHED =
  /(^|\/)(gc\.pid|packed-refs\.new|papply-[^/]*\.tmp|objects\/(pack\/)?(tmp_|\.tmp-)[^/]*|objects\/pack\/[^/]*\.keep)$/;

/** The bare cache of one address. Another address gets another, so a changed `repo` never meets the old code. */
export function mirrorOf(mirrors: string, url: string): string {
  return join(mirrors, `${keyOf(url)}.git`);
}

/** What the cache holds: nothing, if it is missing or damaged. */
export async function cachedRefs(mirror: string): Promise<Refs> {
  const refs = await listCache(mirror);
  const branches = refs.filter(({ ref }) => ref.startsWith('refs/heads/'));
  const head = tryRead(join(mirror, HEAD_FILE))?.trim();
  return {
    head: head || undefined,
    branches: new Map(branches.map(({ ref, commit }) => [ref.slice('refs/heads/'.length), commit])),
    tags: new Map(tagsAmong(refs).map(({ name, commit }) => [name, commit])),
  };
}

/** Remembers the remote's HEAD, for when the remote cannot be asked. */
export function rememberHead(mirror: string, head: string | undefined, emit: Emit): void {
  const file = join(mirror, HEAD_FILE);
  if (!head || !existsSync(mirror)) return;
  const line = `${head}\n`;
  bestEffort("note the remote's HEAD", emit, () => readIfExists(file) !== line && writeAtomic(file, line));
}

async function create(mirror: string, format: ObjectFormat, io: Io): Promise<void> {
  const unfinished = temporaryName(mirror);
  ensureDir(join(mirror, '..'));
  await init('fetch', ['--bare', unfinished], format, io);
  markWasteless(unfinished);
  renameSync(unfinished, mirror);
}

/** Whether no fetch has brought anything yet. Loose objects are in folders with names of two digits. */
function holdsNothing(mirror: string): boolean {
  const names = ['objects', 'objects/pack', 'objects/info'].flatMap((dir) => listDir(join(mirror, dir)));
  return !names.some((name) => /^([0-9a-f]{2}|pack-.*\.pack|alternates)$/.test(name));
}

/**
 * How much a fetch is to bring. A new cache takes only commits, and is whole from the first time that it needs history.
 * A whole one is never cut short.
 *
 *   commit    what the refs point to, without what came before
 *   history   that too
 *   name      only the ref, since its commit is in the cache
 */
export type FetchDepth = 'commit' | 'history' | 'name';

/** Later fetches name the depth too. Without it, the merge of a branch that began before the cache would bring all history. */
function depthFlags(mirror: string, depth: FetchDepth, isEmpty: boolean): string[] {
  if (depth === 'history') return isShallow(mirror) ? ['--unshallow'] : [];
  return depth === 'commit' && (isEmpty || isShallow(mirror)) ? ['--depth=1'] : [];
}

export async function fetchInto(
  mirror: string,
  remote: Remote,
  format: ObjectFormat,
  refspecs: readonly string[],
  depth: FetchDepth,
): Promise<void> {
  // The repository was made anew in the other format, or a power loss emptied the cache's config.
  if (formatOfRepository(mirror) !== format) remove(mirror);
  const { io, url } = remote;
  if (!existsSync(mirror)) await create(mirror, format, io);
  else if (depth !== 'name') await noteTips(mirror, io);
  const args = ['--git-dir', mirror, 'fetch', '--progress', '--no-tags', '--prune'];
  const fetch = (flags: string[]): Promise<string> => remoteGit(remote, [...args, ...flags, '--', url, ...refspecs]);
  const isEmpty = depth === 'commit' && holdsNothing(mirror);
  try {
    await fetch(depthFlags(mirror, depth, isEmpty));
  } catch (error) {
    io.signal.throwIfAborted();
    const shallow = symptomsOf(error)?.shallow ?? 'no';
    // An empty cache has nothing to lose, so a suspicion is enough.
    const mayWorkWhole = isEmpty ? shallow !== 'no' : shallow === 'yes' && isShallow(mirror);
    if (!mayWorkWhole) throw error;
    io.emit('debug', `A shallow fetch of ${url} failed, so its whole history is fetched.`);
    remove(mirror);
    await create(mirror, format, io);
    await fetch([]);
  }
}

/** Removes what a killed git leaves. Only safe under papply's lock, when no git is running. Says if any was a lock. */
export function clearGitLeftovers(dir: string, emit: Emit): boolean {
  const names = orUndefined(() => readdirSync(dir, { recursive: true, encoding: 'utf8' })) ?? [];
  // A branch can have any of those names, though not a lock's.
  const leftovers = names.filter(
    (name) => name.endsWith('.lock') || (UNFINISHED.test(name) && !/(^|\/)refs\//.test(name)),
  );
  const removed = leftovers.filter((name) => bestEffort('clear up after git', emit, () => remove(join(dir, name))));
  return removed.some((name) => name.endsWith('.lock'));
}

export async function isDamaged(gitDir: string, io: Io, flags: readonly string[] = []): Promise<boolean> {
  const check = await tryGit(['--git-dir', gitDir, 'fsck', '--no-dangling', '--no-progress', ...flags], { io });
  // fsck also warns of odd but harmless history, which a new cache would have too.
  const findings = (check.stderr + check.stdout).replace(/^(error|warning) in \w+ \w+: \w+: .*/gm, '');
  return !check.ok && /corrupt|missing|broken|invalid|bad |fatal|empty|mismatch|cannot|packfile/i.test(findings);
}

/** Runs `work`, and once more if it failed because the cache was damaged. A network error never costs the cache. */
export async function withRepair<T>(
  mirror: string,
  io: Io,
  work: () => Promise<T>,
  canFetchAgain = async (): Promise<boolean> => true,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // A pack that was cut short could keep the disk full.
    const hadLocks = clearGitLeftovers(mirror, io.emit);
    io.signal.throwIfAborted();
    if (!(error instanceof Failure) || error.stage === 'credentials' || error.kind === 'disk') throw error;
    if (hadLocks) return await work();
    if (!existsSync(mirror) || (error.kind === 'outage' && !symptomsOf(error)?.corruption)) throw error;
    if (!(await isDamaged(mirror, io)) || !(await canFetchAgain())) throw error;
    io.emit('warning', `The git cache ${mirror} is damaged, so it is being fetched again.`);
    remove(mirror);
    return await work();
  }
}
