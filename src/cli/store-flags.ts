import { devNull } from 'node:os';
import { Flags, type Interfaces } from '@oclif/core';
import { readInventory } from '../operator/fleet/hosts/inventory.js';
import type { StoreQuery } from '../operator/fleet/status/from-store.js';
import { BadValue, store } from '../settings/kinds.js';
import { OPERATOR_FILE, readOperatorFile } from '../settings/operator.js';
import { useProxy } from '../settings/proxy.js';
import { resolveSettings } from '../settings/resolve.js';
import { type Key, nameOf, variableOf } from '../settings/schema.js';
import { usage } from '../system/failure.js';
import type { FleetFlags } from './fleet-flags.js';

const storeFlag = (helpValue: string, summary: string): Interfaces.OptionFlag<string | undefined> =>
  Flags.string({ summary, helpValue, helpGroup: 'STORE' });

/** For a command that can read check-ins in place of asking over SSH. */
export const storeFlags = {
  from: storeFlag('STORE', 'Read check-ins from this URL or folder, not over SSH'),
  'check-in-token-file': storeFlag('FILE', 'A file that holds TOKEN or USER:PASSWORD for the store'),
  'ca-file': storeFlag('FILE', "The CA that signed the store's certificate"),
  'client-cert': storeFlag('FILE', 'A client certificate for the store'),
  'client-key': storeFlag('FILE', 'The key of the client certificate'),
  'allow-http': Flags.boolean({ summary: 'Allow http://, which sends the login unencrypted', helpGroup: 'STORE' }),
};
type StoreFlags = Interfaces.InferredFlags<typeof storeFlags>;

const LOGIN_FLAGS = ['check-in-token-file', 'client-cert', 'client-key'];

export const GIVE_A_STORE = `Give --from STORE, or set check-in in ${OPERATOR_FILE}.`;
export const GIVE_A_STORE_OR_HOSTS = `${GIVE_A_STORE} With no store, ask them over SSH with --hosts FILE.`;

/** For such a command, when it has no store. */
export function requireHosts(names: readonly string[], { hosts }: { hosts?: string }): void {
  if (names.length === 0 && hosts === undefined)
    throw usage(
      'No hosts were given.',
      `Name them as arguments or with --hosts FILE. To read their check-ins, give --from STORE, or set check-in in ${OPERATOR_FILE}.`,
    );
}

function locationOf(from: string): string {
  try {
    return store.parse(from, process.cwd());
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    throw usage(`--from: that is not ${error.message}.`, "Give the folder or URL from the machines' check-in setting.");
  }
}

/** A variable outranks the file, as on a machine. The repository's does not count for an operator. */
const isInVariable = (key: Key): boolean => key !== 'repo' && Boolean(process.env[variableOf(key)]);

/**
 * The flags, with the operator's usual store as --from if `byDefault`. The settings that were saved with that store
 * fill in for other flags, and go to no other store. `needing` are the flags that mean nothing without one.
 */
export function withUsualStore<F extends Partial<StoreFlags>>(
  flags: F,
  byDefault: boolean,
  needing: readonly string[] = [],
): F {
  const { checkIn, ...saved } = flags.from !== undefined || byDefault ? readOperatorFile() : {};
  const from = flags.from ?? (byDefault ? process.env[variableOf('checkIn')] || checkIn : undefined);
  if (from === undefined) {
    const idle = Object.keys(flags).find((name) => [...needing, ...LOGIN_FLAGS].includes(name));
    if (idle) throw usage(`--${idle} needs a store of check-ins.`, GIVE_A_STORE);
    return flags;
  }
  const isUsual = locationOf(from).replace(/\/$/, '') === checkIn?.replace(/\/$/, '');
  const keys = isUsual ? (Object.keys(saved) as (keyof typeof saved)[]).filter((key) => !isInVariable(key)) : [];
  return { ...Object.fromEntries(keys.map((key) => [nameOf(key), saved[key]])), ...flags, from };
}

/** Hosts as arguments say whom to show. A list says who should be there, and hides nobody unless there is a filter. */
export async function storeQueryFrom(
  from: string,
  names: readonly string[],
  flags: Partial<StoreFlags & Pick<FleetFlags, 'hosts' | 'output'>>,
): Promise<StoreQuery> {
  const given = Object.entries(flags).filter(([name]) => name in storeFlags);
  // As in the other fleet commands, this machine's own config file does not count. Its variables do.
  const { settings } = resolveSettings({ flags: { ...Object.fromEntries(given), config: devNull } });
  useProxy(settings);
  const isListed = names.length > 0 || flags.hosts !== undefined;
  return {
    location: locationOf(from),
    access: settings,
    hosts: isListed ? await readInventory({ names, file: flags.hosts, output: flags.output }) : [],
    onlyThese: names.length > 0 || (isListed && ['where', 'class', 'follows'].some((name) => name in flags)),
  };
}
