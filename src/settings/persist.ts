import type { Changes } from './edit-file.js';
import type { Resolved } from './resolve.js';
import { KEYS, type Key, nameOf, type Values } from './schema.js';
import { givenIn } from './serialise.js';

/** One-off settings that hold a run back, so that it would surprise someone when the next run is not. */
const RESTRAINTS: readonly Key[] = ['noop', 'ref', 'tags', 'skipTags'];

const ONE_OFF: readonly Key[] = [
  ...RESTRAINTS,
  ...(['offline', 'wait', 'background', 'splay', 'quiet', 'verbose', 'debug', 'detailedExitcodes'] as const),
];

const CHOICE = ['branch', 'environment'] as const;
type Choice = Pick<Partial<Values>, (typeof CHOICE)[number]>;

const ONE_OFF_FOR_PUPPET = /^(--(no-)?(noop|verbose|debug|trace|evaltrace|test|detailed-exitcodes)(=.*)?|-[dvt])$/;

/** The branch and environment to keep. Left over beside a new one, the other would apply a branch as the wrong environment. */
export function lastingChoice({ layers: { flag, variable, file } }: Pick<Resolved, 'layers'>): Choice {
  const typed = givenIn(flag, variable);
  const isNew = CHOICE.some((key) => typed[key] && typed[key] !== file.values[key]);
  const { branch, environment } = isNew ? typed : file.values;
  return { branch, environment };
}

/** What the flags and variables should leave in the config file: all but those that are meant for one run. */
export function lastingChanges({ layers }: Pick<Resolved, 'layers'>): Changes {
  const { flag, variable, file } = layers;
  const typed = givenIn(flag, variable);
  // So that a new fact joins those in the file.
  const merged = givenIn(flag, variable, file);
  const keys = KEYS.filter((key) => typed[key] !== undefined && !ONE_OFF.includes(key) && key !== 'puppetArgs');
  const changes: Changes = Object.fromEntries(keys.map((key) => [key, merged[key]]));

  if (typed.branch || typed.environment) Object.assign(changes, lastingChoice({ layers }));
  if (typed.dir) Object.assign(changes, { repo: undefined, branch: undefined, ref: undefined });
  if (typed.repo && file.values.dir) changes.dir = undefined;
  // A schedule splays anyway, and `splay: true` would make a run by hand sleep too.
  if (typed.splay === false) changes.splay = false;
  if (typed.splay && file.values.splay === false) changes.splay = undefined;

  const old = file.values.puppetArgs ?? [];
  const added = (typed.puppetArgs ?? []).filter((word) => !ONE_OFF_FOR_PUPPET.test(word));
  if (added.length > 0 && !`\0${old.join('\0')}\0`.includes(`\0${added.join('\0')}\0`))
    changes.puppetArgs = [...old, ...added];
  return changes;
}

/** The flags among `given` that hold back a bootstrap's own runs, and not the scheduled ones. */
export function passingRestraints(given: Partial<Values>): string[] {
  const keys = RESTRAINTS.filter((key) => [given[key] || []].flat().length > 0);
  return [...keys.map((key) => `--${nameOf(key)}`), ...(given.puppetArgs?.includes('--noop') ? ['-- --noop'] : [])];
}
