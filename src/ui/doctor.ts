import type { Finding } from '../setup/doctor/finding.js';
import { plural, printable } from '../system/text/text.js';
import { table } from './table.js';
import { coloursFor, errorText } from './terminal.js';

const COLOURS = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'dim' } as const;
const RESULT_WIDTH = 7;
const CHECK_WIDTH = 11;

function findingRow({ result, check, message, hint, commands }: Finding): string[] {
  const colours = coloursFor(process.stdout);
  // No prompt before a command, so that it can be pasted.
  const lines = [errorText({ message, hint }), ...commands.map((command) => `  ${colours.bold(printable(command))}`)];
  return [colours[COLOURS[result]](result.padEnd(RESULT_WIDTH)), check.padEnd(CHECK_WIDTH), lines.join('\n')];
}

export function diagnosisText(findings: readonly Finding[]): string {
  const problems = Object.entries({ failed: 'failure', warning: 'warning' }).flatMap(([wanted, noun]) => {
    const { length } = findings.filter(({ result }) => result === wanted);
    return length > 0 ? plural(length, noun) : [];
  });
  return `${table(findings.map(findingRow))}\n\n${problems.join(', ') || 'All is well'}.`;
}
