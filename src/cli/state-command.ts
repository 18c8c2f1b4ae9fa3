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
import { PapplyCommand } from './command.js';

/** What the history is to say of a change, or null if it changed nothing. */
type EventOf<T> = (result: T) => NewEvent | null;

/** Tells the history, the public status and the store of a change. */
async function announce(event: NewEvent | null, settings: Settings, lockFiles: PuppetPaths | undefined): Promise<void> {
  if (event) noteEvent(settings.paths, event, plainIo.emit);
  publishStatus(settings.paths, lockFiles, plainIo.emit);
  // Loaded here, so that a machine with no store does without the HTTP client.
  if (settings.checkIn) await (await import('../agent/check-in/check-in.js')).checkIn(settings, plainIo);
}

/** A command that reads or steers this machine's state, and takes no lock. */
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

  /** Makes a change in the Puppet agent's own files, and lets the public status and the store know. */
  protected async withAgentFiles<T>(
    settings: Settings,
    change: (paths: PuppetPaths) => T,
    eventOf: EventOf<T>,
  ): Promise<T> {
    bestEffort('write to the state directory', plainIo.emit, () => ensureState(settings.paths));
    const { paths } = await loadPuppet(settings, settings.paths, plainIo);
    const result = change(paths);
    await announce(eventOf(result), settings, paths);
    return result;
  }

  /** The same for a change that needs no Puppet. */
  protected async withStatus<T>(settings: Settings, change: () => T | Promise<T>, eventOf: EventOf<T>): Promise<T> {
    const result = await change();
    const puppet = await loadPuppet(settings, settings.paths, plainIo).catch(ignore);
    await announce(eventOf(result), settings, puppet?.paths);
    return result;
  }
}
