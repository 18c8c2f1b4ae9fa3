import { loadPuppet, type PuppetPaths } from '../puppet/setup.js';
import type { Given, Settings } from '../settings/resolve.js';
import { checkState, ensureState } from '../state/directories.js';
import { publishStatus } from '../state/status.js';
import { attempt } from '../system/files.js';
import { requireRoot } from '../system/ownership.js';
import { PapplyCommand } from './command.js';
import { printError } from './terminal.js';

/** A command that reads or steers this machine's state, and takes no lock. */
export abstract class StateCommand extends PapplyCommand {
  /** The settings. A bad config file is only mentioned, since it is when things are broken that these commands are needed. */
  protected ownState(flags: Given['flags']): Settings {
    const { settings, fileProblems } = this.resolve(flags);
    requireRoot(settings);
    checkState(settings.paths);
    if (fileProblems[0]) printError(fileProblems[0]);
    return settings;
  }

  /** Makes a change in the Puppet agent's own files, and lets the public status know. */
  protected async withAgentFiles<T>(settings: Settings, change: (paths: PuppetPaths) => T): Promise<T> {
    attempt(() => ensureState(settings.paths));
    const { paths } = await loadPuppet(settings);
    const result = change(paths);
    publishStatus(settings.paths, paths);
    return result;
  }

  /** The same for a change that needs no Puppet. */
  protected async withStatus<T>(settings: Settings, change: () => T): Promise<T> {
    const result = change();
    publishStatus(settings.paths, (await loadPuppet(settings).catch(() => undefined))?.paths);
    return result;
  }
}
