import * as z from 'zod/mini';
import { groupBy } from '../../../system/group-by.js';

/** One machine's facts, as PuppetDB has them. */
export interface Stored {
  certname: string;
  environment?: string | null;
  values: Record<string, unknown>;
}

const mapping = z.record(z.string(), z.unknown());
const machine = { certname: z.string(), environment: z.nullish(z.string()) };
const fact = { name: z.string(), value: z.unknown() };

/** From /factsets, /inventory, "puppet db export" and /facts, which gives each fact an entry of its own. */
const entry = z.union([
  z.object({ ...machine, facts: z.object({ data: z.array(z.object(fact)) }) }),
  z.object({ ...machine, facts: mapping, timestamp: z.string() }),
  z.object({ ...machine, values: mapping }),
  z.object({ ...machine, ...fact }),
]);

function valuesIn(each: z.infer<typeof entry>): [string, unknown][] {
  if ('name' in each) return [[each.name, each.value]];
  if ('values' in each) return Object.entries(each.values);
  if ('timestamp' in each) return Object.entries(each.facts);
  return each.facts.data.map(({ name, value }) => [name, value]);
}

/** The machines in an answer of PuppetDB's. There are none if it is something else. */
export function storedIn(document: unknown): Stored[] {
  const entries = z.array(entry).safeParse([document].flat()).data ?? [];
  return groupBy(entries, ({ certname }) => certname).map((its) => ({
    certname: its[0].certname,
    environment: its[0].environment,
    values: Object.fromEntries(its.flatMap(valuesIn)),
  }));
}
