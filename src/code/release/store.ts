import { readlinkSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { folderFacts } from '../../contract/folder.js';
import { type Paths, subdirLinks } from '../../state/paths.js';
import { bestEffort, orUndefined } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { ensureDir, listDir, remove, temporaryName } from '../../system/files/files.js';
import { listTree } from '../../system/files/tree.js';
import { readJson, writeJson } from '../../system/text/json.js';
import { formatOfCommit } from '../git/git-dir.js';
import { contentHash, fingerprint, type ReleaseEntry } from './fingerprint.js';
import { keepAsSpare } from './spare.js';

/** A git address, the names to try there in turn, and the proxy that r10k.yaml gives it. A login in either is `***`. */
const followedRefs = z.object({ url: z.string(), refs: z.array(z.string()), proxy: z.optional(z.string()) });

/** A Puppetfile module as it was installed. */
export const installedModule = z.object({
  name: z.string(),
  /** The commit, or the version from a Forge. */
  version: z.string(),
  /** Whether the Puppetfile names a commit, so that a signature covers it. */
  exact: z.boolean(),
  /** Set for a Forge module with no version. Each machine keeps the one that was newest when it first asked. */
  unversioned: z.optional(z.boolean()),
  /** Where to look for a newer one: in git, or `latest` if only r10k can tell. */
  follows: z.nullable(z.union([z.literal('latest'), followedRefs])),
});
export type InstalledModule = z.infer<typeof installedModule>;

/** Where a module is in its release. One from git also has its folder in r10k's cache, and a name for its commit there. */
export const moduleCopy = z.object({
  folder: z.string(),
  git: z.optional(z.object({ cache: z.string(), ref: z.string(), commit: z.string() })),
});
export type ModuleCopy = z.infer<typeof moduleCopy>;

const releaseInfo = z.object({
  id: z.string(),
  serial: z.number(),
  url: z.string(),
  commit: z.string(),
  subject: z.string(),
  author: z.optional(z.string()),
  /** The branch that it was made for, and whether its modules depend on that. */
  branch: z.string(),
  tiedToBranch: z.boolean(),
  /** Set for a snapshot of a folder. */
  folder: z.optional(folderFacts),
  /** Stands for the settings that shaped it. */
  recipe: z.string(),
  modules: z.array(installedModule),
  /** Stands for r10k.yaml as it was. papply 1.0.0 did not note it. */
  r10kSettings: z.optional(z.string()),
  /** Set if a later release with the same `installKey` may copy the modules. */
  reusable: z.optional(z.object({ key: z.string(), copies: z.array(moduleCopy) })),
  /** The names of the git caches that it came from. */
  mirrors: z.array(z.string()),
  fingerprint: z.string(),
  content: z.string(),
  /** Set if `content` is made from git's names for the files. */
  blobs: z.optional(z.enum(['sha1', 'sha256'])),
});
export type ReleaseInfo = z.infer<typeof releaseInfo>;

const RELEASE_ID = /^[0-9a-f]{12}-[0-9a-f]{16}/;

export function releaseDir(paths: Paths, id: string): string {
  return join(paths.releases, id);
}

/** Newest first. A release counts once its description is there, which is written last. */
export function allReleases(paths: Paths): ReleaseInfo[] {
  const files = listDir(paths.releases).filter((name) => name.endsWith('.json'));
  return files
    .flatMap((name) => readJson(releaseDir(paths, name), releaseInfo) ?? [])
    .sort((a, b) => b.serial - a.serial);
}

export function releasesOf({ paths, url }: { paths: Paths; url: string }): ReleaseInfo[] {
  return allReleases(paths).filter((info) => info.url === url);
}

export function isIntact(paths: Paths, info: ReleaseInfo, emit: Emit): boolean {
  const dir = releaseDir(paths, info.id);
  const now = orUndefined(() => fingerprint(listTree(dir)));
  if (now === info.fingerprint) return true;
  if (orUndefined(() => contentHash(listTree(dir), info.blobs)) !== info.content) return false;
  bestEffort(`update ${dir}.json`, emit, () => writeJson(`${dir}.json`, { ...info, fingerprint: now }));
  return true;
}

/** The folder of a release, unless it was edited or is gone. */
export function intactDir(paths: Paths, info: ReleaseInfo, emit: Emit): string | undefined {
  return isIntact(paths, info, emit) ? releaseDir(paths, info.id) : undefined;
}

/** What its maker knows of a release. */
interface ReleaseFacts extends Omit<ReleaseInfo, 'serial' | 'fingerprint' | 'content' | 'blobs'> {
  /** All that it holds, if its maker has looked since the last change. */
  entries?: ReleaseEntry[];
}

/** Has `build` fill a temporary folder, which becomes a release only once it is whole. */
export async function createRelease(
  paths: Paths,
  emit: Emit,
  build: (dir: string) => Promise<ReleaseFacts>,
): Promise<ReleaseInfo> {
  const dir = temporaryName(join(ensureDir(paths.releases), 'new'));
  try {
    return storeRelease(paths, dir, await build(dir), emit);
  } finally {
    remove(dir);
  }
}

/** Moves a finished checkout into place, unless the same release is there untouched. */
function storeRelease(paths: Paths, finished: string, { entries, ...facts }: ReleaseFacts, emit: Emit): ReleaseInfo {
  const all = allReleases(paths);
  const twin = all.find(({ id }) => id === facts.id);
  const dir = releaseDir(paths, facts.id);
  const isThere = twin !== undefined && isIntact(paths, twin, emit);
  const held: ReleaseEntry[] = isThere ? listTree(dir) : (entries ?? listTree(finished));
  const blobs = held.some(({ blob }) => blob) ? formatOfCommit(facts.commit) : undefined;
  const info = {
    ...facts,
    serial: (all[0]?.serial ?? 0) + 1,
    fingerprint: fingerprint(held),
    content: contentHash(held, blobs),
    blobs,
  };
  if (!isThere) {
    remove(`${dir}.json`);
    remove(dir);
    renameSync(finished, dir);
  }
  writeJson(`${dir}.json`, info);
  return info;
}

/** Each environment's symlink, with the release that it leads to. */
export function linkedReleases(paths: Paths): Map<string, string> {
  const linked = new Map<string, string>();
  for (const link of listDir(paths.environments).map((name) => join(paths.environments, name))) {
    const id = /\/releases\/([0-9a-f]{12}-[0-9a-f]{16})/.exec(orUndefined(() => readlinkSync(link)) ?? '')?.[1];
    if (id) linked.set(link, id);
  }
  return linked;
}

/** Removes every release but `needed` and the newest from git, with the symlinks and git caches that only those used. */
export function pruneReleases(paths: Paths, needed: readonly string[], ownMirror = ''): void {
  const fromGit = allReleases(paths).filter(({ folder }) => !folder);
  const keep = new Set([...needed, fromGit[0]?.id]);
  for (const [link, id] of linkedReleases(paths)) {
    if (keep.has(id)) continue;
    const { top, nested } = subdirLinks(paths.environments, basename(link));
    for (const each of [nested, top, link]) remove(each);
  }
  const spare = fromGit.find(({ id }) => !keep.has(id));
  if (spare) {
    remove(`${releaseDir(paths, spare.id)}.json`);
    keepAsSpare(releaseDir(paths, spare.id), spare.fingerprint, paths);
  }
  // In reverse, a description goes before its folder.
  for (const name of listDir(paths.releases).reverse()) {
    if (RELEASE_ID.test(name) && !keep.has(basename(name, '.json'))) remove(releaseDir(paths, name));
  }
  const used = new Set([basename(ownMirror), ...allReleases(paths).flatMap(({ mirrors }) => mirrors)]);
  for (const name of listDir(paths.mirrors)) {
    if (/^[0-9a-f]{16}\.git$/.test(name) && !used.has(name)) remove(join(paths.mirrors, name));
  }
}
