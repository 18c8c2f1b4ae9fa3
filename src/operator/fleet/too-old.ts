import type { Status } from '../../contract/status.js';
import { Failure } from '../../system/failure.js';

/** Whether the host has papply 1.0.0, whose status says less. */
export function isFirstRelease({ lastSeen }: Status): boolean {
  return lastSeen === undefined;
}

/** What 1.0.0 cannot do, by the command or flag where there is one, and how to do without. */
const LACKS = {
  rollback: ['reject a commit', 'use "papply fleet pin --previous" on all the hosts, then "papply fleet run"'],
  facts: ['give its facts', 'save what "puppet facts find" prints there as CERTNAME.json'],
  '--dir': ['be sent a folder', 'push the change and use --branch'],
  'last good': ['know its last good commit, and its history shows none', 'name one: papply fleet pin COMMIT HOST'],
  refreshes: ['say what would be refreshed', 'check what subscribes to the changes'],
  events: ['keep events, so only its runs are listed', 'see its disable and pin in "papply fleet status"'],
  'longer hold': ['keep the hold that lasted longer', 'set that again when this one ends'],
} as const;
type Lack = keyof typeof LACKS;

function wordsFor(lack: Lack): [message: string, hint: string] {
  const [what, instead] = LACKS[lack];
  return [`Its papply is too old to ${what}.`, `Upgrade it, or ${instead}.`];
}

/** The host did not do what was asked, and no retry can change that. */
export class TooOld extends Failure {
  constructor(message: string, hint: string) {
    super('settings', message, { hint });
  }
}

export const tooOldFor = (lack: Lack): TooOld => new TooOld(...wordsFor(lack));

/** For a host that did only part of what was asked. */
export const tooOldNote = (lack: Lack): string => wordsFor(lack).join('\n');

/** Throws if `message` refuses a command or flag among `args`. The host's own words would suggest a typo. */
export function refuseUnknown(args: readonly string[], message: string): void {
  const [, command, flag] = /^There is no command "(.+)"\.$|has no flag (--[\w-]+)\.$/.exec(message) ?? [];
  const word = command ?? flag;
  if (!word || !args.some((arg) => arg.split('=')[0] === word)) return;
  if (Object.hasOwn(LACKS, word)) throw tooOldFor(word as Lack);
  throw new TooOld(`Its papply is too old: it does not know "${word}".`, 'Upgrade it.');
}
