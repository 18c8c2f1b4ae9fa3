// What an update does to the machines that export, and to those that collect.
import { isDeepStrictEqual } from 'node:util';
import { type Ask, type Collector, refOf } from '../../node-list/exports/entry.js';
import { type Export, type Inventory, matches, namesOf } from '../../node-list/exports/inventory.js';
import { orUndefined } from '../../system/best-effort.js';
import { groupBy } from '../../system/group-by.js';
import { clip, someOf } from '../../system/text/text.js';
import type { Problem } from './candidates.js';

/** Resources by their names. */
export interface Delta {
  gains: string[];
  loses: string[];
  changes: string[];
}

export interface Effects {
  /** The machines whose entries change. */
  exporters: (Delta & { node: string })[];
  /** The collectors and queries whose answers change, each with the machines that have it. */
  collectors: (Delta & { type: string; nodes: string[] })[];
  queries: { query: string; nodes: string[] }[];
  /** Why it asks first. */
  concerns: string[];
}

function deltaOf(before: readonly Export[], after: readonly Export[]): Delta {
  // Of equal ones, the first counts.
  const byName = (all: readonly Export[]): Map<string, unknown> =>
    new Map(all.toReversed().map((each) => [refOf(each), [each.certname, each.tags, each.parameters, each.exact]]));
  const [old, now] = [byName(before), byName(after)];
  return {
    gains: [...now.keys()].filter((ref) => !old.has(ref)).sort(),
    loses: [...old.keys()].filter((ref) => !now.has(ref)).sort(),
    changes: [...now.keys()].filter((ref) => old.has(ref) && !isDeepStrictEqual(old.get(ref), now.get(ref))).sort(),
  };
}

/** Each different collector and query, with the machines that have it. */
function askers({ entries }: Inventory): { ask: Ask; nodes: string[] }[] {
  const all = [...entries].flatMap(([node, { asks }]) => asks.map((ask) => ({ ask, node })));
  return groupBy(all, ({ ask }) => JSON.stringify(ask)).map((same) => ({
    ask: same[0].ask,
    nodes: same.map(({ node }) => node),
  }));
}

/** One alone is never a large share. */
function concernAbout(what: string, before: number, after: number): string[] {
  const lost = before - after;
  return lost > 1 && lost * 3 > before ? [`${lost} of the ${before} ${what} would be removed.`] : [];
}

const rowsOf = (inventory: Inventory, query: unknown): unknown[] | undefined =>
  orUndefined(() => inventory.query(query).rows);

/** Only the `changed` machines are compared, so that the work does not grow with the square of the fleet. */
export function effectsOf(before: Inventory, after: Inventory, changed: readonly string[]): Effects {
  const [old, now] = [before.only(changed), after.only(changed)];
  const types = new Set(old.exports.map(({ type }) => type));
  const countsOf = (collector: Parameters<Inventory['collect']>[0]): [number, number] => [
    before.collect(collector).length,
    after.collect(collector).length,
  ];
  const concernsByType = new Map(
    [...types].map((type) => [type, concernAbout(`${type} exports`, ...countsOf({ type, filter: null }))]),
  );
  const effects: Effects = {
    exporters: changed.map((node) => ({ node, ...deltaOf(old.only([node]).exports, now.only([node]).exports) })),
    collectors: [],
    queries: [],
    concerns: [...concernsByType.values()].flat(),
  };
  for (const { ask, nodes } of askers(after)) {
    const who = someOf(nodes, 3);
    if ('type' in ask) {
      const delta = deltaOf(old.collect(ask), now.collect(ask));
      if (Object.values(delta).some(({ length }) => length > 0))
        effects.collectors.push({ type: ask.type, nodes, ...delta });
      const isNews = !concernsByType.get(ask.type)?.length;
      if (isNews && delta.loses.length > 1)
        effects.concerns.push(...concernAbout(`${ask.type} exports for ${who}`, ...countsOf(ask)));
      continue;
    }
    const [was, is] = [rowsOf(old, ask.query), rowsOf(now, ask.query)];
    if (isDeepStrictEqual(was, is)) continue;
    const query = typeof ask.query === 'string' ? ask.query : JSON.stringify(ask.query);
    effects.queries.push({ query, nodes });
    if (!is) effects.concerns.push(`The list would no longer answer a query of ${who}: ${clip(query, 200)}`);
    else if (was && was.length > is.length) {
      const [all = 0, left = 0] = [before, after].map((each) => rowsOf(each, ask.query)?.length);
      effects.concerns.push(...concernAbout(`answers to a query of ${who}`, all, left));
    }
  }
  return effects;
}

/** Two exports of one name do no harm until a collector matches both. */
export function duplicatesIn(inventory: Inventory): Problem[] {
  const duplicates = inventory.exports.filter(({ duplicate }) => duplicate);
  if (duplicates.length === 0) return [];
  const owners = new Map(
    inventory.exports.flatMap((each) => (each.duplicate ? [] : namesOf(each).map((name) => [name, each]))),
  );
  const collectors = askers(inventory).flatMap(({ ask }) => ('type' in ask ? ask : []));
  return duplicates.flatMap((later): Problem[] => {
    const [first] = namesOf(later).flatMap((name) => owners.get(name) ?? []);
    const meets = ({ type, filter }: Collector): boolean =>
      type === later.type && matches(later, filter) && matches(first ?? later, filter);
    if (!first || !collectors.some(meets)) return [];
    const message = `Its ${clip(refOf(later), 200)} is held back, since ${first.certname} exported one of that name first.`;
    const hint = 'Give each a name of its own. If the other machine is gone, run "papply nodes remove".';
    return [{ node: later.certname, kind: 'duplicate', message, hint }];
  });
}
