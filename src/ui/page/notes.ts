import { AUTO_ROLLBACK, type Hold, type Rejection } from '../../contract/hold.js';
import type { Status } from '../../contract/status.js';
import type { Machine } from '../../operator/fleet/status/machine.js';
import { UNVERIFIED } from '../../rules/acceptance.js';
import { hasFailed, hasForgottenPin, warningsAbout } from '../../rules/machine-state.js';
import { capitalised, shortCommit } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';
import { countsText } from '../run.js';
import { epochSeconds } from '../status.js';
import type { Fact } from './shared/row.js';
import { CLOCK_SLACK, clock } from './shared/words.js';
import { plain } from './text.js';

// The page is published, so nothing here quotes a run's messages or a check's command.

type Note = string | false | null | undefined;

function when(word: string, isoTime: string | null): string {
  const time = epochSeconds(isoTime);
  return time === null ? '' : ` ${word} ${clock(time)}`;
}

const holdText = ({ by, at, until }: Hold): string =>
  `${by ? `by ${plain(by, 40)}` : ''}${when('at', at)}${when('until', until)}`.trim();

const because = (reason: string | null): string => (reason ? `: ${reason}` : '');

/** The reason of an automatic one names a check by its whole command. */
function rejectionText({ commit, reason, by, at }: Rejection): string {
  return `${shortCommit(commit)} ${holdText({ by, at, until: null })}${because(by === AUTO_ROLLBACK ? null : reason)}`;
}

export const causeFor = ({ cause }: Machine): string | null => cause && capitalised(plain(cause));

/** The holds that need no look. Those that do are among the warnings. */
function holdNotes(status: Status, now: number): Note[] {
  const { pin, waiting, current, running } = status;
  const held = waiting?.commit ? shortCommit(waiting.commit) : 'a newer snapshot';
  const isNewPin = !hasForgottenPin(status, now * 1000);
  return [
    isNewPin && pin?.ref && `Pinned to ${pin.ref === pin.commit ? shortCommit(pin.ref) : pin.ref}`,
    waiting && waiting.reason !== 'rejected' && `Holding back ${held}${when('until', waiting.until)}`,
    current?.tried && 'On a trial folder until its next run',
    running && 'A run was in progress',
  ];
}

function silenceNote({ stale, lastActiveAt }: Machine, { lastWholeRun, interval }: Status, now: number): Note {
  if (!lastWholeRun) return 'It has made no regular run yet';
  if (Date.parse(lastActiveAt ?? '') > (now + CLOCK_SLACK) * 1000)
    return 'Its last run is dated in the future; check its clock';
  return stale && `Has gone quiet${interval ? `; runs are due every ${formatDuration(interval)}` : ''}`;
}

/** Why a machine has not applied the newest commit of its branch, unless a state of its own says why. */
function lackNote({ progress, tip, conditions }: Machine, status: Status): Note {
  const { lastWholeRun: run, lastSeen, current, running } = status;
  if (!tip || !run || progress === 'applied') return null;
  const newest = shortCommit(tip);
  if (progress === 'failed')
    return !hasFailed(status) && !conditions.includes('held-back') && `Failed on ${newest} earlier, or rejected it`;
  if (!conditions.includes('fine') || running || current?.tried) return null;
  if (run.noop) return `Its runs are no-op, so it has not applied ${newest}`;
  if (current?.dir) return `Applies a folder in place of ${newest}`;
  if (current?.commit === tip) return `Has had no good regular run of ${newest} yet`;
  if (run.tipCommit === tip && run.wantedCommit !== tip) return `Is set to a ref other than ${newest}`;
  if (run.tipCommit === tip) return `A run by hand has taken it off ${newest}`;
  if (lastSeen?.commit === tip) return `Has seen ${newest}, but made no regular run of it yet`;
  return run.tipCommit
    ? `Has not run since ${newest} arrived`
    : `Did not ask the git server, so has not seen ${newest}`;
}

/** What the table says beside a machine's state. It has every reason for which the machine needs a look. */
export function notesOn(machine: Machine, now: number): string[] {
  const { status, error, outcome, follows, onBranch, acceptance } = machine;
  if (!status) return [plain(error?.message ?? outcome, 300)];
  const notes = [
    acceptance && UNVERIFIED[acceptance],
    causeFor(machine),
    machine.twin && 'Another machine has the same certname',
    silenceNote(machine, status, now),
    follows && onBranch !== follows && !status.current?.dir && `Usually follows ${follows}`,
    ...warningsAbout(status, now * 1000),
    ...holdNotes(status, now),
    lackNote(machine, status),
  ];
  return notes.filter((note) => typeof note === 'string').map((note) => capitalised(plain(note)));
}

/** What an opened row lists of papply's own state. Its text is not yet plain. */
export function detailsOf({ status, error, versions, twin, notes = [] }: Machine): Fact[] {
  if (!status) return error?.hint ? [['What to do', error.hint]] : [];
  const { lastWholeRun: run, current, disabled, pin, rejected, interval } = status;
  const facts: [string, Note][] = [
    ...notes.map((note): Fact => [twin ? 'Duplicate certname' : 'Note', note]),
    ['Folder', current?.dir],
    ['Environment', current?.environment ?? run?.environment],
    ['Last regular run', run && `${run.outcome}${run.noop ? ', no-op' : ''}${run.fallback ? ', on the fallback' : ''}`],
    ['Resources', run?.resources && countsText(run.resources, run.noop)],
    ['Health checks', run?.health && (run.health.ok ? 'passed' : 'failed')],
    ['Disabled', disabled && holdText(disabled)],
    ['Pinned', pin && holdText(pin)],
    ...rejected.slice(0, 3).map((rejection): Fact => ['Rejected', rejectionText(rejection)]),
    ['Interval', interval ? formatDuration(interval) : null],
    ['Versions', versions && `papply ${versions.papply}${versions.puppet ? `, Puppet ${versions.puppet}` : ''}`],
  ];
  return facts.filter((fact): fact is Fact => Boolean(fact[1]));
}
