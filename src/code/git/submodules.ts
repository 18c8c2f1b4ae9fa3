import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { asFailure, Failure } from '../../system/failure.js';
import { shortCommit } from '../../system/text/text.js';
import { publicAddress } from '../credentials/https.js';
import { alignRefs, keptRef, listCache, type RefUpdate, updateRefs } from './cache-refs.js';
import { checkOut } from './checkout.js';
import { symptomsOf } from './errors.js';
import { query } from './git.js';
import { commitIn, formatOfCommit } from './git-dir.js';
import { pullLargeFiles } from './lfs.js';
import { fetchInto, mirrorOf, withRepair } from './mirror.js';
import type { Remote } from './remote.js';
import { repackIfNeeded } from './repack.js';

interface Submodule {
  path: string;
  url: string;
  commit: string;
}

/** A submodule's address. As in git, each `../` takes one part off the parent's, and `host:` ends a part too. */
export function submoduleUrl(parent: string, url: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  let base = `${parent.replace(/(?<!\/)\/+$/, '')}/`;
  let rest = url;
  for (let step = /^\.\.?\//.exec(rest); step; step = /^\.\.?\//.exec(rest)) {
    if (step[0] === '../') base = base.replace(/(?<![^/:])[^/:]+\/$/, '');
    rest = rest.slice(step[0].length);
  }
  return base + rest;
}

async function submodulesIn(dir: string, parentUrl: string): Promise<Submodule[]> {
  if (!existsSync(join(dir, '.gitmodules'))) return [];
  const gitDir = join(dir, '.git');
  const settings = await query(gitDir, ['config', '--blob', 'HEAD:.gitmodules', '--null', '--list']);
  const tree = await query(gitDir, ['ls-tree', '-r', '-z', 'HEAD']);
  if (settings === undefined || tree === undefined) {
    throw new Failure('release', `git cannot read the .gitmodules of ${parentUrl}.`, {
      hint: 'Fix that file, and push.',
    });
  }
  const values = new Map(settings.split('\0').map((entry) => entry.split('\n') as [string, string]));
  const paths = [...values].filter(([key]) => key.endsWith('.path')).reverse();
  const sections = new Map(paths.map(([key, path]) => [path, key.slice(0, -'.path'.length)]));
  const links = tree.split('\0').filter((entry) => entry.startsWith('160000 '));
  return links.flatMap((entry) => {
    const [, commit = '', path = ''] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    const section = sections.get(path);
    if (values.get(`${section}.update`) === 'none') return [];
    const url = values.get(`${section}.url`);
    if (url) return [{ path, commit, url: submoduleUrl(parentUrl, url) }];
    throw new Failure('release', `The submodule ${path} has no address in .gitmodules.`, {
      hint: 'Add it there, or remove the submodule.',
    });
  });
}

/** Where submodules are cached, and for whom. */
interface Caches {
  dir: string;
  /** The commit of the release that is being made. */
  release: string;
  /** That, and those of the releases on this machine. */
  releases: ReadonlySet<string>;
}

async function fetchCommit(mirror: string, remote: Remote, commit: string, release: string): Promise<void> {
  const fetch = (refspec: string): Promise<void> =>
    fetchInto(mirror, remote, formatOfCommit(commit), [refspec], 'history');
  await fetch('+refs/heads/*:refs/heads/*');
  if (!(await commitIn(mirror, commit))) await fetch(`+${commit}:${keptRef(release, commit)}`);
}

function submoduleFailure(error: unknown, { path, commit }: Submodule): Failure {
  const failure = asFailure(error, 'fetch');
  const hint = symptomsOf(error)?.unknownCommit ? `Push ${shortCommit(commit)} to that repository.` : failure.hint;
  return failure.with({ message: `Submodule ${path}: ${failure.message}`, hint });
}

async function cache(mirror: string, remote: Remote, submodule: Submodule, caches: Caches): Promise<void> {
  const { release, releases } = caches;
  const missing = !(await commitIn(mirror, submodule.commit));
  if (missing) await fetchCommit(mirror, remote, submodule.commit, release);
  const refs = await listCache(mirror);
  // papply 1.0.0 did not say which release these are for, so they stay for as long as this one, which outlasts the others.
  const unowned = refs.filter(({ ref }) => ref.startsWith('refs/wanted/'));
  const keep = [submodule, ...unowned].map(({ commit }) => ({ release, commit }));
  await alignRefs(mirror, refs, { remote: {}, releases, keep }, remote.io);
  const deletions = unowned.map(({ ref }): RefUpdate => [ref, null]);
  await updateRefs(mirror, deletions, remote.io);
  if (missing) await repackIfNeeded(mirror, remote);
}

interface Completion {
  /** The git caches that it used. */
  used: string[];
  /** Whether there was anything to fill in. */
  changed: boolean;
}

/** Fills in a checkout's large files and submodules, and theirs in turn. */
export async function completeCheckout(dir: string, parent: Remote, caches: Caches): Promise<Completion> {
  const pulled = await pullLargeFiles(dir, parent);
  const used: string[] = [];
  for (const submodule of await submodulesIn(dir, parent.url)) {
    const remote = { ...parent, url: submodule.url };
    const mirror = mirrorOf(caches.dir, publicAddress(submodule.url));
    const inner = join(dir, submodule.path);
    await withRepair(mirror, remote.io, async () => {
      await cache(mirror, remote, submodule, caches);
      await checkOut({ source: mirror, commit: submodule.commit, dir: inner }, remote.io);
    }).catch((error: unknown) => {
      throw submoduleFailure(error, submodule);
    });
    used.push(basename(mirror), ...(await completeCheckout(inner, remote, caches)).used);
  }
  return { used, changed: pulled || used.length > 0 };
}
