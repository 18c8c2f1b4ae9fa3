// papply's side of ruby/node-list.rb.
import * as z from 'zod/mini';
import { ask } from '../node-list/exports/entry.js';
import type { Inventory } from '../node-list/exports/inventory.js';
import { lacking } from '../node-list/exports/tables.js';

/** How one Puppet uses the node list. */
export interface ListLink {
  /** Whether the list answers its collectors, and its puppetdb_query(). */
  collects: boolean;
  queries: boolean;
  /** The policy's `resources`. */
  kept: readonly string[];
  /** It is called only if the code asks for something. With no inventory, a query finds nothing. */
  inventory(): Promise<Inventory | undefined>;
}

/** For a compile that has no list with exports, and says what it leaves out. */
export const NO_LIST: ListLink = { collects: false, queries: true, kept: [], inventory: async () => undefined };

/** For a compile with a list that has exports. */
export function linkTo(kept: ListLink['kept'], inventory: ListLink['inventory']): ListLink {
  return { collects: true, queries: true, kept, inventory };
}

const request = z.union([
  z.object({ certname: z.string(), ask }),
  // The code has read a field that its row does not have.
  z.object({
    lacking: z.object({ entity: z.string(), path: z.array(z.string()), row: z.record(z.string(), z.unknown()) }),
  }),
]);

export async function answerFrom(link: ListLink, given: unknown): Promise<object> {
  const asked = request.parse(given);
  if ('lacking' in asked) throw lacking(asked.lacking.entity, asked.lacking.path, asked.lacking.row);
  const inventory = await link.inventory();
  if ('query' in asked.ask) return inventory?.query(asked.ask.query) ?? { rows: [] };
  return { exports: inventory?.collect(asked.ask).filter(({ certname }) => certname !== asked.certname) };
}
