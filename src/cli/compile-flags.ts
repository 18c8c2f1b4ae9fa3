// For an operator's command that compiles nodes beside its own work.
import { devNull } from 'node:os';
import { Flags, type Interfaces } from '@oclif/core';
import type { RunOptions } from '../agent/options.js';
import { type Given, resolveSettings } from '../settings/resolve.js';
import { keysIn } from '../settings/schema.js';
import { settingFlags } from './flags.js';
import { runOptions } from './run-options.js';

const flags: Interfaces.FlagInput = {
  ...settingFlags([...keysIn('repository'), 'enc', 'confdir', 'puppet']),
  config: Flags.string({ summary: 'Compile with the settings in this config file (default: none)', helpValue: 'FILE' }),
};

/** The settings that a compile takes, as `diff` has them. The others can come from the config file. */
export const compileSettingFlags = Object.fromEntries(
  Object.entries(flags).map(([name, flag]) => [name, { ...flag, helpGroup: 'COMPILING' }]),
) as Record<never, never>;

export const jobsFlag = {
  jobs: Flags.integer({
    min: 1,
    summary: 'Compile this many nodes at a time (default: one for each core, up to 8)',
    helpValue: 'N',
  }),
};

/** The command's own flags, such as --repo and --wait, are not the settings of those names. */
export function compileSettingsFrom(all: Given['flags']): RunOptions {
  const given = Object.fromEntries(Object.entries(all).filter(([name]) => name in flags || name === 'fact'));
  const resolved = resolveSettings({
    flags: { ...given, config: given.config ?? (process.env.PAPPLY_CONFIG || devNull) },
  });
  if (resolved.fileProblems[0]) throw resolved.fileProblems[0];
  return runOptions(resolved);
}
