import { Flags, type Interfaces } from '@oclif/core';
import type { PromoteOptions } from '../operator/promote/promote.js';
import { parseFlags } from '../settings/layer.js';
import { usage } from '../system/failure.js';
import { parseDuration } from '../system/time/duration.js';
import { compileSettingFlags } from './compile-flags.js';
import { REPEATED, settingFlags } from './flags.js';

const HOUR = 3600;

/** Unlike `durationFlag`, it takes 0. */
function secondsIn(text: string): number {
  const seconds = parseDuration(text);
  if (seconds === undefined) throw new Error(`"${text}" is not a duration such as 0, 90s, 10m, 1h30m or 1d.`);
  return seconds;
}

export const promoteFlags = {
  repo: Flags.string({ summary: "The control repository (default: this checkout's origin)", helpValue: 'URL' }),
  soak: Flags.custom<number>({ parse: async (text) => secondsIn(text) })({
    summary: 'How long each machine must have run the commit with no failure (default: 1h)',
    helpValue: 'DURATION',
  }),
  'min-hosts': Flags.integer({ min: 1, summary: 'How many machines must pass the soak (default: 1)', helpValue: 'N' }),
  tolerate: Flags.integer({
    min: 0,
    summary: 'Go ahead without up to this many machines, if they never began to apply the commit (default: 0)',
    helpValue: 'N',
  }),
  'ignore-host': Flags.string({
    summary: 'Ignore this machine, even if it failed',
    helpValue: 'NAME',
    ...REPEATED,
  }),
  wait: Flags.custom<number>({
    parse: async (text) => (text === 'true' ? Number.POSITIVE_INFINITY : secondsIn(text)),
  })({
    summary: 'Keep trying until the newest commit reaches the last branch, or until this time is up',
    helpValue: '[DURATION]',
  }),
  'dry-run': Flags.boolean({ summary: 'Say what would be done, and push nothing' }),
};

const forFacts = (flags: Interfaces.FlagInput): Interfaces.FlagInput =>
  Object.fromEntries(
    Object.entries(flags).map(([name, flag]) => [name, { ...flag, dependsOn: ['facts'], helpGroup: 'COMPILING' }]),
  );

export const compileFlags = {
  facts: Flags.string({
    summary: "Also compile the later branch's nodes from their saved facts, as diff does",
    helpValue: 'FILE|DIR',
    helpGroup: 'COMPILING',
    ...REPEATED,
  }),
  'allow-broken': Flags.boolean({
    summary: 'Allow nodes that already fail in the same way on the later branch',
    helpGroup: 'COMPILING',
    dependsOn: ['facts'],
  }),
  ...forFacts({ ...compileSettingFlags, ...settingFlags(['fact']) }),
};

function checkStages(branches: readonly string[]): void {
  const example = 'Name them earliest first, as in: papply promote canary production';
  if (branches.length < 2) throw usage('At least two branches are needed.', example);
  const twice = branches.find((name, index) => branches.indexOf(name) < index);
  if (twice !== undefined) throw usage(`The branch "${twice}" is named twice.`, example);
}

export function promoteOptionsFrom(
  branches: readonly string[],
  flags: Interfaces.InferredFlags<typeof promoteFlags>,
): Omit<PromoteOptions, 'look' | 'command' | 'quiet'> {
  const { soak = HOUR, 'min-hosts': minHosts = 1, tolerate = 0, wait, 'dry-run': dryRun = false } = flags;
  checkStages(branches);
  if (dryRun && wait !== undefined)
    throw usage('--wait would never end with --dry-run, which moves nothing.', 'Leave one of them out.');
  const { repo } = parseFlags({ repo: flags.repo });
  return {
    branches,
    repo,
    soak,
    minHosts,
    tolerate,
    wait,
    dryRun,
    ignoredHosts: flags['ignore-host'] ?? [],
  };
}
