import { AUTO_ROLLBACK, type Hold, type Rejection } from '../../contract/hold.js';
import type { Status } from '../../contract/status.js';
import type { Machine } from '../../operator/fleet/status/machine.js';
import { UNVERIFIED } from '../../rules/acceptance.js';
import { needsLook } from '../../rules/fleet-state.js';
import { capitalised, shortCommit } from '../../system/text/text.js';
import { formatDuration } from '../../system/time/duration.js';
import { countsText } from '../run.js';
import { epochSeconds } from '../status.js';
import type { Fact } from './shared/row.js';
import { clock } from './shared/words.js';
import { plain } from './text.js';

// The page is published, so nothing here quotes a run's messages or a check's command.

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

function holdNotes({ disabled, pin, waiting, current, running }: Status): (string | false | null | undefined)[] {
  const held = waiting?.commit ? shortCommit(waiting.commit) : 'a newer snapshot';
  return [
    disabled && `Disabled${because(disabled.reason)}`,
    pin && (pin.ref ? `Pinned to ${pin.ref === pin.commit ? shortCommit(pin.ref) : pin.ref}` : 'The pin is damaged'),
    waiting?.reason === 'rejected' && `Holds back ${held}, which it rejected`,
    waiting && waiting.reason !== 'rejected' && `Holds back ${held}${when('until', waiting.until)}`,
    current?.tried && 'On a tried folder until its next run',
    running && 'A run was in progress',
  ];
}

/** What the table says beside a machine's state. */
export function notesOn(machine: Machine): string[] {
  const { status, error, outcome, stale, check, conditions, follows, onBranch, acceptance } = machine;
  if (!status) return [plain(error?.message ?? outcome, 300)];
  const notes = [
    acceptance && UNVERIFIED[acceptance],
    causeFor(machine),
    machine.twin && 'Twin: another machine has its certname',
    !status.lastWholeRun && 'It has made no whole run yet',
    stale &&
      status.lastWholeRun &&
      `Has gone quiet${status.interval ? `; runs are due every ${formatDuration(status.interval)}` : ''}`,
    follows && onBranch !== follows && !status.current?.dir && `Usually follows ${follows}`,
    ...holdNotes(status),
  ].filter((note) => typeof note === 'string');
  const isUnexplained = notes.length === 0 && needsLook(machine) && !conditions.includes('failing');
  return (isUnexplained ? check.reasons.slice(0, 3) : notes).map((note) => capitalised(plain(note)));
}

/** What an opened row lists. */
export function factsOf({ status, error, versions, twin, notes = [] }: Machine): Fact[] {
  if (!status) return error?.hint ? [['What to do', plain(error.hint, 300)]] : [];
  const { lastWholeRun: run, current, disabled, pin, rejected, interval } = status;
  const facts: [string, string | false | null | undefined][] = [
    ...notes.map((note): Fact => [twin ? 'Twin' : 'Note', note]),
    ['Folder', current?.dir],
    ['Environment', current?.environment ?? run?.environment],
    ['Last whole run', run && `${run.outcome}${run.noop ? ', no-op' : ''}${run.fallback ? ', on the fallback' : ''}`],
    ['Resources', run?.resources && countsText(run.resources, run.noop)],
    ['Health checks', run?.health && (run.health.ok ? 'passed' : 'failed')],
    ['Disabled', disabled && holdText(disabled)],
    ['Pinned', pin && holdText(pin)],
    ...rejected.slice(0, 3).map((rejection): Fact => ['Rejected', rejectionText(rejection)]),
    ['Interval', interval ? formatDuration(interval) : null],
    ['Versions', versions && `papply ${versions.papply}${versions.puppet ? `, Puppet ${versions.puppet}` : ''}`],
  ];
  return facts.flatMap(([label, text]): Fact[] => (text ? [[label, plain(text)]] : []));
}
