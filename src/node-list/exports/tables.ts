// PuppetDB's entities, as far as the list has them. What it lacks is refused, since an empty answer would pass for a true one.
import type { Failure } from '../../system/failure.js';
import { shellQuote } from '../../system/process/shell.js';
import { clip } from '../../system/text/text.js';
import type { Entry, Shared } from './entry.js';
import { dig, type Shape, shapeAt, shapeOf } from './facts.js';
import { badQuery } from './pql.js';

export type Row = Record<string, unknown>;

/** One way to meet a query's condition: the values that it then fixes for some fields. */
export type Case = Partial<Record<(typeof FIXABLE)[number], unknown>>;
export const FIXABLE = ['type', 'title', 'exported', 'name'] as const;

interface Table {
  rows(certname: string, entry: Entry): Row[];
  /** What is known of each row that can meet the condition. It throws if the list may lack such a row. */
  shape(cases: readonly Case[], shared: Shared): Shape;
}

const UPDATE = 'It takes effect once "papply nodes update" has it for every machine.';
export const USE_PUPPETDB = 'Only PuppetDB has that. Ask for something else, or set "puppetdb".';

function toAdd(what: string, name: string, section: keyof Shared): Failure {
  const command = `papply nodes policy ${section} ${shellQuote(clip(name, 100))}`;
  return badQuery(`it lacks ${clip(what, 150)}. An admin can add that with "${command}"`, UPDATE);
}

/** The failure for a part of a row that is not known. `row` is one that it was wanted of. */
export function lacking(entity: string, path: readonly string[], row: Case): Failure {
  const [field, ...rest] = path;
  const fact = field === 'value' ? [row.name, ...rest].join('.') : rest.join('.');
  if ((field === 'facts' && rest[0] !== 'trusted') || field === 'value')
    return toAdd(`the fact ${fact}`, fact, 'facts');
  if (entity !== 'resources' || field !== 'parameters')
    return badQuery(`it has no "${clip(path.join('.'), 100)}" for ${entity}`, USE_PUPPETDB);
  const name = row.title ? `Class[${row.title}]` : 'Class';
  return toAdd(`the parameters of ${name}`, name, 'resources');
}

const whole = (...names: string[]): Shape => Object.fromEntries(names.map((name) => [name, true]));
const TRUSTED = whole('authenticated', 'certname', 'domain', 'hostname', 'extensions');

function trustedOf(certname: string, { extensions }: Entry): Row {
  const [hostname, domain = null] = certname.split(/\.(.*)/);
  return { authenticated: 'remote', certname, domain, hostname, extensions };
}

const factsOf = (certname: string, entry: Entry): Row => ({ ...entry.facts, trusted: trustedOf(certname, entry) });
const factShape = ({ facts }: Shared): Shape => ({ ...shapeOf(facts), trusted: TRUSTED });

const nodes: Table = {
  rows: (certname, { environment }) => [
    {
      certname,
      deactivated: null,
      expired: null,
      facts_environment: environment,
      catalog_environment: environment,
      report_environment: environment,
    },
  ],
  shape: () =>
    whole('certname', 'deactivated', 'expired', 'facts_environment', 'catalog_environment', 'report_environment'),
};

const inventory: Table = {
  rows: (certname, entry) => [
    { certname, environment: entry.environment, facts: factsOf(certname, entry), trusted: trustedOf(certname, entry) },
  ],
  shape: (_, shared) => ({ ...whole('certname', 'environment'), facts: factShape(shared), trusted: TRUSTED }),
};

const facts: Table = {
  rows: (certname, entry) =>
    Object.entries(factsOf(certname, entry)).map(([name, value]) => ({
      certname,
      environment: entry.environment,
      name,
      value,
    })),
  shape(cases, shared) {
    const names = [...new Set(cases.map(({ name }) => name))];
    const shapes = names.map((name) => {
      if (typeof name !== 'string')
        throw badQuery('it has only some facts, so the query must name those that it wants', 'Add: name = "FACT"');
      const known = shapeAt(factShape(shared), [name]);
      if (known === true || (known && names.length === 1)) return known;
      throw toAdd(`${known ? 'a part of ' : ''}the fact ${name}`, name, 'facts');
    });
    return { ...whole('certname', 'environment', 'name'), value: shapes[0] ?? true };
  },
};

const resources: Table = {
  rows(certname, { environment, classes, resources: own }) {
    const rows = own.map(({ type, title, exported, tags, parameters }) => ({
      type,
      title,
      exported,
      tags,
      parameters,
    }));
    const kept = new Set(own.flatMap(({ type, title }) => (type === 'Class' ? title : [])));
    const named = Object.entries(classes).flatMap(([title, tags]) =>
      kept.has(title) ? [] : { type: 'Class', title, exported: false, tags },
    );
    return [...named, ...rows].map((row) => ({ certname, environment, ...row }));
  },
  shape(cases, shared) {
    const partial = cases.filter(
      ({ type, title, exported }) =>
        exported !== true && !shared.resources.some((name) => name === type || name === `${type}[${title}]`),
    );
    const { type } = partial.find((each) => each.type !== 'Class') ?? { type: 'Class' };
    if (typeof type !== 'string')
      throw badQuery(
        'it has only some resources, so the query must say which',
        'Add: exported = true, or type = "TYPE"',
      );
    if (type !== 'Class') throw toAdd(`the ${type} resources that are not exported`, type, 'resources');
    const fields = ['certname', 'environment', 'type', 'title', 'exported', 'tags'];
    return whole(...fields, ...(partial.length === 0 ? ['parameters'] : []));
  },
};

const TABLES = { nodes, inventory, facts, resources };

export function tableOf(entity: string): Table {
  const table = dig(TABLES, [entity]) as Table | undefined;
  if (table) return table;
  throw badQuery(`it has no "${clip(entity, 50)}", only ${Object.keys(TABLES).join(', ')}`, USE_PUPPETDB);
}
