// Answers a query in PuppetDB's array form, as PuppetDB would.
import { distinct, groupBy } from '../../system/group-by.js';
import { any, comparison, fits, not, type Truth } from './comparison.js';
import type { Shared } from './entry.js';
import { dig, type Shape, shapeAt } from './facts.js';
import { badQuery, parsePql, unreadable } from './pql.js';
import { type Case, FIXABLE, lacking, type Row, tableOf, USE_PUPPETDB } from './tables.js';

export interface Data {
  shared: Shared;
  rowsOf(entity: string): readonly Row[];
}

/** A row may have more in PuppetDB than its `shape`. */
export interface Rows {
  entity: string;
  rows: Row[];
  shape: Shape;
}

type Test = (row: Row) => Truth;

const PAGING: unknown[] = ['order_by', 'limit', 'offset'];

function listOf(part: unknown): unknown[] {
  if (Array.isArray(part)) return part;
  throw unreadable(part);
}

const isClause = (part: unknown, name: string): part is unknown[] => Array.isArray(part) && part[0] === name;

/** Every way to meet a condition, as far as it fixes the fields that say which rows are wanted. */
function casesOf(where: unknown): Case[] {
  const [operator, ...parts] = where ? listOf(where) : [];
  const [field, value] = parts;
  const both = (some: Case[], others: Case[]): Case[] =>
    distinct(some.flatMap((one) => others.map((other) => ({ ...one, ...other }))));
  if (operator === 'and') return parts.map(casesOf).reduce(both, [{}]);
  if (operator === 'or') return distinct(parts.flatMap(casesOf));
  const values = operator === '=' ? [value] : operator === 'in' && isClause(value, 'array') && listOf(value[1]);
  const name = FIXABLE.find((each) => each === field);
  return name && values ? values.map((each) => ({ [name]: each })) : [{}];
}

function pathOf(field: unknown): string[] {
  if (isClause(field, 'parameter')) return ['parameters', String(field[1])];
  if (typeof field !== 'string' || /\[\d+\]/.test(field)) throw unreadable(field);
  return [...field.matchAll(/"([^"]*)"|[^.]+/g)].map(([bare, quoted]) => quoted ?? bare);
}

/** Numbers by size, texts by their characters, and nothing last. */
function compare(one: unknown, other: unknown): number {
  if (one === other) return 0;
  if (one === null || other === null) return one === null ? 1 : -1;
  if (typeof one === 'number' && typeof other === 'number') return one - other;
  return String(one) < String(other) ? -1 : 1;
}

/** One entity, and a condition on it. */
class Selection {
  readonly #cases: Case[];
  readonly shape: Shape;

