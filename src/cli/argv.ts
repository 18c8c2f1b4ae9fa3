import type { Interfaces } from '@oclif/core';
import { usage } from '../system/failure.js';
import { didYouMean } from '../system/text/text.js';
import { parseDuration } from '../system/time/duration.js';
import { zoneNamed } from '../system/time/zone.js';

export interface Arguments {
  /** For oclif to parse. */
  own: string[];
  /** What came after `--`. */
  passthrough: string[];
}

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
