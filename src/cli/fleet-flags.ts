import { Flags, type Interfaces } from '@oclif/core';
import { packFolder } from '../code/source/archive.js';
import type { FleetRequest } from '../operator/fleet/jobs/request.js';
import { folderConflicts } from '../settings/folder.js';
import { parseLayer } from '../settings/layer.js';
import { type Key, MAX_WAIT, nameOf } from '../settings/schema.js';
import { withProgress } from '../ui/progress.js';
import { jsonFlag } from './command.js';
import { storeViewFlags } from './filter-flags.js';
import { durationFlag, FLEET_KEYS, REPEATED, settingFlags } from './flags.js';
import { allowUnsignedFlag } from './folder.js';

const count = (least: number, summary: string): Interfaces.OptionFlag<number | undefined> =>
  Flags.integer({ min: least, summary, helpValue: 'N', helpGroup: 'ROLLOUT' });
const hostFlag = (helpValue: string, summary: string): Interfaces.OptionFlag<string | undefined> =>
  Flags.string({ summary, helpValue, helpGroup: 'REACHING HOSTS' });

/** What it takes to reach a host. */
export const connectionFlags = {
  ...jsonFlag,
  debug: Flags.boolean({ hidden: true }),
  user: hostFlag('NAME', 'Log in as this user, unless the host names one'),
  identity: Flags.string({
    summary: 'Log in only with this key',
    helpValue: 'FILE',
    helpGroup: 'REACHING HOSTS',
    ...REPEATED,
  }),
  'accept-new-host-keys': Flags.boolean({
    summary: 'Trust and record the key of a new host',
    helpGroup: 'REACHING HOSTS',
  }),
  'machine-id': {
    ...hostFlag(
      'ID',
      'The id of a single host, such as its instance id. If the id is new, trust a new host key even at a known address',
    ),
    dependsOn: ['accept-new-host-keys'],
  },
  'connect-wait': durationFlag({
    summary: 'Wait this long for hosts to boot and bootstrap',
    helpGroup: 'REACHING HOSTS',
  }),
  'host-timeout': durationFlag({
    summary: 'Give up on a host after this long (default: 3h for commands that wait for a run, otherwise 2m)',
    helpGroup: 'REACHING HOSTS',
  }),
};

/** What every command for many hosts takes. */
export const fleetFlags = {
  ...connectionFlags,
  hosts: hostFlag(
    'FILE',
    "A file of hosts, or - for stdin: one per line (web[01-20] works), JSON, or Terraform's JSON output",
  ),
  output: { ...hostFlag('NAME', 'The Terraform output that holds the hosts'), dependsOn: ['hosts'] },
  'max-parallel': count(1, 'Work on this many hosts at a time (default: 10)'),
  strategy: Flags.option({ options: ['serial', 'parallel'] as const })({
    summary: 'Use serial for one host at a time (default: parallel)',
    helpGroup: 'ROLLOUT',
  }),
  canary: count(0, 'Start with this many hosts, and stop unless they all succeed'),
  'max-failures': count(1, 'Start no more hosts once this many have failed (default: no limit)'),
};
export type FleetFlags = Interfaces.InferredFlags<typeof fleetFlags>;

/** The same, for a command that logs in to its hosts even if a store names them. */
export const targetFlags = {
  ...fleetFlags,
  ...storeViewFlags,
  from: { ...storeViewFlags.from, summary: 'Take the hosts from the check-ins in this store' },
  all: Flags.boolean({ summary: 'Use every machine in your default store', helpGroup: storeViewFlags.where.helpGroup }),
};
export type TargetFlags = Partial<Interfaces.InferredFlags<typeof targetFlags>>;

export const waitFlag = {
  wait: Flags.string({
    summary: 'Wait this long for a run in progress on a host (default: 1h)',
    helpValue: '[DURATION]',
    helpGroup: 'HOW',
  }),
};

/** The flags that are passed on to each host. The controller's own config file and variables are not. */
export function requestFlags(...without: Key[]): Interfaces.FlagInput {
  const { config, ...flags } = settingFlags(FLEET_KEYS.filter((key) => key !== 'wait' && !without.includes(key)));
  const dir = Flags.string({
    summary: 'Send this folder to each host, including uncommitted changes',
    helpValue: 'PATH',
    helpGroup: 'WHAT TO APPLY',
  });
  return { dir, ...flags, ...waitFlag, ...allowUnsignedFlag };
}

/** Checks them here, so that a typo fails once and not on every host. A folder is packed once for all of them. */
export async function requestFrom(flags: Readonly<Record<string, unknown>>): Promise<FleetRequest> {
  const entries = [...FLEET_KEYS, 'dir' as const].flatMap((key) => {
    const value = flags[nameOf(key)];
    const raw = Array.isArray(value) ? value.map(String) : String(value);
    return value === undefined ? [] : [{ key, raw, where: `--${nameOf(key)}` }];
  });
  const layer = parseLayer('flag', entries, flags.dir ? process.cwd() : '/');
  const problem = layer.problems[0] ?? folderConflicts([layer])[0]?.failure;
  if (problem) throw problem;
  const { dir, ...values } = layer.values;
  const archive = dir
    ? await withProgress({ json: true, debug: flags.debug === true }, (io) => packFolder(dir, io))
    : undefined;
  return { ...values, archive, allowUnsigned: flags['allow-unsigned'] === true, wait: values.wait ?? MAX_WAIT };
}
