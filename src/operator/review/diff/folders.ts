import { minimatch } from 'minimatch';
import type { CatalogResource } from '../../../puppet/compile/catalog.js';

/** As Ruby's File.fnmatch, which `ignore` uses. */
const FNMATCH = { nobrace: true, noext: true, nonegate: true, nocomment: true };

export const isOn = (value: unknown): boolean => [true, 'true', 'yes'].includes(value as string);

/** Whether there is no telling which files it gives, as with a source on the machine or on a server. */
export function hasUnseenSource({ parameters, sources }: CatalogResource): boolean {
  return parameters.source !== undefined && parameters.content === undefined && sources === null;
}

/** Whether a File deletes what lies at a path below it on the machine, which no Puppet here can list. */
export function purges({ parameters, sources }: CatalogResource, below: string, isFolder: boolean): boolean {
  const { purge, recurse, recurselimit = Number.POSITIVE_INFINITY, ignore = [], force } = parameters;
  if (!isOn(purge) || !isOn(recurse) || (isFolder && !isOn(force)) || Object.hasOwn(sources ?? {}, below)) return false;
  const names = below.split('/');
  const ignored = [ignore].flat().some((pattern) => names.some((name) => minimatch(name, String(pattern), FNMATCH)));
  return !ignored && names.length <= Number(recurselimit);
}

/** The paths below a File that its source no longer gives, and that it does not delete either. */
export function leftBehind(
  base: CatalogResource,
  head: CatalogResource,
  isManaged: (below: string) => boolean,
): string[] {
  if (hasUnseenSource(head)) return [];
  const served = head.sources ?? {};
  return Object.entries(base.sources ?? {})
    .filter(([below]) => below !== '' && !Object.hasOwn(served, below))
    .filter(([below, { kind }]) => isManaged(below) || !purges(head, below, kind === 'directory'))
    .map(([below]) => below);
}

/** Leaves out each folder that another of the paths lies in, since that one says it all. */
export function innermost(paths: readonly string[]): string[] {
  const parents = new Set(paths.map((path) => path.slice(0, path.lastIndexOf('/') + 1)));
  return paths.filter((path) => !parents.has(`${path}/`));
}
