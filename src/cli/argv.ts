import type { Interfaces } from '@oclif/core';
import { type Failure, usage } from '../system/failure.js';
import { didYouMean } from '../system/text/text.js';
import { parseDuration } from '../system/time/duration.js';
import { zoneNamed } from '../system/time/zone.js';
import { assertNoUrl } from '../system/web/url.js';

interface Arguments {
  /** For oclif to parse. */
  own: string[];
  /** What came after `--`. */
  passthrough: string[];
}

const TAKES_A_PATH = /^(FILE|DIR|PATH|\|)+$/;

/** What comes before any `--`. */
export function ownWords(argv: readonly string[]): readonly string[] {
  return argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
}

/** Takes the time and the zone of a date that was typed with no quotes. Left, they would pass for a reason or a host. */
function restOfDate(rest: string[]): string[] {
  const time = /^\d\d?:\d\d(:\d\d)?(Z|[+-][\d:]+|[ap]m)?$/i.test(rest[0] ?? '') ? rest.splice(0, 1) : [];
  const isZone = /^[+-]\d\d:?\d\d$/.test(rest[0] ?? '') || zoneNamed(rest[0] ?? '');
  return [...time, ...(isZone ? rest.splice(0, 1) : [])];
}

/**
 * Puts a command line into the form that oclif parses: `--skip_tags` as `--skip-tags`, `--noop=false` as `--no-noop`,
 * a bare `--wait` as `--wait=true`, and each value joined to its flag, so that one that begins with "-" stays a value.
 */
export function normalise(argv: readonly string[], flags: Interfaces.FlagInput, command: string): Arguments {
  const rest = [...argv];
  const own: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return { own, passthrough: rest };
    const [, spelt, inline] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (spelt === undefined) {
      // oclif would take "-tags" for -t and three more.
      const meant = /^-([\w-]{2,})/.exec(word)?.[1] ?? '';
      if (flags[meant]) throw usage(`"papply ${command}" has no flag -${meant}.`, `Did you mean "--${meant}"?`);
      own.push(word);
      continue;
    }
    const name = spelt.replaceAll('_', '-');
    const flag = flags[name] ?? flags[name.replace(/^no-/, '')];
    if (!flag || (flag.type === 'option' && !flags[name])) {
      const visible = Object.keys(flags).filter((each) => !flags[each]?.hidden);
      const near = didYouMean(
        `--${name}`,
        visible.map((each) => `--${each}`),
      );
      const hint = near ?? `See "papply ${command} --help".`;
      throw usage(`"papply ${command}" has no flag --${spelt}.`, hint).with({ kind: 'unsupported' });
    }
    if (flag.type === 'option' && TAKES_A_PATH.test(String(flag.helpValue)))
      assertNoUrl(`--${name}`, inline ?? rest[0]);
    if (flag.type === 'boolean') {
      if (inline !== undefined && !/^(true|false)$/.test(inline)) throw usage(`--${name} takes no value.`);
      own.push(inline === 'false' ? `--no-${name}` : `--${name}`);
    } else if (String(flag.helpValue).endsWith('DATE') && /^\d{4}-/.test(inline ?? rest[0] ?? '')) {
      own.push(`--${name}=${[inline ?? rest.shift(), ...restOfDate(rest)].join(' ')}`);
    } else if (inline !== undefined) {
      own.push(`--${name}=${inline}`);
    } else if (flag.helpValue === '[DURATION]' && parseDuration(rest[0] ?? '') === undefined) {
      own.push(`--${name}=true`);
    } else if (rest[0] === undefined || rest[0].startsWith('--')) {
      throw usage(`--${name} needs a value.`, `Write --${name} ${flag.helpValue ?? 'VALUE'}.`);
    } else {
      own.push(`--${name}=${rest.shift()}`);
    }
  }
  return { own, passthrough: [] };
}

interface Invocation {
  /** A command, such as `fleet run`. With `wantsHelp`, it can also be `fleet`, or '' for papply itself. */
  name: string;
  args: string[];
  wantsHelp: boolean;
}

export const HELP_ALL = '--help-all';
const HELP_FLAGS = ['--help', '-h', HELP_ALL];

/** What other tools call the same thing. */
const ALIASES_ELSEWHERE = new Map([
  ['apply', 'run'],
  ['agent', 'run'],
  ['log', 'show'],
  ['logs', 'show'],
  ['version', '--version'],
  ['-v', '--version'],
  ['-V', '--version'],
]);

function unknownCommand(topic: string, word: string, names: readonly string[]): Failure {
  const prefix = topic && `${topic} `;
  const message = `There is no command "${prefix}${word}".`;
  const help = `See "papply ${prefix}--help".`;
  const meant = ALIASES_ELSEWHERE.get(word);
  if (meant) return usage(message, `Did you mean "papply ${meant.startsWith('-') ? '' : prefix}${meant}"?`);
  if (word.startsWith('-')) return usage(`The command must come before ${word.split('=')[0]}.`, help);
  if (names.includes(word)) return usage(message, `Did you mean "papply ${word}"?`);
  const siblings = names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  return usage(message, didYouMean(word, new Set(siblings.map((name) => name.replace(/ .*/, '')))) ?? help);
}

/** Which of the commands called `names` a command line asks for. */
export function findCommand(argv: readonly string[], names: readonly string[]): Invocation {
  const [first, ...rest] = argv;
  // "fleet:run" is oclif's own spelling.
  const args = first === undefined ? [] : [...(first.startsWith('-') ? [first] : first.split(':')), ...rest];
  let wantsHelp = ownWords(args).some((word) => HELP_FLAGS.includes(word));
  let name = '';
  while (!names.includes(name)) {
    const word = args.shift();
    if (word === undefined || (wantsHelp && word.startsWith('-') && !HELP_FLAGS.includes(word)))
      return { name, args, wantsHelp: true };
    const longer = name ? `${name} ${word}` : word;
    if (word === 'help' || HELP_FLAGS.includes(word)) wantsHelp = true;
    else if (names.some((each) => `${each} `.startsWith(`${longer} `))) name = longer;
    else throw unknownCommand(name, word, names).with({ kind: 'unsupported' });
  }
  return { name, args, wantsHelp };
}
