// All entries of a list, and the answers that they give.
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../system/failure.js';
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
export function matches(resource: Resource, filter: unknown): boolean {
  if (!Array.isArray(filter)) return true;
  const [left, operator, right, exact] = filter;
  if (operator === 'and') return matches(resource, left) && matches(resource, right);
  if (operator === 'or') return matches(resource, left) || matches(resource, right);
  if (operator === '!=') return !matches(resource, [left, '==', right, exact]);
  if (left === 'tag') return resource.tags.includes(String(right).toLowerCase());
  if (left === 'title') return resource.title === right;
  return isDeepStrictEqual(dig(resource.parameters, [left]), right) && dig(resource.exact, [left]) === exact;
}

/** A tag or a title that all which a filter matches must have, if there is one. */
function labelIn(filter: unknown): string {
  const [left, operator, right] = Array.isArray(filter) ? filter : [];
  if (operator === 'and') return labelIn(left) || labelIn(right);
  return operator === '==' && (left === 'tag' || left === 'title') ? String(right).toLowerCase() : '';
}

/** No two resources in a catalog may have one of these. */
export function namesOf({ type, title, names = [] }: Resource): string[] {
  return [title, ...names].map((name) => refOf({ type, title: name }));
}

const claimsOf = (each: Export): string[] => namesOf(each).map((name) => `${each.certname} ${name}`);

function memo<T>(known: Map<string, T>, key: string, find: () => T): T {
  if (!known.has(key)) known.set(key, find());
  return known.get(key) as T;
}

export class Inventory {
  /** In the order of the certnames, so that every machine gets the same order. */
  readonly entries: ReadonlyMap<string, Entry>;
  readonly exports: readonly Export[];
  /** By type and then by label, so that a fleet in which each has a filter of its own takes no more than linear time. */
  readonly #index = new Map<string, Map<string, Export[]>>();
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
  }

  #labelled(type: string): Map<string, Export[]> {
    const index = new Map<string, Export[]>();
    for (const each of this.exports.filter((one) => one.type === type))
      for (const label of new Set(['', each.title.toLowerCase(), ...each.tags]))
        memo(index, label, () => []).push(each);
    return index;
  }

  /** A duplicate comes after the export that it duplicates. */
  collect({ type, filter }: Pick<Collector, 'type' | 'filter'>): Export[] {
    const found = (memo(this.#index, type, () => this.#labelled(type)).get(labelIn(filter)) ?? []).filter((each) =>
      matches(each, filter),
    );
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

  /** With these entries in place of their old ones. Of exports with one name, the one that was here first stays the first. */
  with(changed: Iterable<[string, Entry]>): Inventory {
    const held = new Set(this.exports.flatMap((each) => (each.duplicate ? [] : claimsOf(each))));
    const entries = new Map([...this.entries, ...changed]);
    const all = new Inventory(this.shared, entries).exports;
    const isOld = (each: Export): boolean => claimsOf(each).every((claim) => held.has(claim));
    const taken = new Set<string>();
    const duplicates = new Set<string>();
    for (const each of [...all.filter(isOld), ...all.filter((one) => !isOld(one))]) {
      if (namesOf(each).some((name) => taken.has(name))) duplicates.add(`${each.certname} ${refOf(each)}`);
      else for (const name of namesOf(each)) taken.add(name);
    }
    const marked = [...entries].map(([certname, entry]): [string, Entry] => {
      const resources = entry.resources.map(({ duplicate: _, ...resource }) =>
        duplicates.has(`${certname} ${refOf(resource)}`) ? { ...resource, duplicate: true } : resource,
      );
      return [certname, { ...entry, resources }];
    });
    return new Inventory(this.shared, marked);
  }
}
