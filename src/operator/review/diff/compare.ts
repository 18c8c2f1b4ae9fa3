import type { Refresh } from '../../../contract/run-record.js';
import type { Catalog, CatalogResource } from '../../../puppet/compile/catalog.js';
import type { Differences, ParameterChange, ResourceChange } from './differences.js';
import { parameterChanges, type Viewer } from './parameters.js';
import { refreshedBy } from './refreshes.js';
import type { Pair } from './trees.js';

const TRIGGERS_LISTED = 10;
const NAMEVARS = ['name', 'path', 'command'];

const isOn = (value: unknown): boolean => [true, 'true', 'yes', 'remote'].includes(value as string);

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
  return {
    ...resource,
    parameters: Object.fromEntries(Object.entries(resource.parameters).filter((each) => !repeats(each))),
  };
}

function concatFileOf(fragment: CatalogResource, resources: readonly CatalogResource[]): CatalogResource | undefined {
  const keys = [fragment.parameters.target, fragment.parameters.tag].flat().filter(Boolean);
  return resources.find(
    ({ type, title, parameters: { path, tag } }) =>
      type === 'Concat_file' && [title, path, tag].flat().some((key) => keys.includes(key)),
  );
}

/** The resource that takes one off the machine once the catalog no longer has it. */
function takerOf(gone: CatalogResource, { resources }: Catalog): CatalogResource | undefined {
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
  const { purge, recurse, force } = nearest?.parameters ?? {};
  return isOn(purge) && isOn(recurse) && (gone.parameters.ensure !== 'directory' || isOn(force)) ? nearest : undefined;
}

/** Whether Puppet would do something for this change, and so tell those that subscribe. */
function makesEvent(
  resource: CatalogResource,
  changes: readonly ParameterChange[],
  isNew: boolean,
  { inert }: Catalog,
): boolean {
  if (resource.container || resource.exported) return false;
  if (resource.type === 'Exec') return isNew && !isOn(resource.parameters.refreshonly);
  const passive = [...(inert[resource.type] ?? []), ...(resource.sources ? ['source'] : [])];
  return isNew || changes.some(({ parameter }) => !passive.includes(parameter));
}

function refreshesIn(
  head: Catalog,
  triggers: readonly (readonly [CatalogResource, string])[],
  isNew: (resource: CatalogResource) => boolean,
): Refresh[] {
  const places = new Map(head.resources.map((resource, place) => [resource, place]));
  const refreshed = refreshedBy(
    triggers.map(([resource, name]) => [places.get(resource) ?? -1, name]),
    head,
  );
  return head.resources.flatMap((resource, place) => {
    const names = [...(refreshed.get(place) ?? [])].sort();
    // A new service is started, and Puppet does not restart that.
    if (names.length === 0 || (resource.type === 'Service' && isNew(resource) && resource.parameters.ensure)) return [];
    const more = names.length > TRIGGERS_LISTED && { moreTriggers: true };
    return { resource: nameOf(resource), triggers: names.slice(0, TRIGGERS_LISTED), ...more };
  });
}

function byName<T extends { resource: string }>(items: T[]): T[] {
  return items.sort((a, b) => a.resource.localeCompare(b.resource, 'en', { numeric: true }));
}

/** How two catalogs of one node differ, in an order that does not depend on theirs. */
export function compareCatalogs(catalogs: Pair<Catalog>, viewer: Viewer): Differences {
  const [before, after] = [byIdentity(catalogs.base), byIdentity(catalogs.head)];
  const found: Omit<Differences, 'refreshes'> = { added: [], removed: [], changed: [] };
  const triggers: [CatalogResource, string][] = [];
  const fresh = new Set<CatalogResource>();
  const item = (resource: CatalogResource, changes: ParameterChange[]): ResourceChange => {
    const { type, file, line } = resource;
    const whole = type === 'Concat_fragment' ? concatFileOf(resource, catalogs.head.resources) : undefined;
    return {
      resource: viewer.mask(nameOf(resource)),
      file,
      line,
      partOf: whole && viewer.mask(pathOf(whole)),
      changes,
    };
  };

  for (const [key, head] of after) {
    const base = before.get(key);
    if (!base && head.container) continue;
    const changes = parameterChanges(
      base ? { base: withoutPath(base), head: withoutPath(head) } : { base, head: withoutRepeatedTitle(head) },
      viewer,
    );
    if (base && changes.length === 0) continue;
    (base ? found.changed : found.added).push(item(head, changes));
    if (!base) fresh.add(head);
    if (makesEvent(head, changes, !base, catalogs.head)) triggers.push([head, nameOf(head)]);
  }
  for (const [key, base] of before) {
    if (after.has(key) || base.container) continue;
    const taker = takerOf(base, catalogs.head);
    const lost = taker
      ? parameterChanges({ base, head: undefined }, viewer).filter(({ parameter }) => parameter === 'content')
      : [];
    found.removed.push({ ...item(base, lost), takenAwayBy: taker ? viewer.mask(nameOf(taker)) : null });
    if (taker) triggers.push([taker, nameOf(base)]);
  }
  const refreshes = refreshesIn(catalogs.head, triggers, (resource) => fresh.has(resource)).map(
    ({ resource, triggers, ...rest }) => ({
      resource: viewer.mask(resource),
      triggers: viewer.mask(triggers),
      ...rest,
    }),
  );
  return {
    added: byName(found.added),
    removed: byName(found.removed),
    changed: byName(found.changed),
    refreshes: byName(refreshes),
  };
}
