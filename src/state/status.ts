import { accessSync, constants } from 'node:fs';
import * as z from 'zod/mini';
import { hasExpired, pinInForce } from '../contract/hold.js';
import { withoutMessages } from '../contract/run-record.js';
import { type StatusOnDisk, storedStatus } from '../contract/status.js';
import { bestEffort, orUndefined } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { errorCode } from '../system/failure.js';
import { remove, tryRead, writeAtomic } from '../system/files/files.js';
import { jsonText, readJson, tryReadJson } from '../system/text/json.js';
import { readLastCheckIn } from './check-in.js';
import { readClasses } from './classes.js';
import { ensureRunDir } from './directories.js';
import { readDisabled } from './disable.js';
import { readEvidence } from './evidence.js';
import { crashedRun, marker, readMarker } from './history/marker.js';
import { entries, readRecord } from './history/store.js';
import { readFacts } from './inventory.js';
import { readLedger } from './ledger/store.js';
import { runInProgress } from './lock/holder.js';
import type { Paths } from './paths.js';
import { readPin } from './pin.js';
import { killedRunFacts, ledgerFacts, runFacts } from './status-facts.js';

/** The Puppet agent's two locks, under its own names for them. */
export interface LockFiles {
  agent_disabled_lockfile: string;
  agent_catalog_run_lockfile: string;
}

/** The one file that other users can read. It holds no messages: those can quote secrets. */
const publicStatus = z.extend(storedStatus, {
  // 1.0.0 wrote neither of these.
  lastWholeRun: z.optional(storedStatus.shape.lastWholeRun),
  lastSeen: z._default(storedStatus.shape.lastSeen, null),
  stateDir: z.string(),
  inProgress: z.nullable(marker),
  lockFiles: z.nullable(z.object({ agent_disabled_lockfile: z.string(), agent_catalog_run_lockfile: z.string() })),
});
type PublicStatus = z.infer<typeof publicStatus>;

const NOTHING_KNOWN = {
  lastRun: null,
  lastCheckAt: null,
  disabled: null,
  pin: null,
  inProgress: null,
  lockFiles: null,
};

/** More rewrites than this mean that others are publishing too, and one of them will be the last. */
const MAX_REWRITES = 5;

function collect(paths: Paths, lockFiles: LockFiles | undefined): PublicStatus {
  // The marker is read first: a run that ends meanwhile is then in the history.
  const found = readMarker(paths);
  const history = entries(paths, 'history');
  const attempts = entries(paths, 'attempts');
  const all = [...history, ...attempts];
  const unsaved = found && !all.some(({ id }) => id === found.record.id);
  const { agent_disabled_lockfile = '', agent_catalog_run_lockfile = '' } = lockFiles ?? {};
  return {
    stateDir: paths.stateDir,
    ...runFacts(history, attempts, readRecord),
    ...ledgerFacts(readLedger(paths)),
    classes: readClasses(paths),
    facts: {},
    evidence: readEvidence(paths, all),
    inProgress: unsaved ? { process: found.process, record: found.record } : null,
    disabled: lockFiles ? readDisabled(agent_disabled_lockfile, paths) : null,
    pin: readPin(paths),
    checkIn: readLastCheckIn(paths)?.state ?? null,
    lockFiles: lockFiles ? { agent_disabled_lockfile, agent_catalog_run_lockfile } : null,
  };
}

function forOthers(status: PublicStatus): PublicStatus {
  const { lastRun, lastWholeRun, inProgress, disabled, rejected, checkIn, ...rest } = status;
  return {
    ...rest,
    lastRun: lastRun && withoutMessages(lastRun),
    lastWholeRun: lastWholeRun && withoutMessages(lastWholeRun),
    inProgress: inProgress && { ...inProgress, record: withoutMessages(inProgress.record) },
    disabled: disabled && { ...disabled, reason: null },
    rejected: rejected.map((each) => ({ ...each, reason: null, files: undefined })),
    failedRefreshes: rest.failedRefreshes.map((each) => ({ ...each, resources: [], files: undefined })),
    classes: [],
    checkIn: checkIn && { ...checkIn, store: null, error: checkIn.error && 'For the details, run this as root.' },
  };
}

/** A copy that cannot be brought up to date is removed, or it would stay green. */
function writeCopies(paths: Paths, text: string, emit: Emit): void {
  for (const file of [paths.status, paths.spill.status]) {
    if (tryRead(file) === text) continue;
    if (!bestEffort(`write ${file}`, emit, () => writeAtomic(file, text, 0o644))) orUndefined(() => remove(file));
  }
}

/**
 * Rewrites the public status. Not every caller has the lock, so each looks again after it has written: what it wrote
 * may have been overtaken.
 */
export function publishStatus(paths: Paths, lockFiles: LockFiles | undefined, emit: Emit): void {
  bestEffort('make the run directory', emit, () => ensureRunDir(paths));
  bestEffort('publish the status', emit, () => {
    let written = '';
    for (let round = 0; round < MAX_REWRITES; round++) {
      const text = jsonText(forOthers(collect(paths, lockFiles)));
      if (text === written) return;
      writeCopies(paths, text, emit);
      written = text;
    }
  });
}

function statusNow(paths: Paths, known: PublicStatus): StatusOnDisk {
  const { lastWholeRun = known.lastRun } = known;
  return {
    lastRun: known.lastRun,
    lastWholeRun,
    lastCheckAt: known.lastCheckAt,
    lastSeen: known.lastSeen,
    current: known.current,
    rejected: known.rejected,
    failedRefreshes: known.failedRefreshes,
    classes: known.classes,
    facts: known.facts,
    waiting: known.waiting,
    evidence: known.evidence,
    running: runInProgress(paths, known.lockFiles?.agent_catalog_run_lockfile),
    disabled: known.disabled,
    pin: known.pin,
    checkIn: known.checkIn ?? null,
    ...killedRunFacts(crashedRun(known.inProgress), known),
  };
}

/** The machine's status, for the user that owns the state. It takes no lock. */
export function readStatus(paths: Paths, lockFiles: LockFiles | undefined): StatusOnDisk {
  // The public status, which a run writes several times, has no facts.
  return statusNow(paths, { ...collect(paths, lockFiles), facts: readFacts(paths) });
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
export function readPublicStatus(paths: Paths, anyStateDir: boolean): StatusOnDisk {
  const fresh = tryReadJson(paths.spill.status, publicStatus);
  const known =
    fresh && (anyStateDir || fresh.stateDir === paths.stateDir) ? fresh : readJson(paths.status, publicStatus);
  if (!known) return statusNow(paths, publicStatus.parse({ ...NOTHING_KNOWN, stateDir: paths.stateDir }));
  // The agent's lock is often readable, and then also tells of a disable that papply has not seen yet.
  const file = known.lockFiles?.agent_disabled_lockfile;
  const live = file === undefined ? undefined : orUndefined(() => readDisabled(file, paths));
  const disabled = live === undefined ? known.disabled : live;
  return statusNow(paths, {
    ...known,
    disabled: disabled && !hasExpired(disabled) ? disabled : null,
    pin: pinInForce(known.pin),
  });
}
