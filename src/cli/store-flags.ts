import { devNull } from 'node:os';
import { Flags, type Interfaces } from '@oclif/core';
import { readInventory } from '../operator/fleet/hosts/inventory.js';
import type { StoreQuery } from '../operator/fleet/status/from-store.js';
import { BadValue, store } from '../settings/kinds.js';
import { useProxy } from '../settings/proxy.js';
import { resolveSettings } from '../settings/resolve.js';
import { usage } from '../system/failure.js';
import type { FleetFlags } from './fleet-flags.js';
import { listFlags } from './node-list-flags.js';

const storeFlag = (helpValue: string, summary: string): Interfaces.OptionFlag<string | undefined> =>
  Flags.string({ summary, helpValue, helpGroup: 'STORE' });
const fileFlag = (summary: string): Interfaces.OptionFlag<string | undefined> => ({
  ...storeFlag('FILE', summary),
  dependsOn: ['from'],
});

/** For a command that can read check-ins in place of asking over SSH. */
export const storeFlags = {
  from: storeFlag('STORE', "Read the machines' check-ins in this WebDAV folder or plain folder, and use no SSH"),
  'check-in-token-file': fileFlag('A file that holds TOKEN or USER:PASSWORD for the store'),
  'ca-file': fileFlag('The CA that signed the store'),
  'client-cert': fileFlag('A client certificate for the store'),
  'client-key': fileFlag('The key of the client certificate'),
  'allow-http': Flags.boolean({ summary: 'Send the login over http://, which trusts the network', helpGroup: 'STORE' }),
};
type StoreFlags = Interfaces.InferredFlags<typeof storeFlags>;

/** For a view of a store, whose signatures the node list checks. */
export const storeListFlags = Object.fromEntries(
  Object.entries(listFlags).map(([name, flag]) => [name, { ...flag, dependsOn: ['from'] }]),
) as typeof listFlags;

/** For such a command, when it has no --from. */
export function requireHosts(names: readonly string[], { hosts }: { hosts?: string }): void {
  if (names.length === 0 && hosts === undefined)
    throw usage(
      'No hosts were given.',
      'Name them as arguments or with --hosts FILE, or read their check-ins with --from STORE.',
    );
}

function locationOf(from: string): string {
  try {
    return store.parse(from, process.cwd());
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    throw usage(
      `--from: that is not ${error.message}.`,
      'Give the folder or the URL that the machines have as check-in.',
    );
  }
}

/** Hosts as arguments say whom to show. A list says who should be there, and hides nobody. */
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
    onlyThese: names.length > 0,
  };
}
