// One rule serves every command: each reader has the keys of its groups, and a group that loses a key holder gets a new key.
import pMap from 'p-map';
import { newIdentity, recipientOf } from '../../node-list/age.js';
import { adminReader, groupsOf, type NodeList, PATHS, poolReader, type Reader } from '../../node-list/list.js';
import { groupsFor } from '../../node-list/policy.js';
import { fingerprintOf, recipientIn } from '../../node-list/signing.js';
import { wrapKeys } from '../../node-list/value.js';
import { Failure } from '../../system/failure.js';
import { type Admin, groupKeys } from './admin.js';
import type { FileChange } from './commit.js';

/** The list as a command wants it, before any key is handed out. */
export type Wanted = Pick<NodeList, 'policyText' | 'policy' | 'nodes' | 'removed'> & {
  /** The groups that get a new key in any case. */
  rekeyed?: ReadonlySet<string>;
};

/** What a change does to one machine, pool or admin. */
export interface ReaderChange {
  name: Reader;
  change: 'added' | 'removed' | 'new-key' | 'groups';
  fingerprint: string | null;
  gains: string[];
  loses: string[];
}

export interface Plan {
  changes: ReaderChange[];
  /** The groups that are new, and those that get a new key. */
  created: string[];
  rotated: string[];
}

interface Holder {
  key: string;
  groups: readonly string[];
}

/** A group that leaves the policy stays with the admins, so that its values are not lost. */
function holdersIn({ policy, nodes }: Wanted, allGroups: readonly string[]): Map<Reader, Holder> {
  return new Map<Reader, Holder>([
    ...[...policy.admins].map(([name, key]) => [adminReader(name), { key, groups: allGroups }] as const),
    ...[...policy.pools].map(
      ([name, { key, groups }]) =>
        [poolReader(name), { key, groups: groups.filter((each) => policy.groups.has(each)) }] as const,
    ),
    ...[...nodes].map(([name, { key }]) => [name, { key, groups: groupsFor(policy, name) }] as const),
  ]);
}

/** The change from the list for which keys were last handed out. */
export class Grants {
  readonly #list: NodeList;
  readonly #groups: string[];
  readonly #before: Map<Reader, Holder>;
  readonly #after: Map<Reader, Holder>;
  readonly plan: Plan;

  constructor(list: NodeList, wanted: Wanted) {
    this.#list = list;
    this.#groups = [...new Set([...list.groups.keys(), ...wanted.policy.groups.keys()])];
    this.#before = holdersIn(list, []);
    this.#after = holdersIn(wanted, this.#groups);
    const readers = new Set([...this.#before.keys(), ...this.#after.keys()]);
    this.plan = {
      changes: [...readers].flatMap((reader) => this.#changeOf(reader) ?? []),
      created: this.#groups.filter((group) => !list.groups.has(group)),
      rotated: [...list.groups.keys()].filter((group) => wanted.rekeyed?.has(group) || this.#losesKeyHolder(group)),
    };
  }

  #changeOf(name: Reader): ReaderChange | undefined {
    const [before, after] = [this.#before.get(name), this.#after.get(name)];
    const [had, has] = [groupsOf(this.#list, name), after?.groups ?? []];
    const change = !after ? 'removed' : !before ? 'added' : before.key === after.key ? 'groups' : 'new-key';
    const gains = has.filter((group) => change === 'new-key' || !had.includes(group));
    const loses = had.filter((group) => !has.includes(group));
    const key = (after ?? before)?.key;
    if (change === 'groups' && gains.length + loses.length === 0) return undefined;
    return { name, change, fingerprint: key ? fingerprintOf(key) : null, gains, loses };
  }

  #membersOf(group: string): [Reader, Holder][] {
    return [...this.#after].filter(([, { groups }]) => groups.includes(group));
  }

  /** It goes by keys, so a machine that only changes its name costs no password. */
  #losesKeyHolder(group: string): boolean {
    const staying = new Set(this.#membersOf(group).map(([, { key }]) => key));
    return [...(this.#list.groups.get(group)?.readers ?? [])].some(
      (reader) => !staying.has(this.#before.get(reader)?.key ?? ''),
    );
  }

  async #groupFiles(group: string, admin: Admin): Promise<FileChange[]> {
    const { readers = new Set<Reader>(), publicKeys = [] } = this.#list.groups.get(group) ?? {};
    const needsKey = publicKeys.length === 0 || this.plan.rotated.includes(group);
    const members = new Map(this.#membersOf(group));
    const lacking = [...members].filter(
      ([reader, { key }]) => needsKey || !readers.has(reader) || key !== this.#before.get(reader)?.key,
    );
    const files = [...readers]
      .filter((reader) => !members.has(reader))
      .map((reader): FileChange => [PATHS.newestKey(group, reader), null]);
    if (lacking.length === 0) return files;

    // The old keys stay, so that old commits still open.
    const identities = publicKeys.length > 0 ? await groupKeys(this.#list, group, admin) : [];
    if (needsKey) {
      const identity = await newIdentity();
      const recipient = await recipientOf(identity);
      files.push([PATHS.publicKeys(group), `${[...publicKeys, recipient].join('\n')}\n`]);
      if (identities.length > 0) files.push([PATHS.olderKeys(group), await wrapKeys(recipient, identities)]);
      identities.push(identity);
    }
    const copyFor = async ([reader, { key }]: [Reader, Holder]): Promise<FileChange> => [
      PATHS.newestKey(group, reader),
      await wrapKeys(recipientIn(key), identities.slice(-1)).catch(() => Promise.reject(badKey(reader))),
    ];
    return files.concat(await pMap(lacking, copyFor, { concurrency: 8 }));
  }

  /** The files in groups/ that change. */
  async files(admin: Admin): Promise<FileChange[]> {
    return (await pMap(this.#groups, (group) => this.#groupFiles(group, admin), { concurrency: 4 })).flat();
  }
}

function badKey(reader: Reader): Failure {
  return new Failure('credentials', `The key of ${reader} is not a valid age key.`, {
    hint: 'Check that all of it was copied.',
  });
}
