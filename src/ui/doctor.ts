import type { Finding } from '../doctor/finding.js';
import { plural, printable } from '../system/text.js';
import { coloursFor } from './terminal.js';

const COLOURS = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'dim' } as const;
const RESULT_WIDTH = 9;
const CHECK_WIDTH = 13;
const INDENT = ' '.repeat(RESULT_WIDTH + CHECK_WIDTH);

function findingText({ result, check, message, hint, commands }: Finding): string {
  const colours = coloursFor(process.stdout);
  // No prompt before a command, so that it can be pasted.
  const lines = [
    ...printable(hint ? `${message}\n${hint}` : message).split('\n'),
    ...commands.map((command) => `  ${colours.bold(printable(command))}`),
  ];
  return colours[COLOURS[result]](result.padEnd(RESULT_WIDTH)) + check.padEnd(CHECK_WIDTH) + lines.join(`\n${INDENT}`);
}

export function diagnosisText(findings: readonly Finding[]): string {
  const count = (wanted: Finding['result']): number => findings.filter(({ result }) => result === wanted).length;
  const problems = [
    ...(count('failed') > 0 ? [plural(count('failed'), 'failure')] : []),
    ...(count('warning') > 0 ? [plural(count('warning'), 'warning')] : []),
  ];
  return `${findings.map(findingText).join('\n')}\n\n${problems.join(', ') || 'All is well'}.`;
}
