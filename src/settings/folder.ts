import { usage } from '../system/failure.js';
import type { Conflict } from './conflicts.js';
import type { Layer } from './layer.js';
import { type Key, nameOf } from './schema.js';

/** What follows from where `dir` and `repo` are set. They are one choice, which the strongest source makes. */
export interface FolderChoice {
  dir: string | undefined;
  /** Whether a flag or variable names it. */
  dirAsked: boolean;
  /** Whether the machine has another source, which scheduled runs go back to. */
  tried: boolean;
  /** Whether the config file names it, so that root runs what is there unattended. */
  unattended: boolean;
  /** The folder that the config file names. */
  usualDir?: string;
}

const namesSource = ({ values }: Layer): boolean => Boolean(values.repo || values.dir);

/** `layers` are strongest first. */
export function folderChoice(layers: readonly Layer[]): FolderChoice {
  const [first, ...weaker] = layers.filter(namesSource);
  const dir = first?.values.dir;
  const usualDir = layers.find(({ source }) => source === 'file')?.values.dir;
  return {
    dir,
    usualDir,
    dirAsked: dir !== undefined && first?.source !== 'file',
    tried: dir !== undefined && weaker.some(({ values }) => values.dir !== dir),
    unattended: dir !== undefined && dir === usualDir,
  };
}

/** A branch or ref from a weaker source than the folder belongs to the usual repository, and is no conflict. */
export function folderConflicts(layers: readonly Layer[]): Conflict[] {
  const found: Conflict[] = [];
  const refuse = ({ where }: Layer, key: Key, problem: string, hint: string): void => {
    found.push({ key, failure: usage(`${where[key]}: ${problem}`, hint) });
  };
  for (const layer of layers.filter(({ values }) => values.repo && values.dir)) {
    refuse(layer, 'dir', 'the code comes from a folder or from a repository, not from both.', 'Leave out dir or repo.');
  }
  const chooser = layers.find(namesSource);
  const dir = chooser?.values.dir;
  if (!chooser || !dir) return found;
  for (const layer of layers.slice(0, layers.indexOf(chooser) + 1)) {
    for (const key of (['branch', 'ref'] as const).filter((each) => layer.values[each])) {
      const hint = 'Check it out there, or name a repository. To name only the environment, use --environment.';
      refuse(layer, key, `the folder ${dir} is applied as it is, so no ${nameOf(key)} can be chosen.`, hint);
    }
  }
  return found;
}
