// All entries of a list, and the answers that they give.
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../system/failure.js';
import { groupBy } from '../../system/group-by.js';
import { keyOf } from '../../system/hash.js';
import { type Ask, type Collector, type Entry, type Resource, refOf, type Shared } from './entry.js';
import { dig } from './facts.js';
import { type Rows, runQuery } from './query.js';
import { type Row, tableOf } from './tables.js';

/** How often nodes are compiled again because what they collect has changed. Code can chase its own tail. */
export const MAX_ROUNDS = 4;

export interface Export extends Resource {
  certname: string;
}

/** As PuppetDB matches. Puppet matches a machine's own exports itself, and more loosely. */
function matches(resource: Resource, filter: unknown): boolean {
  if (!Array.isArray(filter)) return true;
  const [left, operator, right, exact] = filter;
  if (operator === 'and') return matches(resource, left) && matches(resource, right);
  if (operator === 'or') return matches(resource, left) || matches(resource, right);
  if (operator === '!=') return !matches(resource, [left, '==', right, exact]);
  if (left === 'tag') return resource.tags.includes(String(right).toLowerCase());
  if (left === 'title') return resource.title === right;
  return isDeepStrictEqual(dig(resource.parameters, [left]), right) && dig(resource.exact, [left]) === exact;
}

function memo<T>(known: Map<string, T>, key: string, find: () => T): T {
  if (!known.has(key)) known.set(key, find());
  return known.get(key) as T;
}

export class Inventory {
  /** In the order of the certnames, so that every machine gets the same order. */
  readonly entries: ReadonlyMap<string, Entry>;
  readonly exports: readonly Export[];
  readonly #byType: ReadonlyMap<string, Export[]>;
  readonly #tables = new Map<string, Row[]>();
  readonly #keys = new Map<string, string>();

  constructor(
    readonly shared: Shared,
    entries: Iterable<[string, Entry]>,
  ) {
    this.entries = new Map([...new Map(entries)].sort(([one], [other]) => (one < other ? -1 : 1)));
    this.exports = [...this.entries].flatMap(([certname, { resources }]) =>
      resources.flatMap((resource) => (resource.exported ? { ...resource, certname } : [])),
    );
    this.#byType = new Map(groupBy(this.exports, ({ type }) => type).map((same) => [same[0].type, same]));
  }

  /** A duplicate comes after the export that it duplicates. */
  collect({ type, filter }: Pick<Collector, 'type' | 'filter'>): Export[] {
    const found = (this.#byType.get(type) ?? []).filter((each) => matches(each, filter));
    return found.sort((one, other) => Number(one.duplicate ?? false) - Number(other.duplicate ?? false));
  }

  query(query: unknown): Rows {
    const rowsOf = (entity: string): Row[] =>
      memo(this.#tables, entity, () => [...this.entries].flatMap((each) => tableOf(entity).rows(...each)));
    return runQuery(query, { shared: this.shared, rowsOf });
  }

  /** Stands for the answers, and for the refusal where there is none. A machine's own exports do not come from here. */
  keyOf(asks: readonly Ask[], certname?: string): string {
    const answerTo = (ask: Ask): unknown => {
      try {
        return 'query' in ask
          ? this.query(ask.query).rows
          : this.collect(ask).filter((each) => each.certname !== certname);
      } catch (error) {
        return messageOf(error);
      }
    };
    return keyOf(asks.map((ask) => memo(this.#keys, JSON.stringify([ask, certname]), () => keyOf(answerTo(ask)))));
  }

  only(certnames: readonly string[]): Inventory {
    const entries = certnames.flatMap((certname): [string, Entry][] => {
      const entry = this.entries.get(certname);
      return entry ? [[certname, entry]] : [];
    });
    return new Inventory(this.shared, entries);
  }

  /** With these entries in place of their old ones. Of equal exports, the one that was here first stays the first. */
  with(changed: Iterable<[string, Entry]>): Inventory {
    const firsts = new Set(this.exports.flatMap((each) => (each.duplicate ? [] : `${each.certname} ${refOf(each)}`)));
    const next = new Inventory(this.shared, [...this.entries, ...changed]);
    const owners = new Map(
      groupBy(next.exports, refOf).map((same) => {
        const ref = refOf(same[0]);
        return [ref, (same.find(({ certname }) => firsts.has(`${certname} ${ref}`)) ?? same[0]).certname];
      }),
    );
    const marked = [...next.entries].map(([certname, entry]): [string, Entry] => {
      const resources = entry.resources.map(({ duplicate: _, ...resource }) =>
        resource.exported && owners.get(refOf(resource)) !== certname ? { ...resource, duplicate: true } : resource,
      );
      return [certname, { ...entry, resources }];
    });
    return new Inventory(this.shared, marked);
  }
}
