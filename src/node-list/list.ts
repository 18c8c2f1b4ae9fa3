// The files on the list's branch. docs/reference/formats.md says what each holds.
import * as z from 'zod/mini';
import { time } from '../contract/fields.js';
import { messageOf } from '../system/failure.js';
import { decodeText } from '../system/text/decode.js';
import { parseJson } from '../system/text/json.js';
import { RECIPIENT } from './age.js';
import { type Branch, damagedList, type Git, LIST_LIMITS, limit, openBranch, type Place } from './branch.js';
import { type Shared, shared } from './exports/entry.js';
import { CERTNAME, NAME, POLICY_FILE, type Policy, parsePolicy } from './policy.js';
import { NODE_KEY } from './signing.js';

export const DEFAULT_BRANCH = 'papply-nodes';

const nodeKey = z.string().check(z.regex(NODE_KEY));
const pins = z.optional(z.record(z.string(), z.string()));
/** `held` has what the machine now says in place of some `pinned` values. Fields that a later release adds are kept. */
const nodeEntry = z.looseObject({ key: nodeKey, pinned: pins, held: pins });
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
  entry: (certname: string): string => `exports/${certname}.json`,
  shared: 'exports.json',
  removal: (certname: string): string => `removed/${certname}.json`,
  publicKeys: (group: string): string => `groups/${group}/public`,
  newestKey: (group: string, reader: Reader): string => `groups/${group}/${reader}.age`,
  /** One file for all readers, or each new key would make every copy longer. */
  olderKeys: (group: string): string => `groups/${group}/older`,
};

export interface NodeList extends Place, Branch {
  policyText: string;
  policy: Policy;
  nodes: ReadonlyMap<string, NodeEntry>;
  removed: ReadonlyMap<string, Removal>;
  /** Those that left the policy too, since old commits need their keys. */
  groups: ReadonlyMap<string, Group>;
  /** What every entry has of the policy. It is unset until `nodes update` has filled the list. */
  shared?: Shared;
}

function parsePublicKeys(text: string): string[] | undefined {
  const keys = text.trim().split(/\s+/);
  return keys.every((key) => RECIPIENT.test(key)) ? keys : undefined;
}

/** Reads and checks all of the list but the private keys and the exports. Files that it does not know are ignored. */
export async function readNodeList(git: Git, place: Place): Promise<NodeList> {
  const { paths, read, readAll } = await openBranch(git, place);
  const readNamed = <T>(form: RegExp, names: RegExp, parse: (text: string) => T | undefined): Promise<Map<string, T>> =>
    readAll(form, (text, name) => (names.test(name) ? parse(text) : undefined));

  const [policyFile = Buffer.of()] = await read([POLICY_FILE]);
  const policyText = decodeText(policyFile);
  let policy: Policy;
  try {
    policy = parsePolicy(policyText);
  } catch (error) {
    throw damagedList(place, `${POLICY_FILE}, ${messageOf(error)}`);
  }
  const [nodes, removed, publicKeys, filled] = await Promise.all([
    readNamed(/^nodes\/(.*)\.json$/, CERTNAME, (text) => parseJson(text, nodeEntry)),
    readNamed(/^removed\/(.*)\.json$/, CERTNAME, (text) => parseJson(text, removal)),
    readNamed(/^groups\/(.*)\/public$/, NAME, parsePublicKeys),
    readAll(/^exports\.json$/, (text) => parseJson(text, shared)),
  ]);
  limit(place, 'machines', nodes.size, LIST_LIMITS.machines);
  limit(place, 'groups', publicKeys.size, LIST_LIMITS.groups);

  const groups = new Map(
    [...publicKeys].map(([name, keys]) => [name, { publicKeys: keys, readers: new Set<Reader>() }]),
  );
  for (const path of paths) {
    const [, name, reader] = /^groups\/([\w-]+)\/([\w./-]+)\.age$/.exec(path) ?? [];
    if (!name || !reader) continue;
    if (!groups.get(name)?.readers.add(reader)) throw damagedList(place, `it has no ${PATHS.publicKeys(name)}`);
  }
  return { ...place, policyText, policy, nodes, removed, groups, shared: filled.get(''), paths, read, readAll };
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
