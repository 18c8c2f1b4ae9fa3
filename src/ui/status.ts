import { answersText, type BadChange, isKnownToCarry } from '../contract/bad-change.js';
import { folderState } from '../contract/folder.js';
import { clockTime, type Disabled, describeHold, type Pin } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import type { Current, Running, Status } from '../contract/status.js';
import { failedRefreshesNow, followedBranch } from '../rules/machine-state.js';
import type { ActiveSchedule } from '../setup/schedule/active.js';
import type { ErrorInfo } from '../system/failure.js';
import { clip, oneLine, printable, shortCommit, someOf } from '../system/text/text.js';
import { formatDuration, secondsSince } from '../system/time/duration.js';
import { codeText, countsText, healthRows, outcomeText } from './run.js';
import { labelled, table } from './table.js';
import { columnsOf, fold, indented } from './wrap.js';

const DAY = 86_400;
const MAX_ERROR_LINES = 8;
const WIDEST_LABEL = 'Regular run  '.length;

/** `12m ago`. */
export function ago(isoTime: string): string {
  const seconds = secondsSince(isoTime);
  return seconds < -60 ? `at ${clockTime(isoTime)}, in the future` : `${formatDuration(seconds, 2)} ago`;
}

/** Seconds since 1970, or null for what is not a time. */
export function epochSeconds(isoTime: string | null | undefined): number | null {
  const time = Date.parse(isoTime ?? '');
  return Number.isNaN(time) ? null : Math.floor(time / 1000);
}

export function disabledText(disabled: Disabled): string {
  return printable(`${disabled.reason ?? 'yes'} (${describeHold(disabled)})`);
}

export function pinText(pin: Pin): string {
  if (!pin.ref) return 'the pin file is damaged: run "papply pin REF" or "papply unpin"';
  const later = pin.resumes ? `, and then ${pinText(pin.resumes)}` : '';
  return printable(`${pin.ref === pin.commit ? shortCommit(pin.ref) : pin.ref} (${describeHold(pin)})${later}`);
}

export function runningText({ id, command, pid, startedAt }: Running): string {
  return `${id ? `papply ${command} ${id}` : command}, pid ${pid}${startedAt ? `, started ${ago(startedAt)}` : ''}`;
}

function runRow(label: string, run: ReadRecord): string[] {
  const outcome = run.outcome === 'pending' && !run.fallback ? 'no-op, with changes pending' : outcomeText(run);
  return [label, `${outcome}, ${ago(run.startedAt)} (${run.id})`];
}

/** A table leaves an indented line whole. Here that is a check's output or a line of code, and nobody copies those. */
function foldedIfIndented(line: string): string {
  return /^\s/.test(line) ? indented(fold(line.trim(), columnsOf() - WIDEST_LABEL - 2)) : line;
}

function errorRows({ message, hint }: Pick<ErrorInfo, 'message' | 'hint'>): string[][] {
  const lines = printable(message)
    .split('\n')
    .filter((line) => line.trim() !== '');
  const shown = lines.slice(0, MAX_ERROR_LINES).map((line) => foldedIfIndented(clip(line, 400)));
  const rest = lines.length > shown.length ? ['… "papply show" has the rest.'] : [];
  return labelled('Error', [...shown, ...rest, ...(hint ? [printable(hint)] : [])]);
}

function wholeRunRows(label: string, run: ReadRecord): string[][] {
  return [
    runRow(label, run),
    ['Code', codeText(run)],
    ...(run.resources ? [['Resources', countsText(run.resources, run.noop)]] : []),
    ...healthRows(run),
    ...(run.staleConfig ? [['Config', 'missing or invalid, so the daemon uses an old copy']] : []),
    ...(run.error ? errorRows(run.error) : []),
  ];
}

/** What the machine is on, unless the last whole run has said it. */
function currentRows(current: Current, whole: ReadRecord | null): string[][] {
  const { branch, commit, dir, dirty = false, snapshot = null, tried } = current;
  if (!tried && commit === whole?.commit && snapshot === whole.snapshot) return [];
  if (!dir) return [['Now on', printable(`${branch} at ${shortCommit(commit ?? '')}`)]];
  const state = folderState({ ...current, dirty });
  const row = ['Now on', printable(`${tried ? 'the trial folder' : 'a snapshot of'} ${dir}${state}`)];
  return tried && whole ? [row, ['', 'The next scheduled run will go back.']] : [row];
}

/** After `run --branch`, the machine is on a branch that it does not follow. */
function oneOffRows(status: Status): string[][] {
  const { current, lastWholeRun, pin } = status;
  const usual = followedBranch(status);
  const asked = lastWholeRun?.branchFrom === 'flag' && lastWholeRun.wantedBranch;
  if (pin || !usual || asked === usual || asked !== current?.branch || current.dir) return [];
  return [['Follows', `${printable(usual)}, so scheduled runs will go back to it`]];
}

