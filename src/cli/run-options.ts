import type { RequestOptions, RunOptions, RunPolicy } from '../agent/options.js';
import { catalogOverrides, catalogSettings, hasOwnCredentials } from '../settings/overrides.js';
import { merge, type Resolved } from '../settings/resolve.js';

/** The settings as the groups that a run takes. Each group's type says which of them it may use. */
export function runOptions(
  { settings, origins, layers }: Resolved,
  { ignorePin, ...policy }: CommandChoices = {},
): RunOptions {
  const { values: inFile } = merge([layers.file]);
  return {
    paths: settings.paths,
    source: settings,
    request: { ...settings, ignorePin },
    node: settings,
    layout: settings,
    puppet: settings,
    policy: { ...settings, ...policy },
    health: settings,
    checkIn: settings,
    config: {
      file:
        settings.dirAsked || origins.repo.source === 'flag' || origins.repo.source === 'variable'
          ? null
          : settings.configFile,
      stale: settings.configFile === settings.paths.daemonConfig,
      restraints: inFile,
      namesCode: Boolean(inFile.repo || inFile.dir),
      catalog: catalogSettings(settings),
      overrides: catalogOverrides(settings, inFile),
      ownCredentials: Boolean(inFile.repo) && hasOwnCredentials(settings, inFile),
    },
  };
}

/** What a command's own flags add to the settings. */
export type CommandChoices = Partial<RunPolicy> & Pick<RequestOptions, 'ignorePin'>;
