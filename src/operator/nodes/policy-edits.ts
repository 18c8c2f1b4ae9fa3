// The commands that change policy.yaml: a new list, a group, a pool, an admin.
import { isMap } from 'yaml';
import { workingCopyOf } from '../../code/git/working-copy.js';
import { IDENTITY, RECIPIENT, recipientOf } from '../../node-list/age.js';
import { damagedKey, ensureIdentity, ensureNodeKey } from '../../node-list/key-file.js';
import type { NodeList } from '../../node-list/list.js';
import { type EXPORT_SECTIONS, NAME, NAME_RULE, PATTERN, PATTERN_RULE, parsePolicy } from '../../node-list/policy.js';
import { revokedKeys } from '../../node-list/standing.js';
import { Failure, usage } from '../../system/failure.js';
import { clip, didYouMean, someOf } from '../../system/text/text.js';
import { initScratch, listBranches } from '../git/operator-git.js';
import type { Draft, Edit, Start } from './change.js';
import { revoke } from './machine-edits.js';

type Section = 'admins' | 'groups' | 'pools';

export function checkName(name: string, what: string): string {
  if (NAME.test(name)) return name;
  throw usage(`"${clip(name, 80)}" cannot be the name of ${what}.`, `A name has only ${NAME_RULE}.`);
}

export function checkPatterns(patterns: readonly string[]): string[] {
  const bad = patterns.find((pattern) => !PATTERN.test(pattern));
  if (bad === undefined) return [...new Set(patterns)];
  throw usage(`"${clip(bad, 80)}" is not a pattern.`, `A pattern is ${PATTERN_RULE}. Put it in quotes, as in 'db*'.`);
}

/** Throws unless the policy has that name in a section. */
export function requireEntry({ policy }: NodeList, section: Section, name: string): void {
  if (policy[section].has(name)) return;
  const names = [...policy[section].keys()];
  const known = names.length > 0 ? `It has: ${someOf(names)}.` : `It has no ${section} at all.`;
  throw usage(`The node list has no ${section.slice(0, -1)} "${clip(name, 80)}".`, didYouMean(name, names) ?? known);
}

function setEntry({ policy }: Draft, section: Section, name: string, value: unknown): void {
  const entries = policy.get(section);
  if (isMap(entries)) entries.flow &&= entries.items.length > 0;
  else policy.set(section, policy.createNode({}));
  policy.setIn([section, name], policy.createNode(value));
}

export async function adminKeyIn(file: string): Promise<string> {
  return recipientOf(await ensureIdentity(file)).catch(() => Promise.reject(damagedKey(file)));
}

/** A list with one admin, and nothing else. */
export function newList(admin: string, identityFile: string): Start {
  return async ({ git, branch }, found) => {
    if (found) {
      throw new Failure('settings', `${git.address} has a node list already, on ${branch}.`, {
        hint: 'To add a group to it, run: papply nodes group NAME PATTERN',
      });
    }
    await initScratch(git, (await listBranches(git)).values().next().value);
    const policyText = [
      '# The policy of papply\'s node list. "papply nodes" edits it, and hands out the keys.',
      'admins:',
      `  ${admin}: ${await adminKeyIn(identityFile)}\n`,
    ].join('\n');
    const empty = {
      nodes: new Map(),
      removed: new Map(),
      groups: new Map(),
      paths: new Set<string>(),
      read: async () => [],
      readAll: async () => new Map(),
    };
    return { branch, commit: '', policyText, policy: parsePolicy(policyText), ...empty };
  };
}

export function setGroups(groups: ReadonlyMap<string, readonly string[]>, subject: string): Edit {
  return (draft) => {
    for (const [name, patterns] of groups) setEntry(draft, 'groups', name, patterns);
    return subject;
  };
}

export function removeGroup(name: string): Edit {
  return ({ policy }, list) => {
    requireEntry(list, 'groups', name);
    policy.deleteIn(['groups', name]);
    return `Remove the group ${name}`;
  };
}

export function editSection(
  section: (typeof EXPORT_SECTIONS)[number],
  values: readonly string[],
  remove: boolean,
): Edit {
  return ({ policy }, list) => {
    const old = list.policy[section];
    const absent = remove && values.find((value) => !old.includes(value));
    if (absent) throw usage(`"${clip(absent, 80)}" is not in ${section}.`, didYouMean(absent, old));
    const next = remove ? old.filter((value) => !values.includes(value)) : [...new Set([...old, ...values])];
    if (next.length !== old.length) policy.set(section, policy.createNode(next));
    return `${remove ? 'Take from' : 'Add to'} ${section}: ${someOf(values, 5)}`;
  };
}

