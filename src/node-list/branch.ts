// Reads the files of one commit of the list, within the limits.
import { Failure } from '../system/failure.js';
import { MEGABYTE } from '../system/files/files.js';
import type { ExecResult } from '../system/process/process.js';
import { decodeText } from '../system/text/decode.js';
import { clip, lastLines, shortCommit } from '../system/text/text.js';

export const LIST_LIMITS = { machines: 20_000, groups: 500, files: 200_000, fileKilobytes: 4096, megabytes: 200 };

/** Runs git on the repository that holds the list. */
export type Git = (args: string[], input?: string) => Promise<ExecResult>;
export interface Place {
  branch: string;
  commit: string;
}

export function damagedList({ branch, commit }: Place, problem: string): Failure {
  return new Failure('fetch', `The node list on ${branch} is damaged at ${shortCommit(commit)}: ${problem}.`, {
    kind: 'node-list',
    hint: `Find the commit that did it with "git log origin/${branch}", and push a fix.`,
  });
}

/** Throws if the list has more of something than it may. */
export function limit({ branch }: Place, what: string, count: number, most: number): void {
  if (count <= most) return;
  const [found, allowed] = [Math.ceil(count), most].map((each) => each.toLocaleString('en'));
  throw new Failure('fetch', `The node list on ${branch} has ${found} ${what}, and the limit is ${allowed}.`, {
    kind: 'node-list',
    hint: 'Take out what is no longer needed, or give a part of the site a list of its own.',
  });
}

async function output(git: Git, args: string[], input?: string): Promise<Buffer> {
  const { ok, bytes, stderr } = await git(args, input);
  if (ok) return bytes;
  throw new Failure('fetch', `git ${args[0]} could not read the node list: ${lastLines(stderr)}`, {
    kind: 'node-list',
  });
}

/** The id of each file, by its path. */
async function listFiles(git: Git, place: Place): Promise<Map<string, string>> {
  const entries = (await output(git, ['ls-tree', '--full-tree', '-rlz', place.commit])).toString().split('\0');
  limit(place, 'files', entries.length - 1, LIST_LIMITS.files);
  const files = new Map<string, string>();
  let bytes = 0;
  for (const entry of entries) {
    const [, id, size, path] = /^\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    if (!id || !path) continue;
    limit(place, `kB in ${clip(path, 100)}`, Number(size) / 1024, LIST_LIMITS.fileKilobytes);
    bytes += Number(size);
    files.set(path, id);
  }
  limit(place, 'MB', bytes / MEGABYTE, LIST_LIMITS.megabytes);
  return files;
}

async function readFiles(
  git: Git,
  place: Place,
  files: Map<string, string>,
  paths: readonly string[],
): Promise<Buffer[]> {
  const batch = await output(git, ['cat-file', '--batch'], paths.map((path) => `${files.get(path)}\n`).join(''));
  let end = -1;
  return paths.map((path) => {
    const start = batch.indexOf('\n', end + 1) + 1;
    const size = / blob (\d+)\n$/.exec(batch.toString('latin1', end + 1, start))?.[1];
    if (!size) throw damagedList(place, `it has no ${path}`);
    end = start + Number(size);
    return batch.subarray(start, end);
  });
}

export interface Branch {
  paths: ReadonlySet<string>;
  /** The content of files that it has. */
  read(paths: readonly string[]): Promise<Buffer[]>;
  /** The files whose paths have a `form`, by its first group. `parse` gives undefined for a damaged one. */
  readAll<T>(
    form: RegExp,
    parse: (text: string, name: string) => T | undefined,
    among?: Iterable<string>,
  ): Promise<Map<string, T>>;
}

export async function openBranch(git: Git, place: Place): Promise<Branch> {
  const files = await listFiles(git, place);
  const read: Branch['read'] = async (paths) => (paths.length > 0 ? readFiles(git, place, files, paths) : []);
  const readAll: Branch['readAll'] = async (form, parse, among = files.keys()) => {
    const paths = [...among].filter((path) => form.test(path) && files.has(path));
    const entries = (await read(paths)).map((content, index) => {
      const [path = '', name = ''] = form.exec(paths[index] ?? '') ?? [];
      const value = parse(decodeText(content), name);
      if (value === undefined) throw damagedList(place, `${clip(path, 100)} is not in papply's format`);
      return [name, value] as const;
    });
    return new Map(entries);
  };
  return { paths: new Set(files.keys()), read, readAll };
}
