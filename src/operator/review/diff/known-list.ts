import { Inventory } from '../../../node-list/exports/inventory.js';
import { readEntries } from '../../../node-list/exports/read.js';
import type { NodeList } from '../../../node-list/list.js';
import { type Io, withoutSteps } from '../../../system/events.js';
import { asFailure, type Failure } from '../../../system/failure.js';
import { type ListOptions, withLastKnownList } from '../../git/node-list.js';

/** Its files can no longer be read. */
export interface KnownList extends NodeList {
  inventory?: Inventory;
}

export type ListReader = () => Promise<KnownList | Failure>;

async function withInventory(list: NodeList): Promise<KnownList> {
  return { ...list, inventory: list.shared && new Inventory(list.shared, await readEntries(list)) };
}

/** The list is fetched once, when it is first wanted. */
export function listReader(options: ListOptions, io: Io): ListReader {
  let fetching: ReturnType<ListReader> | undefined;
  return async () => {
    fetching ??= withLastKnownList(options, withoutSteps(io), withInventory).catch((error: unknown) =>
      asFailure(error, 'fetch'),
    );
    const list = await fetching;
    io.signal.throwIfAborted();
    return list;
  };
}
