import type { Disabled, Pin } from '../contract/hold.js';
import { clockTime, describeHold } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import type { Running, Status } from '../contract/status.js';
import { formatDuration, secondsSince } from '../system/duration.js';
import { clip, printable } from '../system/text.js';
import { codeText, countsText, outcomeText } from './run.js';
import { table } from './table.js';

/** `12m ago`. */
export function ago(isoTime: string): string {
  const seconds = secondsSince(isoTime);
  return seconds < -60 ? `at ${clockTime(isoTime)}, in the future` : `${formatDuration(seconds, 2)} ago`;
}

export function disabledText(disabled: Disabled): string {
  return printable(`${disabled.reason ?? 'yes'} (${describeHold(disabled)})`);
}

export function pinText(pin: Pin): string {
  return printable(
    pin.ref ? `${pin.ref} (${describeHold(pin)})` : 'the pin file is damaged: run "papply pin REF" or "papply unpin"',
  );
}

export function runningText({ id, command, pid, startedAt }: Running): string {
  return `${id ? `papply ${command} ${id}` : command}, pid ${pid}${startedAt ? `, started ${ago(startedAt)}` : ''}`;
}

function lastRunRows(run: ReadRecord): string[][] {
  return [
    ['Last run', `${outcomeText(run)}, ${ago(run.startedAt)} (${run.id})`],
    ['Code', codeText(run)],
    ...(run.resources ? [['Resources', countsText(run.resources, run.noop)]] : []),
    ...(run.error ? [['Error', clip(printable(run.error.message).replaceAll('\n', ' '), 300)]] : []),
  ];
}

export function statusText({ lastRun, lastCheckAt, running, disabled, pin }: Status): string {
  return table([
    ...(lastRun ? lastRunRows(lastRun) : [['Last run', 'never: papply has not run yet']]),
    ...(lastCheckAt ? [['Last check', `nothing new, ${ago(lastCheckAt)}`]] : []),
    ['Running', running ? runningText(running) : 'no'],
    ['Disabled', disabled ? disabledText(disabled) : 'no'],
    ['Pinned', pin ? pinText(pin) : 'no'],
  ]);
}
