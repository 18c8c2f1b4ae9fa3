import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { noRepo } from '../code/git/repository.js';
import type { Resolved } from '../settings/resolve.js';
import { lastWholeRun } from '../state/history/store.js';
import { type Failure, usage } from '../system/failure.js';

/**
 * What in the config file keeps a run from starting, for the run to record. A run that is only given no repository is
 * wrong usage, unless the machine's runs have had theirs from this very file.
 */
export function configFailure(resolved: Resolved): Failure | undefined {
  const { fileProblems, fileMissing, layers, settings } = resolved;
  const { repo, dir, configFile, paths } = settings;
  if (fileProblems[0] || ((repo || dir) && !fileMissing)) return fileProblems[0];
  if (configFile === devNull) throw noRepo();
  const exists = existsSync(configFile);
  // A full disk can do that.
  if (exists && Object.keys(layers.file.values).length === 0)
    return usage(`${configFile} is empty.`, 'It needs at least "repo: ADDRESS".');

  const last = lastWholeRun(paths);
  // 1.0.0 did not note the file.
  const reliedOn = last && (last.configFile === undefined ? !fileMissing : last.configFile === configFile);
  if (!reliedOn) throw fileMissing ?? noRepo();
  const what = exists ? `no longer sets ${last.dir ? 'dir' : 'repo'}` : 'is gone';
  return usage(
    `The config file ${configFile} ${what}.`,
    'Put it back, or write it again with "papply bootstrap --repo ADDRESS".',
  );
}
