// The files on the list's branch. docs/nodes.md says what each holds.
import * as z from 'zod/mini';
import { time } from '../contract/fields.js';
import { Failure, messageOf } from '../system/failure.js';
import { MEGABYTE } from '../system/files/files.js';
import type { ExecResult } from '../system/process/process.js';
import { decodeText } from '../system/text/decode.js';
import { parseJson } from '../system/text/json.js';
import { clip, lastLines, shortCommit } from '../system/text/text.js';
import { RECIPIENT } from './age.js';
import { CERTNAME, NAME, POLICY_FILE, type Policy, parsePolicy } from './policy.js';
import { NODE_KEY } from './signing.js';

export const DEFAULT_BRANCH = 'papply-nodes';
export const LIST_LIMITS = { machines: 20_000, groups: 500, files: 200_000, fileKilobytes: 4096, megabytes: 200 };

const nodeKey = z.string().check(z.regex(NODE_KEY));
/** Fields that a later release adds are kept. */
const nodeEntry = z.looseObject({ key: nodeKey });
export type NodeEntry = z.infer<typeof nodeEntry>;
/** When a name last left the list or lost a key, and every key that it has lost. After a rename, its key was `kept`. */
const removal = z.looseObject({ at: time, keys: z.array(nodeKey), kept: z.optional(nodeKey) });
export type Removal = z.infer<typeof removal>;

export interface Group {
  /** Oldest first. A value names the one that it is for, counting from 1. */
  publicKeys: string[];
  /** Who has a copy of the newest private key. */
  readers: Set<Reader>;
}

/** A certname, `admins/NAME` or `pools/NAME`. */
export type Reader = string;
export const adminReader = (name: string): Reader => `admins/${name}`;
export const poolReader = (name: string): Reader => `pools/${name}`;

export const PATHS = {
  node: (certname: string): string => `nodes/${certname}.json`,
  removal: (certname: string): string => `removed/${certname}.json`,
  publicKeys: (group: string): string => `groups/${group}/public`,
  newestKey: (group: string, reader: Reader): string => `groups/${group}/${reader}.age`,
  /** One file for all readers, or each new key would make every copy longer. */
  olderKeys: (group: string): string => `groups/${group}/older`,
};

export interface NodeList {
  branch: string;
  commit: string;
  policyText: string;
  policy: Policy;
  nodes: ReadonlyMap<string, NodeEntry>;
  removed: ReadonlyMap<string, Removal>;
  /** Those that left the policy too, since old commits need their keys. */
  groups: ReadonlyMap<string, Group>;
  /** The content of files that the list has. */
  read(paths: readonly string[]): Promise<Buffer[]>;
}

/** Runs git on the repository that holds the list. */
type Git = (args: string[], input?: string) => Promise<ExecResult>;
type Place = Pick<NodeList, 'branch' | 'commit'>;

export function damagedList({ branch, commit }: Place, problem: string): Failure {
  return new Failure('fetch', `The node list on ${branch} is damaged at ${shortCommit(commit)}: ${problem}.`, {
    kind: 'node-list',
    hint: `Find the commit that did it with "git log origin/${branch}", and push a fix.`,
  });
}

/** Throws if the list has more of something than it may. */
function limit({ branch }: Place, what: string, count: number, most: number): void {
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

function parsePublicKeys(text: string): string[] | undefined {
  const keys = text.trim().split(/\s+/);
  return keys.every((key) => RECIPIENT.test(key)) ? keys : undefined;
}

/** Reads and checks all of the list but the private keys. Files that it does not know are ignored. */
export async function readNodeList(git: Git, place: Place): Promise<NodeList> {
  const files = await listFiles(git, place);
  const read: NodeList['read'] = (paths) => readFiles(git, place, files, paths);
  const readAll = async <T>(
    form: RegExp,
    names: RegExp,
    parse: (text: string) => T | undefined,
  ): Promise<Map<string, T>> => {
    const paths = [...files.keys()].filter((path) => form.test(path));
    const contents = paths.length > 0 ? await read(paths) : [];
    const entries = contents.map((content, index): [string, T] => {
      const [path = '', name = ''] = form.exec(paths[index] ?? '') ?? [];
      const value = names.test(name) ? parse(decodeText(content)) : undefined;
      if (value === undefined) throw damagedList(place, `${clip(path, 100)} is not as papply writes it`);
      return [name, value];
    });
    return new Map(entries);
  };

  const [policyFile = Buffer.of()] = await read([POLICY_FILE]);
  const policyText = decodeText(policyFile);
  let policy: Policy;
  try {
    policy = parsePolicy(policyText);
  } catch (error) {
    throw damagedList(place, `${POLICY_FILE}, ${messageOf(error)}`);
  }
  const [nodes, removed, publicKeys] = await Promise.all([
    readAll(/^nodes\/(.*)\.json$/, CERTNAME, (text) => parseJson(text, nodeEntry)),
    readAll(/^removed\/(.*)\.json$/, CERTNAME, (text) => parseJson(text, removal)),
    readAll(/^groups\/(.*)\/public$/, NAME, parsePublicKeys),
  ]);
  limit(place, 'machines', nodes.size, LIST_LIMITS.machines);
  limit(place, 'groups', publicKeys.size, LIST_LIMITS.groups);

  const groups = new Map(
    [...publicKeys].map(([name, keys]) => [name, { publicKeys: keys, readers: new Set<Reader>() }]),
  );
  for (const path of files.keys()) {
    const [, name, reader] = /^groups\/([\w-]+)\/([\w./-]+)\.age$/.exec(path) ?? [];
    if (!name || !reader) continue;
    if (!groups.get(name)?.readers.add(reader)) throw damagedList(place, `it has no ${PATHS.publicKeys(name)}`);
  }
  return { ...place, policyText, policy, nodes, removed, groups, read };
}

export type Members = Pick<NodeList, 'policy' | 'nodes' | 'removed'>;

/** The two files that give a reader a group's private keys. The second is empty while the group has had only one. */
export async function keyFilesOf(
  list: NodeList,
  group: string,
  reader: Reader,
): Promise<[copy: Buffer, older: Buffer]> {
  const hasOlder = (list.groups.get(group)?.publicKeys.length ?? 0) > 1;
  const paths = [PATHS.newestKey(group, reader), ...(hasOlder ? [PATHS.olderKeys(group)] : [])];
  const [copy = Buffer.of(), older = Buffer.of()] = await list.read(paths);
  return [copy, older];
}

/** The groups whose keys a reader has. */
export function groupsOf({ groups }: Pick<NodeList, 'groups'>, reader: Reader): string[] {
  return [...groups].flatMap(([name, { readers }]) => (readers.has(reader) ? name : []));
}
