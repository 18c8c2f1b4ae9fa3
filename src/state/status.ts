import { accessSync, constants } from 'node:fs';
import * as z from 'zod/mini';
import { disabledState, hasExpired, pinState } from '../contract/hold.js';
import { type ReadRecord, runRecord } from '../contract/run-record.js';
import type { Status } from '../contract/status.js';
import type { Emit } from '../system/events.js';
import { errorCode } from '../system/failure.js';
import { readJson, writeJson } from '../system/json.js';
import { bestEffort, orUndefined } from '../system/passed-over.js';
import { ensureRunDir } from './directories.js';
import { readDisabled } from './disable.js';
import { crashedRun, marker, readMarker } from './history/marker.js';
import { entries, records } from './history/store.js';
import { runInProgress } from './lock/holder.js';
import type { Paths } from './paths.js';
import { readPin } from './pin.js';

/** The Puppet agent's two locks, under its own names for them. */
export interface LockFiles {
  agent_disabled_lockfile: string;
  agent_catalog_run_lockfile: string;
}

/** The one file that other users can read. It holds no messages: those can quote secrets. */
const publicStatus = z.object({
  stateDir: z.string(),
  lastRun: z.nullable(runRecord),
  lastCheckAt: z.nullable(z.string()),
  inProgress: z.nullable(marker),
  disabled: z.nullable(disabledState),
  pin: z.nullable(pinState),
  lockFiles: z.nullable(z.object({ agent_disabled_lockfile: z.string(), agent_catalog_run_lockfile: z.string() })),
});
type PublicStatus = z.infer<typeof publicStatus>;

function gather(paths: Paths, lockFiles: LockFiles | undefined): PublicStatus {
  const history = entries(paths, 'history');
  const check = entries(paths, 'attempts').filter(
    ({ outcome, serial }) => outcome === 'skipped' && serial > (history[0]?.serial ?? 0),
  );
  const { agent_disabled_lockfile = '', agent_catalog_run_lockfile = '' } = lockFiles ?? {};
  const found = readMarker(paths);
  return {
    stateDir: paths.stateDir,
    lastRun: records(history, 1)[0] ?? null,
    lastCheckAt: records(check, 1)[0]?.startedAt ?? null,
    inProgress: found && found.record.id !== history[0]?.id ? { process: found.process, record: found.record } : null,
    disabled: lockFiles ? readDisabled(agent_disabled_lockfile) : null,
    pin: readPin(paths),
    lockFiles: lockFiles ? { agent_disabled_lockfile, agent_catalog_run_lockfile } : null,
  };
}

function withoutMessages(record: ReadRecord): ReadRecord {
  const error = record.error && {
    stage: record.error.stage,
    message: `The run failed at stage ${record.error.stage}.`,
    hint: 'For the details, run "papply show" as root.',
  };
  return { ...record, subject: null, changes: [], refreshes: [], error };
}

/** Rewrites the public status file. The copy in the run directory serves when the state directory cannot be written. */
export function publishStatus(paths: Paths, lockFiles: LockFiles | undefined, emit: Emit): void {
  bestEffort('publish the status', emit, () => {
    const { lastRun, inProgress, disabled, ...rest } = gather(paths, lockFiles);
    const content: PublicStatus = {
      ...rest,
      lastRun: lastRun && withoutMessages(lastRun),
      inProgress: inProgress && { ...inProgress, record: withoutMessages(inProgress.record) },
      disabled: disabled && { ...disabled, reason: null },
    };
    bestEffort(`write ${paths.status}`, emit, () => writeJson(paths.status, content, 0o644));
    ensureRunDir(paths);
    writeJson(paths.spill.status, content, 0o644);
  });
}

function present(paths: Paths, known: PublicStatus): Status {
  const crashed = crashedRun(known.inProgress);
  return {
    lastRun: crashed ?? known.lastRun,
    lastCheckAt: crashed ? null : known.lastCheckAt,
    running: runInProgress(paths, known.lockFiles?.agent_catalog_run_lockfile),
    disabled: known.disabled && !hasExpired(known.disabled) ? known.disabled : null,
    pin: known.pin && !hasExpired(known.pin) ? known.pin : null,
  };
}

/** The machine's status, for the user that owns the state. It takes no lock. */
export function readStatus(paths: Paths, lockFiles: LockFiles | undefined): Status {
  return present(paths, gather(paths, lockFiles));
}

/** Whether the state directory is closed to this user, who then gets the public status. */
export function isStateClosed(stateDir: string): boolean {
  try {
    accessSync(stateDir, constants.R_OK | constants.W_OK);
    return false;
  } catch (error) {
    return errorCode(error) === 'EACCES';
  }
}

/** The status for another user. `anyStateDir` is for one who cannot read the config that says where the state is. */
export function readPublicStatus(paths: Paths, anyStateDir: boolean): Status {
  const [fresh, lasting] = [paths.spill.status, paths.status].map((file) => readJson(file, publicStatus));
  const known = fresh && (anyStateDir || fresh.stateDir === paths.stateDir) ? fresh : lasting;
  if (!known) return { lastRun: null, lastCheckAt: null, running: runInProgress(paths), disabled: null, pin: null };
  // The agent's lock is often readable, and then also tells of a disable that papply has not seen yet.
  const file = known.lockFiles?.agent_disabled_lockfile;
  const live = file === undefined ? undefined : orUndefined(() => readDisabled(file));
  return present(paths, { ...known, disabled: live === undefined ? known.disabled : live });
}
