import {
  appendFileSync,
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { environmentConf, leadsOut } from '../../puppet/environment-conf.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { chunksOf, listDir, MEGABYTE, statIfExists } from '../../system/files/files.js';
import { which } from '../../system/process/environment.js';
import { lastLines, someOf } from '../../system/text/text.js';
import {
  type Head,
  hasChanges,
  headOf,
  namesKnownToGit,
  type WorkingCopy,
  workingCopyOf,
} from '../git/working-copy.js';
import { parsePuppetfile, readPuppetfile } from '../release/puppetfile.js';

const MAX_FILES = 100_000;
export const MAX_BYTES = 1024 * MEGABYTE;

export interface FolderOptions {
  subdir?: string;
  modulepath?: string;
  /** Real paths that are no part of the code, such as papply's own state. */
  leaveOut?: readonly string[];
  /** For a caller that cannot know the subdir: look for modules beside every Puppetfile and environment.conf. */
  anySubdir?: boolean;
}

/** What a snapshot of a folder holds. Paths are relative to `root`. */
export interface FolderListing extends Head {
  /** The folder's real path. */
  root: string;
  /** Files and symlinks that git does not ignore. Where there is no git, empty folders are listed too. */
  files: string[];
  /** The files of the modules that git ignores as a whole, which is how r10k's are kept. */
  ignoredModules: string[];
  /** Whether `files` differ from the commit, or there is none. */
  dirty: boolean;
}

/** What git does not ignore, and the folders that lead there. */
interface GitFiles {
  names: Set<string>;
  folders: Set<string>;
}

interface Walk {
  root: string;
  leaveOut: readonly string[];
  io: Io;
  count: number;
  bytes: number;
  special: string[];
  emptySubmodules: string[];
  /** The checkouts inside the folder. */
  nested: WorkingCopy[];
}

/** The folders that lead to these paths. */
export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let up = dirname(path); up !== '.' && !folders.has(up); up = dirname(up)) folders.add(up);
  }
  return folders;
}

async function gitFilesIn(copy: WorkingCopy, { root, io }: Walk): Promise<GitFiles | undefined> {
  const answer = which('git') ? await namesKnownToGit(copy, io) : { error: 'git is not installed.' };
  if ('error' in answer) {
    const reason = lastLines(answer.error);
    io.emit('warning', `${copy.top}/.git cannot be read, so the files that git ignores are taken too: ${reason}`);
    return undefined;
  }
  // A checkout that ignores the whole folder, as one of dotfiles does, has no say in it.
  if (answer.names.length === 0 && copy.top !== copy.dir) return undefined;
  const names = new Set(answer.names.map((name) => join(relative(root, copy.dir), name)));
  return { names, folders: foldersOf(names) };
}

function tooLarge(root: string, limit: string): Failure {
  return new Failure('release', `${root} holds more than ${limit}, which is too much for a snapshot.`, {
    hint: 'Name the folder that has the Puppet code, or have git ignore what is not part of it.',
  });
}

/** Adds what is at `path` to `found`. It follows no symlink. */
async function visit(path: string, known: GitFiles | undefined, found: string[], walk: Walk): Promise<void> {
  const { root } = walk;
  const full = join(root, path);
  const stats = lstatSync(full, { throwIfNoEntry: false });
  if (!stats && path.includes('\uFFFD')) {
    throw new Failure('release', `The name of ${full} is not UTF-8.`, { hint: 'Rename it, or have git ignore it.' });
  }
  if (!stats || walk.leaveOut.includes(full)) return;
  if (++walk.count > MAX_FILES) throw tooLarge(root, `${MAX_FILES.toLocaleString('en')} files`);
  if (stats.isDirectory()) return visitFolder(path, known, found, walk);
  if (known && !known.names.has(path)) return;
  walk.bytes += stats.size;
  if (walk.bytes > MAX_BYTES) throw tooLarge(root, '1 GB');
  (stats.isFile() || stats.isSymbolicLink() ? found : walk.special).push(path);
}

async function visitFolder(path: string, outer: GitFiles | undefined, found: string[], walk: Walk): Promise<void> {
  const dir = join(walk.root, path);
  const names = listDir(dir);
  let known = outer;
  if (outer?.names.has(path) && names.includes('.git')) {
    walk.nested.push({ top: dir, dir });
    known = await gitFilesIn({ top: dir, dir }, walk);
  }
  if (names.length === 0 && outer?.names.has(path)) walk.emptySubmodules.push(path);
  if (names.length === 0 && !outer && path) found.push(path);
  for (const child of names.filter((name) => name !== '.git').map((name) => join(path, name))) {
    if (!known || known.names.has(child) || known.folders.has(child)) await visit(child, known, found, walk);
  }
}

