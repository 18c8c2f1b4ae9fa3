import type { Refresh } from '../../../contract/run-record.js';
import type { Catalog, CatalogResource } from '../../../puppet/compile/catalog.js';
import type { Mask } from '../mask.js';
import type { Differences, ParameterChange, ResourceChange } from './differences.js';
import { innermost, isOn, leftBehind, purges } from './folders.js';
import { type DiffContext, parameterChanges } from './parameters.js';
import type { Pair } from './trees.js';

const TRIGGERS_LISTED = 10;
const NAMEVARS = ['name', 'path', 'command'];

/** A resource whose change sends refreshes, and the name to give for that change. */
type Trigger = [CatalogResource, string];

function nameOf({ type, title, exported }: CatalogResource): string {
  return `${exported ? '@@' : ''}${type}[${title}]`;
}

const isFileHere = ({ type, exported }: CatalogResource): boolean => type === 'File' && !exported;

function pathOf({ title, parameters }: CatalogResource): string {
  return String(parameters.path ?? parameters.name ?? title).replace(/(?<=[^/])\/+$/, '');
}

/** A file that only got another title is the same file. */
function byIdentity({ resources }: Catalog): Map<string, CatalogResource> {
  return new Map(resources.map((resource) => [isFileHere(resource) ? pathOf(resource) : nameOf(resource), resource]));
}

function withoutPath(resource: CatalogResource): CatalogResource {
  if (!isFileHere(resource)) return resource;
  const { path, name, ...parameters } = resource.parameters;
  return { ...resource, parameters };
}

function withoutRepeatedTitle(resource: CatalogResource): CatalogResource {
  const repeats = ([name, value]: [string, unknown]): boolean => NAMEVARS.includes(name) && value === resource.title;
  const others = Object.entries(resource.parameters).filter((each) => !repeats(each));
  return { ...resource, parameters: Object.fromEntries(others) };
}

function concatFileOf(fragment: CatalogResource, resources: readonly CatalogResource[]): CatalogResource | undefined {
  const keys = [fragment.parameters.target, fragment.parameters.tag].flat().filter(Boolean);
  return resources.find(
    ({ type, title, parameters: { path, tag } }) =>
      type === 'Concat_file' && [title, path, tag].flat().some((key) => keys.includes(key)),
  );
}

/** The resource that takes one off the machine once the catalog no longer has it. */
function purgerOf(gone: CatalogResource, { resources }: Catalog): CatalogResource | undefined {
  if (gone.exported) return undefined;
  if (gone.type === 'Concat_fragment') return concatFileOf(gone, resources);
  if (gone.type !== 'File') {
    return resources.find(
      ({ type, title, parameters }) =>
        type === 'Resources' && title.toLowerCase() === gone.type.toLowerCase() && isOn(parameters.purge),
    );
  }
  // Puppet does not recurse into a folder that is managed by itself.
  const above = resources.filter((each) => isFileHere(each) && pathOf(gone).startsWith(`${pathOf(each)}/`));
  const [nearest] = above.sort((a, b) => pathOf(b).length - pathOf(a).length);
  if (!nearest) return undefined;
  const below = pathOf(gone).slice(pathOf(nearest).length + 1);
  return purges(nearest, below, gone.parameters.ensure === 'directory') ? nearest : undefined;
}

/** Whether Puppet would do something for this change, and so notify its subscribers. */
function makesEvent(
  resource: CatalogResource,
  changes: readonly ParameterChange[],
  isNew: boolean,
  { inert }: Catalog,
): boolean {
  if (resource.container || resource.exported) return false;
  if (resource.type === 'Exec') return isNew && !isOn(resource.parameters.refreshonly);
  const kept = resource.type === 'File' && !isOn(resource.parameters.replace ?? true) ? ['content', 'source'] : [];
  const passive = [...(inert[resource.type] ?? []), ...(resource.sources ? ['source'] : []), ...kept];
  return isNew || changes.some(({ parameter }) => !passive.includes(parameter));
}

