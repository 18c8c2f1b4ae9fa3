import { Errors } from '@oclif/core';
import { type Failure, usage } from '../system/failure.js';
import { shellQuote } from '../system/process/shell.js';

/**
 * What oclif's parser says, and how papply says it. Its errors have no fields for these facts. After "Parsing --FLAG"
 * comes a message of papply's own, so those rules are first, and the others never see one.
 */
const REWORDINGS: readonly [theirs: RegExp, ours: (found: string[], command: string) => string][] = [
  [
    /^Parsing (\S+)\s+Expected an integer (?:greater than or equal to (\d+) )?but received: (.*)/,
    ([flag, least, value]) => `${flag}: "${value}" is not a whole number${least ? ` of ${least} or more` : ''}.`,
  ],
  [/^Parsing (--\S+)\s+(.*)/s, ([flag, why]) => `${flag}: ${why}`],
  [/^Missing \d+ required args?:\n\s*(\S+)/, ([name = ''], command) => `${command} needs a ${name.toUpperCase()}.`],
  [/Missing required flag (\S+)/, ([name], command) => `${command} needs --${name}.`],
  [/^Nonexistent flags?: ([^,\n]*)/, ([flag], command) => `${command} has no flag ${flag}.`],
  [/^Flag (\S+) can only be specified once/, ([flag]) => `${flag} is given twice.`],
  [/^Flag (\S+) expects/, ([flag]) => `${flag} needs a value.`],
  [/^Expected (--[^=]+)=(.*) to be one of: (.*)/, ([flag, value, all]) => `${flag}: "${value}" is not one of ${all}.`],
  [/(--[\w-]+)=.* cannot also be provided when using (\S+)/, ([one, two]) => `${two} and ${one} do not go together.`],
  [/must be provided when using (\S+): (.*\w)/, ([flag, needed]) => `${flag} needs ${needed}.`],
];

/** A command line that oclif refused, as wrong usage. Its own errors exit 2, which to Puppet's users means "changed". */
export function usageErrorFrom(error: Error, name: string, takesBranch: boolean): Failure | undefined {
  if (!(error instanceof Errors.CLIError || error.message.startsWith('Parsing --'))) return undefined;
  const message = error.message.replace(/\nSee more help.*/s, '');
  const [command, help] = [`"papply ${name}"`, `See "papply ${name} --help".`];
  const stray = /^Unexpected arguments?: ([^,\n]*)/.exec(message)?.[1];
  if (stray !== undefined) {
    const hint = takesBranch ? `To choose a branch, write --branch ${shellQuote(stray)}.` : help;
    return usage(`${command} takes no argument "${stray}".`, hint);
  }
  for (const [theirs, ours] of REWORDINGS) {
    const found = theirs.exec(message);
    if (found) return usage(ours(found.slice(1), command), help);
  }
  return usage(message, help);
}
