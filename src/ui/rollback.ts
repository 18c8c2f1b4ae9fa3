import type { Rejection } from '../contract/hold.js';
import type { ReadRecord } from '../contract/run-record.js';
import { clip, printable, shortCommit } from '../system/text.js';
/** What `papply rollback` says last. `subject` is that of the rejected commit. */
export function rollbackText(record: ReadRecord, rejected: Rejection, subject: string | null): string {
  const { rolledBack, branch, commit, outcome } = record;
  const named = (id: string, words: string | null): string =>
    `${shortCommit(id)}${words ? ` "${clip(words, 50)}"` : ''}`;
  const stands = rolledBack
    ? `Went back to ${named(rolledBack.to, record.subject)}.`
    : outcome === 'skipped'
      ? `This machine is not on it${commit ? `, and stays on ${shortCommit(commit)}` : ''}.`
      : 'This machine is still on it. The next real run goes back.';
  const lines = [
    `Rejected ${named(rejected.commit, subject)}.`,
    stands,
    `Runs leave that commit out until ${branch ?? 'the branch'} moves to another.`,
    'To apply it after all: papply run --ignore-rejected',
  ];
  return printable(lines.join('\n'));
}