/** The names of the `triggers` that reach each resource, by its index in the catalog. */
function followRefreshes({ resources, refreshing }: Catalog, triggers: readonly Trigger[]): Map<number, Set<string>> {
  const indexes = new Map(resources.map((resource, index) => [resource, index]));
  const targets = new Map<number | undefined, number[]>();
  for (const [from, to] of refreshing?.edges ?? []) targets.get(from)?.push(to) ?? targets.set(from, [to]);
  const acting = new Set(refreshing?.acting);
  const refreshed = new Map<number, Set<string>>();
  for (const [start, name] of triggers) {
    // A set also visits what is added to it meanwhile.
    const reached = new Set(targets.get(indexes.get(start)));
    for (const index of reached) {
      for (const next of targets.get(index) ?? []) reached.add(next);
      if (acting.has(index)) refreshed.set(index, (refreshed.get(index) ?? new Set()).add(name));
    }
  }
  return refreshed;
}

function refreshesIn(head: Catalog, triggers: readonly Trigger[], added: Set<CatalogResource>, mask: Mask): Refresh[] {
  const refreshed = followRefreshes(head, triggers);
  return head.resources.flatMap((resource, index) => {
    const names = [...(refreshed.get(index) ?? [])].sort();
    // A new service is started, and Puppet does not restart that.
    const starts = resource.type === 'Service' && added.has(resource) && resource.parameters.ensure;
    if (names.length === 0 || starts) return [];
    const more = names.length > TRIGGERS_LISTED && { moreTriggers: true };
    return { resource: mask(nameOf(resource)), triggers: mask(names.slice(0, TRIGGERS_LISTED)), ...more };
  });
}

function byName<T extends { resource: string }>(items: T[]): T[] {
  return items.sort((a, b) => a.resource.localeCompare(b.resource, 'en', { numeric: true }));
}

/** How two catalogs of one node differ, in an order that does not depend on theirs. */
export function compareCatalogs(catalogs: Pair<Catalog>, context: DiffContext): Differences {
  const { mask } = context;
  const [before, after] = [byIdentity(catalogs.base), byIdentity(catalogs.head)];
  const found: Omit<Differences, 'refreshes'> = { added: [], removed: [], changed: [] };
  const triggers: Trigger[] = [];
  const added = new Set<CatalogResource>();
  const item = (resource: CatalogResource, changes: ParameterChange[]): ResourceChange => {
    const { type, file, line } = resource;
    const whole = type === 'Concat_fragment' ? concatFileOf(resource, catalogs.head.resources) : undefined;
    return { resource: mask(nameOf(resource)), file, line, partOf: whole && mask(pathOf(whole)), changes };
  };

  /** Lists the files that a folder stops managing, and gives the folder without them. */
  const dropLeftBehind = (base: CatalogResource, head: CatalogResource): CatalogResource => {
    const isManaged = (below: string): boolean => after.has(`${pathOf(head)}/${below}`);
    const left = new Set(leftBehind(base, head, isManaged));
    if (left.size === 0) return base;
    for (const below of innermost([...left]).filter((each) => !isManaged(each) && head.parameters.ensure !== 'absent'))
      found.removed.push({ ...item({ ...base, title: `${pathOf(base)}/${below}` }, []), takenAwayBy: null });
    const others = Object.entries(base.sources ?? {}).filter(([below]) => !left.has(below));
    return { ...base, sources: Object.fromEntries(others) };
  };

  for (const [key, head] of after) {
    const old = before.get(key);
    const base = old && dropLeftBehind(old, head);
    if (!base && head.container) continue;
    const changes = parameterChanges(
      base ? { base: withoutPath(base), head: withoutPath(head) } : { base, head: withoutRepeatedTitle(head) },
      context,
    );
    if (base && changes.length === 0) continue;
    (base ? found.changed : found.added).push(item(head, changes));
    if (!base) added.add(head);
    if (makesEvent(head, changes, !base, catalogs.head)) triggers.push([head, nameOf(head)]);
  }
  for (const [key, base] of before) {
    if (after.has(key) || base.container) continue;
    const purger = purgerOf(base, catalogs.head);
    const lost = purger
      ? parameterChanges({ base, head: undefined }, context).filter(({ parameter }) => parameter === 'content')
      : [];
    found.removed.push({ ...item(base, lost), takenAwayBy: purger ? mask(nameOf(purger)) : null });
    if (purger) triggers.push([purger, nameOf(base)]);
  }
  return {
    added: byName(found.added),
    removed: byName(found.removed),
    changed: byName(found.changed),
    refreshes: byName(refreshesIn(catalogs.head, triggers, added, mask)),
  };
}
