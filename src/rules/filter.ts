// Which machines are meant by --where, --class and --follows.
import type { Status } from '../contract/status.js';
import { Failure, usage } from '../system/failure.js';
import { distinct } from '../system/group-by.js';
import { clip, didYouMean, oneLine, someOf } from '../system/text/text.js';
import type { Listed } from './acceptance.js';
import { USUAL_FACTS } from './inventory.js';
import { followedBranch } from './machine-state.js';

export type Traits = Pick<Status, 'facts' | 'classes' | 'evidence'>;

export interface Filter {
  /** As it was typed. */
  text: string;
  /** The fact that it asks about, if it does. */
  fact?: string;
  /** What a machine has of the thing asked about. Undefined if its check-in does not say. */
  valuesOf(traits: Traits): readonly string[] | undefined;
  accepts(values: readonly string[]): boolean;
  /** What to say if no machine has what it asks for. */
  hintFor(values: readonly string[]): string;
}

function matcherFor(pattern: string): (value: string) => boolean {
  const parts = pattern.split(/\*+/).map((part) => part.replace(/[^\w\s|]/g, '\\$&'));
  const whole = new RegExp(`^(${parts.join('.*')})$`, 'is');
  return (value) => whole.test(value);
}

/** `FACT=VALUE` or `FACT!=VALUE`. A machine that lacks the fact matches neither. */
export function factFilter(text: string): Filter {
  const [, fact, not, pattern = ''] = /^\s*([^\s=!<>~]+)\s*(!?)==?\s*(.*?)\s*$/s.exec(text) ?? [];
  if (!fact)
    throw usage(`--where: "${clip(text, 60)}" is not FACT=VALUE or FACT!=VALUE.`, 'Write it as in os.name=Debian.');
  const matches = matcherFor(pattern);
  return {
    text: `--where ${text}`,
    fact,
    valuesOf({ facts }) {
      if (Object.hasOwn(facts, fact)) return [facts[fact]].flat().map(String);
      return USUAL_FACTS.includes(fact) && Object.keys(facts).length > 0 ? [] : undefined;
    },
    accepts: (values) => values.length > 0 && values.some(matches) !== Boolean(not),
    hintFor: (values) => `The values of ${fact} are: ${someOf(values) || 'none'}.`,
  };
}

export function classFilter(name: string): Filter {
  const matches = matcherFor(name.replace(/^::/, ''));
  return {
    text: `--class ${name}`,
    valuesOf: ({ classes }) => (classes.length > 0 ? classes : undefined),
    accepts: (classes) => classes.some(matches),
    hintFor: (classes) => didYouMean(name, classes) ?? 'No catalog has that class.',
  };
}

export function branchFilter(branch: string): Filter {
  return {
    text: `--follows ${branch}`,
    valuesOf(traits) {
      const follows = followedBranch(traits);
      return follows === null ? undefined : [follows];
    },
    accepts: (branches) => branches.includes(branch),
    hintFor: (branches) => `They follow: ${someOf(branches) || 'no branch'}.`,
  };
}

/** Otherwise a typo would read as "no machine has that". */
export function requireFacts(names: readonly string[], all: readonly Traits[]): void {
  const unknown = names.find((name) => !all.some(({ facts }) => Object.hasOwn(facts, name)));
  if (unknown === undefined) return;
  const known = distinct(all.flatMap(({ facts }) => Object.keys(facts)));
  const parts = known.filter((name) => name.startsWith(`${unknown}.`));
  const hint = [
    known.length === 0 && 'A machine sends facts once it has made a run with a papply later than 1.1.0.',
    parts.length > 0 && `Name one of its parts: ${someOf(parts)}.`,
    unknown === 'role' && 'For a class such as role::web, use --class.',
    didYouMean(unknown, known),
  ].find((each) => typeof each === 'string');
  const otherwise = `If Facter has it, add it to their check-in-facts. They report: ${someOf(known, 20)}.`;
  throw usage(`No machine reports the fact "${oneLine(unknown, 60)}".`, oneLine(hint ?? otherwise, 600));
}

function noMatch(filters: readonly Filter[], all: readonly Traits[]): Failure {
  const inVain = filters.find((filter) => !all.some((traits) => filter.accepts(filter.valuesOf(traits) ?? [])));
  const hint =
    all.length === 0
      ? "No machine's check-in has that information."
      : (inVain?.hintFor(distinct(all.flatMap((traits) => inVain.valuesOf(traits) ?? []))) ??
        'Each of them matches some machine, but a machine has to match all.');
  const asked = (inVain ? [inVain] : filters).map(({ text }) => text).join(' ');
  return new Failure('settings', `No machine matches ${oneLine(asked)}.`, { hint: oneLine(hint, 600) });
}

/** Those that match every filter, and those of which too little is known to tell. It throws if none matches. */
export function matching<T extends Listed>(
  machines: readonly T[],
  filters: readonly Filter[],
  claimsOf: (machine: T) => Traits | null | undefined,
): { matched: T[]; unknown: T[] } {
  if (filters.length === 0) return { matched: [...machines], unknown: [] };
  // Whoever overwrote a machine's check-in must not move it out of a filter.
  const traitsOf: typeof claimsOf = (machine) => (machine.acceptance === 'other-key' ? null : claimsOf(machine));
  const all = machines.flatMap((machine) => traitsOf(machine) ?? []);
  if (all.length > 0)
    requireFacts(
      filters.flatMap(({ fact }) => fact ?? []),
      all,
    );
  const found = { matched: [] as T[], unknown: [] as T[] };
  for (const machine of machines) {
    const traits = traitsOf(machine);
    const verdicts = filters.map((filter) => {
      const values = traits ? filter.valuesOf(traits) : undefined;
      return values && filter.accepts(values);
    });
    if (!verdicts.includes(false)) found[verdicts.includes(undefined) ? 'unknown' : 'matched'].push(machine);
  }
  if (found.matched.length === 0) throw noMatch(filters, all);
  return found;
}
