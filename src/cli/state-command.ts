import { loadPuppet, type PuppetPaths } from '../puppet/setup.js';
import type { Given, Resolved, Settings } from '../settings/resolve.js';
import { lastCertname } from '../state/check-in.js';
import { checkState, ensureState } from '../state/directories.js';
import { type NewEvent, noteEvent } from '../state/history/events.js';
import { publishStatus } from '../state/status.js';
import { bestEffort, ignore } from '../system/best-effort.js';
import { requireRoot } from '../system/files/ownership.js';
import { plainIo } from '../ui/plain-io.js';
import { errorText } from '../ui/terminal.js';
import { jsonFlag, PapplyCommand } from './command.js';
import { PLACE_KEYS, settingFlags } from './flags.js';
import { startedByFlag } from './started-by.js';

export const stateFlags = { ...settingFlags(PLACE_KEYS), ...jsonFlag };
/** For a command that sets or ends a hold. */
export const holdFlags = { ...stateFlags, ...startedByFlag };

/** A command that reads or changes this machine's state, and takes no lock. */
export abstract class StateCommand extends PapplyCommand {
  /** The settings. A bad config file is only mentioned, since it is when things are broken that these commands are needed. */
  protected ownState(flags: Given['flags']): Resolved {
    const resolved = this.resolve(flags);
    const { settings, fileProblems } = resolved;
    requireRoot(settings);
    checkState(settings.paths);
    if (!fileProblems[0]) return resolved;
    plainIo.emit('warning', errorText(fileProblems[0]));
    return { ...resolved, settings: { ...settings, certname: settings.certname ?? lastCertname(settings.paths) } };
  }

  /** Where the Puppet agent's own files are, for a change in them. */
  protected async agentFiles(settings: Settings): Promise<PuppetPaths> {
    bestEffort('write to the state directory', plainIo.emit, () => ensureState(settings.paths));
    return (await loadPuppet(settings, settings.paths, plainIo)).paths;
  }

  /** Passes a change on to the history, the public status and the store. `event` is null if nothing changed. */
  protected async announce(event: NewEvent | null, settings: Settings, agentFiles?: PuppetPaths): Promise<void> {
    const lockFiles = agentFiles ?? (await loadPuppet(settings, settings.paths, plainIo).catch(ignore))?.paths;
    if (event) noteEvent(settings.paths, event, plainIo.emit);
    publishStatus(settings.paths, lockFiles, plainIo.emit);
    // Loaded here, so that a machine with no store does without the HTTP client.
    if (settings.checkIn) await (await import('../agent/check-in/check-in.js')).checkIn(settings, plainIo);
  }
}