/** The modules in the folder's modulepath, and those that its Puppetfile names. */
function modulesIn(root: string, { subdir = '', modulepath = '' }: FolderOptions): string[] {
  const environment = join(root, subdir);
  const { moduledirs, modules } = parsePuppetfile(orUndefined(() => readPuppetfile(environment)) ?? '');
  const given = modulepath.split(':').filter(Boolean);
  const own = [...given, ...moduledirs, ...(environmentConf(environment).modulepath?.split(':') ?? [])];
  const folders = [...given.map((each) => resolve(root, each)), ...own.map((each) => resolve(environment, each))];
  const inside = (path: string): boolean => !leadsOut(root, path) && statIfExists(path)?.isDirectory() === true;
  const held = folders.filter(inside).flatMap((folder) => {
    if (lstatSync(folder).isSymbolicLink()) return [folder];
    return listDir(folder).flatMap((name) => (/^[a-z]\w*$/.test(name) ? [join(folder, name)] : []));
  });
  const all = [...held, ...modules.map((module) => resolve(environment, module))];
  const direct = all.filter((path) => inside(path) && realpathSync(dirname(path)) === dirname(path));
  return [...new Set(direct.map((path) => relative(root, path)))].filter(Boolean);
}

async function listIgnoredModules(files: string[], options: FolderOptions, walk: Walk): Promise<string[]> {
  const taken = new Set([...files, ...foldersOf(files), ...walk.emptySubmodules]);
  const found: string[] = [];
  const markers = options.anySubdir ? files.filter((file) => /\/(Puppetfile|environment\.conf)$/.test(file)) : [];
  const subdirs = new Set([options.subdir, ...markers.map((file) => dirname(file))]);
  for (const module of new Set([...subdirs].flatMap((subdir) => modulesIn(walk.root, { ...options, subdir })))) {
    if (!taken.has(module)) await visit(module, undefined, found, walk);
  }
  return [...new Set(found)];
}

function realFolder(dir: string): string {
  const stats = statIfExists(dir);
  if (!stats?.isDirectory()) {
    throw new Failure('fetch', stats ? `${dir} is not a folder.` : `The folder ${dir} does not exist.`, {
      kind: 'no-such-code',
      hint: 'Name the top of your Puppet code, which usually has manifests/ and environment.conf.',
    });
  }
  const root = realpathSync(dir);
  if (root === '/') throw tooLarge(root, 'Puppet code');
  return root;
}

/** Finds what a snapshot of a folder holds. It needs no root, and never writes there. */
export async function listFolder(dir: string, options: FolderOptions, io: Io): Promise<FolderListing> {
  const root = realFolder(dir);
  const leaveOut = options.leaveOut ?? [];
  const walk: Walk = { root, leaveOut, io, count: 0, bytes: 0, special: [], emptySubmodules: [], nested: [] };
  const copy = workingCopyOf(root);
  const known = copy && (await gitFilesIn(copy, walk));
  const files: string[] = [];
  await visitFolder('', known, files, walk);
  const ignoredModules = known ? await listIgnoredModules(files, options, walk) : [];
  const { special, emptySubmodules, nested } = walk;
  if (special.length > 0) io.emit('warning', `Sockets, pipes and devices are left out: ${someOf(special)}.`);
  if (emptySubmodules.length > 0) {
    const hint = 'Run "git submodule update --init --recursive".';
    io.emit('warning', `These submodules are not checked out: ${someOf(emptySubmodules)}. ${hint}`);
  }
  if (!copy || !known) return { root, files, ignoredModules, dirty: true };
  const head = await headOf(copy, io);
  let dirty = !head.commit || emptySubmodules.length > 0;
  for (const each of [copy, ...nested]) dirty ||= await hasChanges(each, io);
  return { root, files, ignoredModules, ...head, dirty };
}

function makeFolder(dir: string): void {
  if (existsSync(dir)) return;
  makeFolder(dirname(dir));
  mkdirSync(dir);
  chmodSync(dir, 0o755);
}

/** Copies listed files, with the modes that a git checkout would give them. Symlinks stay as they are. */
export function copyFiles(root: string, files: readonly string[], into: string): void {
  makeFolder(into);
  for (const folder of foldersOf(files)) makeFolder(join(into, folder));
  for (const file of files) {
    const [from, to] = [join(root, file), join(into, file)];
    const stats = lstatSync(from);
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), to);
    else if (stats.isDirectory()) makeFolder(to);
    else if (stats.isFile()) {
      // From Node 22, root's `copyFileSync` would give the copy to the original's owner.
      writeFileSync(to, '', { flag: 'wx', mode: 0o600 });
      for (const part of chunksOf(from)) appendFileSync(to, part);
      chmodSync(to, stats.mode & 0o100 ? 0o755 : 0o644);
    }
  }
}
