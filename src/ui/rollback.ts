import type { Rejection } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import { commitWithSubject, printable, shortCommit } from '../system/text/text.js';
import { wrapped } from './wrap.js';

/** Where the machine stands, and what comes next. */
function nextSteps(record: ReadRecord, rejected: string): string[] {
  const { rolledBack, branch, commit, outcome, health } = record;
  const lasts = [
    `Runs leave ${rejected} out until ${branch ?? 'the branch'} moves to another commit.`,
    'To apply it after all: papply run --ignore-rejected',
  ];
  if (rolledBack) {
    const trouble = health?.ok === false ? 'The machine is unhealthy there.' : 'That run failed, as it says above.';
    return [
      `Went back to ${commitWithSubject(rolledBack.to, record.subject)}.`,
      ...(outcome === 'failed' ? [trouble] : []),
      ...lasts,
    ];
  }
  if (outcome === 'skipped')
    return [
      `This machine is not on it${commit ? `, and stays on ${shortCommit(commit)}` : ''}.`,
      'From now on, runs refuse it unless they have --ignore-rejected.',
    ];
  if (outcome === 'disabled')
    return [
      'This machine is still on it, and goes back in the first run once it is enabled.',
      `To go back now: papply rollback ${rejected} --ignore-disabled`,
    ];
  return ['This machine is still on it. The next real run tries to go back.', ...lasts];
}

/** What `papply rollback` says last. `subject` is that of the rejected commit. */
export function rollbackText(record: ReadRecord, { commit }: Rejection, subject: string | null): string {
  const lines = [`Rejected ${commitWithSubject(commit, subject)}.`, ...nextSteps(record, shortCommit(commit))];
  return wrapped(printable(lines.join('\n')));
}