export function rekey(groups: readonly string[]): Edit {
  return ({ rekeyed }, list) => {
    for (const group of groups) {
      requireEntry(list, 'groups', group);
      rekeyed.add(group);
    }
    return groups.length > 0 ? `Give ${someOf(groups, 3)} a new key` : 'Hand out the keys after an edit by hand';
  };
}

export function setAdmin(name: string, key: string): Edit {
  if (IDENTITY.test(key))
    throw usage(
      'That is a private key, which its owner should now replace.',
      'Give the public one, which "papply nodes admin" shows.',
    );
  if (!RECIPIENT.test(key))
    throw usage(`"${clip(key, 80)}" is not an age public key.`, 'The new admin gets theirs from "papply nodes admin".');
  return (draft, { policy }) => {
    const [owner] = [...policy.admins].find(([, each]) => each === key) ?? [];
    if (owner && owner !== name)
      throw usage(`That is the key of the admin ${owner}.`, 'Each admin needs a key of their own.');
    if (!owner && policy.admins.has(name))
      throw usage(
        `The admin ${name} has another key.`,
        `Add the new key under another name, and then run:\n  papply nodes admin ${name} --remove`,
      );
    setEntry(draft, 'admins', name, key);
    return `Add the admin ${name}`;
  };
}

export function removeAdmin(name: string): Edit {
  return ({ policy }, list, admin) => {
    requireEntry(list, 'admins', name);
    if (name === admin.name)
      throw usage('You cannot remove yourself, since you would know the new keys.', 'Ask another admin.');
    policy.deleteIn(['admins', name]);
    return `Remove the admin ${name}`;
  };
}

/** A pool's lost keys are filed as a machine's are, under a name that says so. */
function revokePoolKey(draft: Draft, { policy }: NodeList, name: string): void {
  revoke(draft, `_pool.${name}`, policy.pools.get(name)?.key);
}

export interface PoolChange {
  patterns: readonly string[];
  groups: readonly string[];
  /** Has the pool's private key, which is made if the file is missing. */
  keyFile?: string;
  replace: boolean;
}

async function poolKey(name: string, list: NodeList, { keyFile, replace }: PoolChange): Promise<string> {
  const old = list.policy.pools.get(name)?.key;
  if (!keyFile) {
    if (old && !replace) return old;
    throw usage('The pool needs a file for its key.', 'Give --key-file FILE. It is made if it is missing.');
  }
  const refuse = (problem: string, hint: string): Failure => usage(`The key in ${keyFile} ${problem}.`, hint);
  const checkout = workingCopyOf(process.cwd())?.top;
  if (checkout && keyFile.startsWith(`${checkout}/`))
    throw refuse('could be committed from there', 'Name a file outside the checkout.');
  const key = await ensureNodeKey(keyFile);
  const { admins, pools } = list.policy;
  const isTaken =
    [...list.nodes.values(), ...pools.values()].some((each) => each.key === key) ||
    [...admins.values()].some((each) => key.startsWith(each));
  if (key === old && !replace) return key;
  if (isTaken || revokedKeys(list).has(key))
    throw refuse('is on the list already, or was removed', 'Name a new file, and a new key is made.');
  if (old && !replace) throw refuse(`is not the key of the pool ${name}`, 'To revoke the old key, add --replace.');
  return key;
}

/** What is not given stays as it is. */
export function setPool(name: string, change: PoolChange): Edit {
  return async (draft, list) => {
    const old = list.policy.pools.get(name);
    const patterns = change.patterns.length > 0 ? change.patterns : old?.patterns;
    const groups = change.groups.length > 0 ? change.groups : (old?.groups ?? []);
    if (!patterns)
      throw usage(`Say which machines are in ${name}.`, `Give a pattern, as in: papply nodes pool ${name} 'worker-*'`);
    for (const group of change.groups) requireEntry(list, 'groups', group);
    const key = await poolKey(name, list, change);
    if (old && old.key !== key) revokePoolKey(draft, list, name);
    setEntry(draft, 'pools', name, { patterns, groups, key });
    return `Set the pool ${name}`;
  };
}

export function removePool(name: string): Edit {
  return (draft, list) => {
    requireEntry(list, 'pools', name);
    revokePoolKey(draft, list, name);
    draft.policy.deleteIn(['pools', name]);
    return `Remove the pool ${name}`;
  };
}
