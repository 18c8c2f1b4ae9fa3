import { answersText, isKnownToCarry } from '../contract/bad-change.js';
import type { Rejection } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import { commitWithSubject, printable, shortCommit } from '../system/text/text.js';
import { wrapped } from './wrap.js';

/** Where the machine stands, and what comes next. */
function nextSteps(record: ReadRecord, rejection: Rejection): string[] {
  const { rolledBack, commit, outcome, health } = record;
  const rejected = shortCommit(rejection.commit);
  const lasts = [
    `The change in ${rejected} is held back until ${answersText(rejection)}.`,
    `To allow it again: papply lift ${rejected}`,
  ];
  if (rolledBack) {
    const trouble = health?.ok === false ? 'The machine is unhealthy there.' : 'That run failed, as it says above.';
    return [
      `Rolled back to ${commitWithSubject(rolledBack.to, record.subject)}.`,
      ...(outcome === 'failed' ? [trouble] : []),
      ...(outcome === 'unchanged' ? ['That changed nothing. To roll back further: papply rollback'] : []),
      ...lasts,
    ];
  }
  if (outcome === 'skipped')
    return [`This machine does not have it${commit ? `, and stays on ${shortCommit(commit)}` : ''}.`, ...lasts];
  if (outcome === 'disabled')
    return [
      'This machine is still on it, and rolls back in the first run once it is enabled.',
      `To roll back now: papply rollback ${rejected} --ignore-disabled`,
    ];
  // It could not tell whether it has the change, as its error says.
  if (commit && !record.heldBack && !isKnownToCarry(commit, rejection)) return [];
  return ['This machine is still on it. The next real run tries to roll back.', ...lasts];
}

/** A rejection lives in the state of the machines that made it, and nowhere else. */
export const REVERT_ADVICE = 'A new or reinstalled machine would still apply it, so revert it in git too.';

const STORE_NOT_TOLD = 'This has not reached the store, so "papply promote" could still promote the commit.';

/** What `papply rollback` says last. `subject` is that of the rejected commit. */
export function rollbackText(
  record: ReadRecord,
  rejection: Rejection,
  subject: string | null,
  checkInFailed = false,
): string {
  const { commit, base } = rejection;
  const lines = [
    `Rejected ${commitWithSubject(commit, subject)}.`,
    ...nextSteps(record, rejection),
    ...(checkInFailed ? [STORE_NOT_TOLD] : []),
    ...(base === undefined ? [] : [REVERT_ADVICE]),
  ];
  return wrapped(printable(lines.join('\n')));
}