function waysOut(change: BadChange, lead = 'This lasts until'): string[] {
  return [
    printable(`${lead} ${answersText(change)}.`),
    printable(`To lift it: papply lift ${shortCommit(change.commit)}`),
  ];
}

function heldRows({ waiting }: Status): string[][] {
  if (!waiting) return [];
  const what = waiting.commit ? `${waiting.branch} at ${shortCommit(waiting.commit)}` : 'a newer snapshot';
  const why = waiting.until
    ? `until the window opens at ${clockTime(waiting.until)}`
    : 'for a change that was rejected';
  return [['Held back', printable(`${what}, ${why}`)]];
}

/** A rejection is shown while it is news, its change waits, or the machine is still on it. */
function rejectionRows({ waiting, rejected, current }: Status): string[][] {
  return rejected.flatMap((each) => {
    const [waits, isOnIt] = [waiting?.commit, current?.commit].map((commit) => commit && isKnownToCarry(commit, each));
    if (!waits && !isOnIt && secondsSince(each.at) >= DAY) return [];
    return labelled('Rejected', [
      printable(`${shortCommit(each.commit)} (${describeHold({ ...each, until: null })})`),
      ...(each.reason ? [oneLine(each.reason, 200)] : []),
      ...(isOnIt ? ['This machine is still on it.'] : []),
      ...(waits || isOnIt ? waysOut(each) : []),
    ]);
  });
}

function refreshRows(status: Status): string[][] {
  return failedRefreshesNow(status).flatMap((each) =>
    labelled('Refresh', [
      printable(`${someOf(each.resources) || 'one'} failed with ${shortCommit(each.commit)}`),
      ...waysOut(each, 'This lasts until it is refreshed, or'),
    ]),
  );
}

function checkInRows({ checkIn }: Status): string[][] {
  if (!checkIn) return [];
  const { store, at, error, lastGoodAt } = checkIn;
  if (!error) return [['Check-in', `${ago(at)}${store ? `, to ${printable(store)}` : ''}`]];
  const arrived = lastGoodAt ? `the last one arrived ${ago(lastGoodAt)}` : 'none has arrived yet';
  return labelled('Check-in', [`failed ${ago(at)}; ${arrived}`, oneLine(error, 300)]);
}

function scheduleText({ name, interval, dueIn = 0, stopped }: ActiveSchedule): string {
  if (stopped) return `${name}, which is not running: see "papply doctor"`;
  const every = interval ? `, every ${formatDuration(interval)}` : '';
  return `${name}${every}${dueIn > 0 ? `; next run in ${formatDuration(dueIn, 2)}` : ''}`;
}

export function statusText(status: Status, schedules: readonly ActiveSchedule[]): string {
  const { lastRun, lastWholeRun, lastCheckAt, current, running, disabled, pin } = status;
  const trial = lastRun && lastRun.id !== lastWholeRun?.id ? lastRun : undefined;
  const label = trial ? 'Regular run' : 'Last run';
  return table([
    ...(lastWholeRun
      ? wholeRunRows(label, lastWholeRun)
      : [[label, trial ? 'never' : 'never: papply has not run yet']]),
    ...(trial ? [runRow('Last run', trial)] : []),
    ...(current ? currentRows(current, lastWholeRun) : []),
    ...oneOffRows(status),
    ...(lastCheckAt ? [['Last check', `nothing new, ${ago(lastCheckAt)}`]] : []),
    ...heldRows(status),
    ...rejectionRows(status),
    ...refreshRows(status),
    ...labelled('Schedule', schedules.length > 0 ? schedules.map(scheduleText) : ['none found']),
    ['Running', running ? runningText(running) : 'no'],
    ['Disabled', disabled ? disabledText(disabled) : 'no'],
    ['Pinned', pin ? pinText({ ...pin, resumes: undefined }) : 'no'],
    ...(pin?.resumes ? [['Then', pinText(pin.resumes)]] : []),
    ...checkInRows(status),
  ]);
}

/** What `papply pin` says. */
export function pinnedText(
  { pin, was, subject }: { pin: Pin; was: Pin | null; subject: string | null },
  frozen = false,
): string {
  const { kind, commit, ref, branch, resumes } = pin;
  const what = `${kind ? `the ${kind} ` : ''}${commit ? shortCommit(commit) : ref}${branch ? ` of ${branch}` : ''}`;
  const lines = [
    `Pinned to ${what}${subject ? ` "${clip(subject, 44)}"` : ''}.`,
    pin.until && `It ends at ${clockTime(pin.until)}.`,
    was && was !== resumes && `That replaces an earlier pin:\n  ${pinText({ ...was, resumes: undefined })}.`,
    resumes && `An earlier pin lasts longer, and returns when this one ends:\n  ${pinText(resumes)}.`,
    frozen
      ? 'Runs still correct drift, but apply no new commit.'
      : 'The next run applies it. To do that now: papply run',
  ];
  return printable(lines.filter(Boolean).join('\n'));
}
