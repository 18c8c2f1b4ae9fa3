// What an update does to the machines that export, and to those that collect.
import { isDeepStrictEqual } from 'node:util';
import { type Ask, refOf } from '../../node-list/exports/entry.js';
import type { Export, Inventory } from '../../node-list/exports/inventory.js';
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
  return lost > 1 && lost * 3 > before ? [`${lost} of the ${before} ${what} would go.`] : [];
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
  const effects: Effects = {
    exporters: changed.map((node) => ({ node, ...deltaOf(old.only([node]).exports, now.only([node]).exports) })),
    collectors: [],
    queries: [],
    concerns: [...types].flatMap((type) => concernAbout(`${type} exports`, ...countsOf({ type, filter: null }))),
  };
  for (const { ask, nodes } of askers(after)) {
    const who = someOf(nodes, 3);
    if ('type' in ask) {
      const delta = deltaOf(old.collect(ask), now.collect(ask));
      if (Object.values(delta).some(({ length }) => length > 0))
        effects.collectors.push({ type: ask.type, nodes, ...delta });
      if (ask.filter && delta.loses.length > 1)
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
  const doubled = new Set(inventory.exports.flatMap((each) => (each.duplicate ? refOf(each) : [])));
  const types = new Set(inventory.exports.flatMap(({ duplicate, type }) => (duplicate ? type : [])));
  const problems = askers(inventory).flatMap(({ ask }) => {
    const found =
      'type' in ask && types.has(ask.type) ? inventory.collect(ask).filter((each) => doubled.has(refOf(each))) : [];
    return groupBy(found, refOf).flatMap(([first, ...later]) =>
      later.map(
        ({ certname }): Problem => ({
          node: certname,
          kind: 'duplicate',
          message: `Its ${clip(refOf(first), 200)} is held back, since ${first.certname} exported that first.`,
          hint: 'Give each a title of its own. If the other machine is gone, run "papply nodes remove".',
        }),
      ),
    );
  });
  return groupBy(problems, (each) => JSON.stringify(each)).map(([first]) => first);
}
