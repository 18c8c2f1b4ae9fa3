import { Flags, type Interfaces } from '@oclif/core';
import { branchFilter, classFilter, type Filter, factFilter } from '../rules/filter.js';
import { REPEATED } from './flags.js';
import { listFlags } from './node-list-flags.js';
import { storeFlags, withUsualStore } from './store-flags.js';

const helpGroup = 'CHOOSING FROM THE STORE';
const repeated = { helpGroup, ...REPEATED } as const;

const filterFlags = {
  where: Flags.string({
    summary: 'Only machines with this fact value; * matches any text, | means "or", and != means "not"',
    helpValue: 'FACT=VALUE',
    ...repeated,
  }),
  class: Flags.string({ summary: 'Only machines whose catalog has this class', helpValue: 'NAME', ...repeated }),
  follows: Flags.string({ summary: 'Only machines that follow this branch', helpValue: 'BRANCH', helpGroup }),
};

/** For a fleet command that reads a store, whose signatures the node list checks. */
export const storeViewFlags = { ...storeFlags, ...filterFlags, ...listFlags };
export type StoreViewFlags = Partial<Interfaces.InferredFlags<typeof storeViewFlags>>;

export function filtersFrom({ where = [], class: classes = [], follows }: StoreViewFlags): Filter[] {
  return [...where.map(factFilter), ...classes.map(classFilter), ...[follows ?? []].flat().map(branchFilter)];
}

/** The flags with their store. A filter, or `byDefault`, calls for the operator's usual one. */
export function withStoreToView<F extends StoreViewFlags>(flags: F, byDefault: boolean): F {
  const needing = ['all', ...Object.keys({ ...filterFlags, ...listFlags })];
  return withUsualStore(flags, byDefault || filtersFrom(flags).length > 0, needing);
}
