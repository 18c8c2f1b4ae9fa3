import { Args, Flags, type Interfaces } from '@oclif/core';
import { definitionOf, formatValue, type Key, keysIn, nameOf } from '../settings/schema.js';
import { parseDuration } from '../system/time/duration.js';

/** Left to itself, oclif would take piped input for an argument that is missing. */
export const textArg = Args.custom<string>({ ignoreStdin: true });

/** A flag that may be given several times, with one value each. */
export const REPEATED = { multiple: true, multipleNonGreedy: true } as const;

function flagFor(key: Key): Interfaces.Flag<unknown> {
  const { kind, about, group, default: preset } = definitionOf(key);
  const helpGroup = group.toUpperCase();
  if (!kind.label) {
    const helpLabel = preset ? `--[no-]${nameOf(key)}` : undefined;
    return Flags.boolean({ summary: about, helpGroup, helpLabel, allowNo: true }) as Interfaces.Flag<unknown>;
  }
  const shown = preset ? formatValue(key, preset) : undefined;
  const summary = typeof shown === 'string' ? `${about} (default: ${shown})` : about;
  const common = { summary, helpGroup, helpValue: kind.label };
  const flag = kind.repeats ? Flags.string({ ...common, ...REPEATED }) : Flags.string(common);
  return flag as Interfaces.Flag<unknown>;
}

/** The flags for these settings, and --config. They have no defaults: `resolveSettings` ranks the sources. */
export function settingFlags(keys: readonly Key[]): Interfaces.FlagInput {
  const config = Flags.string({
    summary: 'The config file (default: /etc/papply/config.yaml)',
    helpValue: 'FILE',
    helpGroup: 'WHERE',
  });
  const flags = keys.filter((key) => key !== 'puppetArgs').map((key) => [nameOf(key), flagFor(key)]);
  return { ...Object.fromEntries(flags), config };
}

/** What any command needs to find this machine's state. */
export const PLACE_KEYS: readonly Key[] = [...keysIn('where').filter((key) => key !== 'stock'), 'debug'];

/** What it takes to choose, fetch and prepare a commit. */
export const SOURCE_KEYS: readonly Key[] = [
  ...keysIn('what to apply', 'repository', 'credentials', 'where'),
  ...(['offline', 'fetchTimeout', 'fetchDeadline', 'wait', 'quiet', 'verbose', 'debug'] as const),
];

/** What a question takes: it chooses code and gathers facts as a run does, but waits for nothing. */
export const QUESTION_KEYS: readonly Key[] = [
  ...SOURCE_KEYS.filter((key) => !['wait', 'quiet', 'stock'].includes(key)),
  ...(['fact', 'timeout'] as const),
];

/** What `fleet run` passes on to each host. */
export const FLEET_KEYS: readonly Key[] = ['branch', 'environment', 'ref', 'noop', 'tags', 'skipTags', 'fact', 'wait'];

/** A flag of one command's own that takes a duration, and gives seconds. */
export const durationFlag = Flags.custom<number>({
  helpValue: 'DURATION',
  async parse(text) {
    const seconds = parseDuration(text);
    if (!seconds) throw new Error(`"${text}" is not a duration such as 90s, 10m, 1h30m, 1d or 2w.`);
    return seconds;
  },
});

/** A switch that lets one command through a disable, a pin or the like. */
export function overruleFlag(summary: string): Interfaces.BooleanFlag<boolean> {
  return Flags.boolean({ summary, helpGroup: 'OVERRIDES' });
}

/** For `show` and `fleet show`. */
export const runIdArg = {
  id: textArg({ description: 'A run id, or its last four characters (default: the last run)' }),
};
export const waitForEndFlag = { wait: Flags.boolean({ summary: 'If it is still running, wait for it to finish' }) };

export const packageSourceFlag = {
  'package-source': Flags.string({
    summary:
      "Where to get Puppet if it is missing: OpenVox's repository, a release package, or a .repo or .sources file",
    helpValue: 'openvox|PATH|URL',
  }),
};

export const eyamlKeyFlag = {
  'eyaml-key': Flags.string({
    summary: 'Install this eyaml key before the first run, by default in $confdir/eyaml; repeat for each file',
    helpValue: '[DEST=]PATH|URL',
    helpGroup: 'CREDENTIALS',
    ...REPEATED,
  }),
};
