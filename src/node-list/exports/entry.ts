// exports/CERTNAME.json: what other machines may know of one. `nodes update` writes it, as docs/reference/formats.md says.
import * as z from 'zod/mini';

/** A larger entry is held back, so that one machine cannot take the list past its limits. */
export const MAX_ENTRY_KB = 1024;

const names = z.array(z.string());
/** Not copied and not looked into, since a list has many thousands. */
const values = z.custom<Record<string, unknown>>((value) => value instanceof Object && !Array.isArray(value));

const resource = z.object({
  type: z.string(),
  title: z.string(),
  exported: z.boolean(),
  tags: names,
  parameters: values,
  /** Ruby's own JSON for each parameter in which JavaScript could change a number, such as 1.0. */
  exact: z.optional(z.record(z.string(), z.string())),
  /** What else no other resource of its type may have, such as a file's path. */
  names: z.optional(names),
  /** Another machine had an export of such a name first, and wins where a collector would get both. */
  duplicate: z.optional(z.boolean()),
});
export type Resource = z.infer<typeof resource>;

/** A collector, with its filter as Puppet gives it to PuppetDB, and an `exact` after a value that needs one. A `native` type can declare nothing further. */
const collector = z.object({ type: z.string(), filter: z.unknown(), native: z.boolean() });
export type Collector = z.infer<typeof collector>;

/** What a catalog wants of the list: a collector, or the argument of a puppetdb_query(). */
export const ask = z.union([collector, z.object({ query: z.union([z.string(), z.array(z.unknown())]) })]);
export type Ask = z.infer<typeof ask>;

const ofCatalog = z.object({
  /** Each one's tags, by its name. */
  classes: z.record(z.string(), names),
  resources: z.array(resource),
  asks: z.array(ask),
  /** Stands for the three above. A machine works out the same from its own catalog. */
  digest: z.optional(z.string()),
});

/** What ruby/entry.rb says of a catalog. `refused` are the resources that it left out. */
export const catalogEntry = z.extend(ofCatalog, {
  refused: z.array(z.object({ type: z.string(), title: z.string(), why: z.string() })),
  usesSecrets: z.optional(z.boolean()),
});
export type CatalogEntry = z.infer<typeof catalogEntry>;

/** Facts and resources, as the policy names them. */
export const shared = z.object({ facts: names, resources: names });
export type Shared = z.infer<typeof shared>;

export const entry = z.extend(ofCatalog, {
  environment: z.string(),
  extensions: values,
  facts: values,
  /** What it has of the policy. That is all, unless the machine had a problem when the policy grew. */
  has: shared,
});
export type Entry = z.infer<typeof entry>;

export const isTooLarge = (given: Entry): boolean => Buffer.byteLength(JSON.stringify(given)) > MAX_ENTRY_KB * 1024;

export const refOf = ({ type, title }: Pick<Resource, 'type' | 'title'>): string => `${type}[${title}]`;

/** One class, resource or collector to a line, so that git shows what changed. */
export function entryText(given: Entry): string {
  const { classes, resources, asks, ...rest } = entry.parse(given);
  const lines = (items: readonly string[]): string => items.map((item) => `\n${item}`).join();
  const json = (value: unknown): string => JSON.stringify(value);
  const parts = [
    ...Object.entries(rest).flatMap(([name, value]) => (value === undefined ? [] : `${json(name)}:${json(value)}`)),
    `"classes":{${lines(Object.entries(classes).map(([name, tags]) => `${json(name)}:${json(tags)}`))}}`,
    `"resources":[${lines(resources.map(json))}]`,
    `"asks":[${lines(asks.map(json))}]`,
  ];
  return `{${lines(parts)}}\n`;
}
