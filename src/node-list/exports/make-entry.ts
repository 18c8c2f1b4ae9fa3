import { isDeepStrictEqual } from 'node:util';
import type { NodeDescription } from '../../contract/node.js';
import { clip } from '../../system/text/text.js';
import { type CatalogEntry, type Entry, refOf, type Shared } from './entry.js';
import { pick, shapeOf } from './facts.js';

const covers = {
  facts: (name: string, other: string): boolean => `${name}.`.startsWith(`${other}.`),
  resources: (name: string, other: string): boolean => name === other || name.startsWith(`${other}[`),
};

/** What both have, such as networking.ip of that and of networking. */
export function inCommon(one: Shared, other: Shared): Shared {
  const both = (section: keyof Shared): string[] =>
    [...new Set([...one[section], ...other[section]])].filter((name) =>
      [one, other].every((each) => each[section].some((wider) => covers[section](name, wider))),
    );
  return { facts: both('facts'), resources: both('resources') };
}

/** With no `entry`, it is as in PuppetDB for a machine that has sent facts and has had no catalog. */
export function withFacts(entry: Entry | undefined, node: NodeDescription, policy: Shared): Entry {
  return {
    ...(entry ?? { classes: {}, resources: [], asks: [] }),
    environment: node.environment ?? 'production',
    extensions: node.trusted.extensions,
    facts: pick(node.facts, shapeOf(policy.facts)),
    has: { facts: policy.facts, resources: (entry?.has ?? policy).resources },
  };
}

export const hasCatalog = (entry: Entry | undefined): boolean => Object.keys(entry?.classes ?? {}).length > 0;

/** A refused resource keeps its `old` form, so that no collector loses it. */
export function makeEntry(node: NodeDescription, compiled: CatalogEntry, policy: Shared, old?: Entry): Entry {
  const { refused, resources, usesSecrets: _, ...rest } = compiled;
  const refs = new Set(refused.map(refOf));
  const all = [...resources, ...(old?.resources.filter((each) => refs.has(refOf(each))) ?? [])];
  all.sort((one, other) => (refOf(one) < refOf(other) ? -1 : 1));
  return { ...withFacts(undefined, node, policy), ...rest, resources: all };
}

/** `other` was compiled as if the secrets had other values. What differs comes from one, such as a password's hash. */
export function withoutDerived(entry: CatalogEntry, other: CatalogEntry | undefined): CatalogEntry {
  const twins = new Map(other?.resources.map((each) => [refOf(each), each]));
  const resources = entry.resources.flatMap((resource) => {
    const twin = twins.get(refOf(resource));
    if (isDeepStrictEqual(resource, twin)) return resource;
    if (!twin || resource.exported) return [];
    const unaffected = <T>(values: Record<string, T>): Record<string, T> =>
      Object.fromEntries(
        Object.entries(values).filter(([name]) => isDeepStrictEqual(resource.parameters[name], twin.parameters[name])),
      );
    return {
      ...resource,
      parameters: unaffected(resource.parameters),
      exact: resource.exact && unaffected(resource.exact),
    };
  });
  const left = new Set(resources.map(refOf));
  const refused = entry.resources
    .filter((each) => !left.has(refOf(each)))
    .map(({ type, title }) => ({ type, title, why: 'it is derived from a secret' }));
  const digest = refused.length === 0 ? entry.digest : undefined;
  return { ...entry, resources, digest, refused: [...entry.refused, ...refused] };
}

export function refusalText({ why, ...resource }: CatalogEntry['refused'][number]): string {
  return `${clip(refOf(resource), 200)} cannot go on the node list, since ${clip(why, 500)}.`;
}

export const OUT_OF_POOL = 'To export, a machine needs a key of its own, and "papply nodes accept".';

export const REFUSAL_HINT =
  'Fix the code or the fact. If it is a secret, export its name, and have the collector look it up.';
