import { loadPuppet, type PuppetPaths } from '../puppet/setup.js';
import type { Given, Resolved, Settings } from '../settings/resolve.js';
import { checkState, ensureState } from '../state/directories.js';
import { publishStatus } from '../state/status.js';
import { requireRoot } from '../system/ownership.js';
import { bestEffort, passOver } from '../system/passed-over.js';
import { plainIo } from '../ui/plain-io.js';
import { printError } from '../ui/terminal.js';
import { PapplyCommand } from './command.js';

/** A command that reads or steers this machine's state, and takes no lock. */
export abstract class StateCommand extends PapplyCommand {
  /** The settings. A bad config file is only mentioned, since it is when things are broken that these commands are needed. */
  protected ownState(flags: Given['flags']): Resolved {
    const resolved = this.resolve(flags);
    const { settings, fileProblems } = resolved;
    requireRoot(settings);
    checkState(settings.paths);
    if (fileProblems[0]) printError(fileProblems[0]);
    return resolved;
  }

  /** Makes a change in the Puppet agent's own files, and lets the public status know. */
  protected async withAgentFiles<T>(settings: Settings, change: (paths: PuppetPaths) => T): Promise<T> {
    bestEffort('write to the state directory', plainIo.emit, () => ensureState(settings.paths));
    const { paths } = await loadPuppet(settings, settings.paths, plainIo);
    const result = change(paths);
    publishStatus(settings.paths, paths, plainIo.emit);
    return result;
  }

  /** The same for a change that needs no Puppet. */
  protected async withStatus<T>(settings: Settings, change: () => T | Promise<T>): Promise<T> {
    const result = await change();
    publishStatus(
      settings.paths,
      (await loadPuppet(settings, settings.paths, plainIo).catch(passOver))?.paths,
      plainIo.emit,
    );
    return result;
  }
}