  constructor(
    private readonly entity: string,
    private readonly where: unknown,
    private readonly data: Data,
  ) {
    this.#cases = casesOf(where);
    this.shape = tableOf(entity).shape(this.#cases, data.shared);
  }

  get rows(): Row[] {
    return this.data.rowsOf(this.entity).filter(this.where ? this.#test(this.where) : () => true);
  }

  shapeOf(field: unknown): Shape | true {
    const known = shapeAt(this.shape, pathOf(field));
    if (known) return known;
    throw lacking(this.entity, pathOf(field), this.#cases[0] ?? {});
  }

  reader(field: unknown): (row: Row) => unknown {
    const path = pathOf(field);
    this.shapeOf(field);
    return (row) => dig(row, path);
  }

  /** A part of a fact must not be compared as if it were all. */
  #wholeReader(field: unknown): (row: Row) => unknown {
    if (this.shapeOf(field) === true) return this.reader(field);
    throw lacking(this.entity, pathOf(field), this.#cases[0] ?? {});
  }

  #test(clause: unknown): Test {
    const [operator, ...parts] = listOf(clause);
    const [field, value] = parts;
    if (operator === 'and' || operator === 'or' || operator === 'not') {
      const tests = parts.map((part) => this.#test(part));
      if (operator === 'and') return (row) => not(any(tests.map((test) => not(test(row)))));
      return (row) => (operator === 'not' ? not(tests[0]?.(row)) : any(tests.map((test) => test(row))));
    }
    if (operator === 'subquery') return this.#in('certname', ['from', field, ['extract', 'certname', value]]);
    if (isClause(field, 'fact'))
      return this.#test(['subquery', 'facts', ['and', ['=', 'name', field[1]], [operator, 'value', value]]]);
    if (operator === 'in') return this.#in(field, value);
    if (operator === '=' && !fits(field, value)) throw unreadable(clause);
    // Every machine on the list is active.
    if (operator === '=' && isClause(field, 'node') && field[1] === 'active') return () => value === true;
    if (operator === '=' && field === 'node_state') return () => value !== 'inactive';
    if (this.entity === 'resources' && (field === 'tag' || field === 'tags')) {
      const matchesTag = comparison(operator, operator === '~' ? `(?i)${value}` : String(value).toLowerCase());
      return (row) => listOf(row.tags).some(matchesTag);
    }
    const [read, matches] = [this.#wholeReader(field), comparison(operator, value)];
    return (row) => matches(read(row));
  }

  #in(field: unknown, source: unknown): Test {
    const fields = Array.isArray(field) && !isClause(field, 'parameter') ? field : [field];
    const readers = fields.map((each) => this.#wholeReader(each));
    const tuples = isClause(source, 'array')
      ? listOf(source[1]).map((each) => [each])
      : select(asFrom(source), this.data).rows.map((row) => Object.values(row));
    if (tuples.some(({ length }) => length !== fields.length)) throw unreadable(['in', field, source]);
    const among = new Set(tuples.map((tuple) => JSON.stringify(tuple)));
    return (row) => among.has(JSON.stringify(readers.map((read) => read(row))));
  }
}

/** ["extract", FIELDS, ["select_nodes", CONDITION]] is an older way to write a subquery. */
function asFrom(query: unknown): unknown {
  if (!isClause(query, 'extract')) return query;
  const [select, where] = listOf(query[2]);
  const body = isClause(where, 'extract') ? where[2] : where;
  return ['from', String(select).replace(/^select[_-]/, ''), ['extract', query[1], body]];
}

/** A column of the answer, worked out from a group of rows. */
function columnOf(field: unknown, selection: Selection): [name: string, (rows: Row[]) => unknown, Shape | true] {
  if (!isClause(field, 'function')) {
    const read = selection.reader(field);
    return [String(field), ([row = {}]) => read(row) ?? null, selection.shapeOf(field)];
  }
  if (field[1] !== 'count') throw badQuery(`its only function is count(), and not ${field[1]}()`, USE_PUPPETDB);
  const read = field[2] === undefined ? () => true : selection.reader(field[2]);
  return ['count', (rows) => rows.filter((row) => (read(row) ?? null) !== null).length, true];
}

function select(query: unknown, data: Data): Rows {
  if (!isClause(query, 'from')) throw unreadable(query);
  const [, entity, ...parts] = query;
  const option = (name: string): unknown => parts.find((part) => isClause(part, name))?.[1];
  const body = parts.find((part) => part && !PAGING.includes(listOf(part)[0]));
  const [, fields, ...rest] = isClause(body, 'extract') ? body : ['extract', [], body];
  const grouping = rest.find((part) => isClause(part, 'group_by'))?.slice(1);
  const where = rest.find((part) => !isClause(part, 'group_by'));
  const selection = new Selection(String(entity), where, data);

  const wanted = isClause(fields, 'function') ? [fields] : [fields].flat();
  const columns = wanted.map((field) => columnOf(field, selection));
  const readers = (grouping ?? []).map((field) => selection.reader(field));
  const order = listOf(option('order_by') ?? []).map((item) => {
    const [field, direction] = Array.isArray(item) ? item : [item];
    const [, cellOf] = columns.find(([name]) => name === field) ?? columnOf(field, selection);
    return (one: Row[], other: Row[]) => compare(cellOf(one), cellOf(other)) * (direction === 'desc' ? -1 : 1);
  });
  const { rows } = selection;
  const ungrouped = wanted.some((field) => isClause(field, 'function')) ? [rows] : rows.map((row) => [row]);
  const groups = grouping ? groupBy(rows, (row) => JSON.stringify(readers.map((read) => read(row)))) : ungrouped;
  if (option('limit') === 0) throw unreadable(['limit', 0]);
  const offset = Number(option('offset') ?? 0);
  const page = groups
    .toSorted((one, other) => order.reduce((result, next) => result || next(one, other), 0))
    .slice(offset, offset + Number(option('limit') ?? groups.length));
  if (columns.length === 0) return { entity: String(entity), rows: page.flat(), shape: selection.shape };
  return {
    entity: String(entity),
    rows: page.map((group) => Object.fromEntries(columns.map(([name, cellOf]) => [name, cellOf(group)]))),
    // A field that was not asked for is missing in PuppetDB too.
    shape: Object.fromEntries([...columns.map(([name, , shape]) => [name, shape]), ['*', true]]),
  };
}

export function runQuery(query: unknown, data: Data): Rows {
  return select(typeof query === 'string' ? parsePql(query) : query, data);
}
