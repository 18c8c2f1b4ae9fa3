import { isDeepStrictEqual } from 'node:util';
import { structuredPatch } from 'diff';
import type { CatalogResource, ServedFile } from '../../../puppet/compile/catalog.js';
import { clip, plural } from '../../../system/text/text.js';
import { gainsSecret, MASK, type Mask } from '../mask.js';
import type { ParameterChange } from './differences.js';
import { differingPaths, type FileContent, type Files, linkContent, type ReadFiles, textContent } from './files.js';
import { hasUnseenSource, innermost } from './folders.js';
import type { Pair } from './trees.js';

/** What it takes to show a change. */
export interface DiffContext {
  files: Pair<ReadFiles>;
  mask: Mask;
}

const RELATIONSHIPS = ['before', 'require', 'notify', 'subscribe'];
/** A container's other parameters show in the resources where they land. */
const OF_CONTAINERS = [...RELATIONSHIPS, 'stage'];
const SETS = [...RELATIONSHIPS, 'tag', 'alias'];

const MAX = { lines: 400, edits: 2000, width: 60 };

function signedLines(text: string, sign: '+' | '-'): string[] {
  const lines = text ? text.replace(/\n$/, '').split('\n') : [];
  return lines.map((line) => sign + line);
}

/** The lines of a unified diff. Texts that have too little in common are shown one after the other. */
function patchLines(from: string, to: string): string[] {
  const patch = from && to && structuredPatch('', '', from, to, '', '', { context: 2, maxEditLength: MAX.edits });
  if (!patch) return [...signedLines(from, '-'), ...signedLines(to, '+')];
  const lastNewlineChanged = from.endsWith('\n') !== to.endsWith('\n');
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.filter((line) => lastNewlineChanged || !line.startsWith('\\ No newline')),
  ]);
}

function textDiff(from: string, to: string): string {
  const hidesOld = gainsSecret(from, to);
  const lines = patchLines(from, to).map((line) => (hidesOld && line.startsWith('-') ? `-${MASK}` : line));
  const rest = lines.length - MAX.lines;
  return [
    ...lines.slice(0, MAX.lines).map((line) => clip(line, 1000)),
    ...(rest > 0 ? [`… and ${plural(rest, 'more line')}`] : []),
  ].join('\n');
}

function parameterOf(resource: CatalogResource | undefined, name: string): unknown {
  const value = resource?.parameters[name] ?? null;
  return SETS.includes(name) && value !== null ? [...new Set([value].flat(Number.POSITIVE_INFINITY))].sort() : value;
}

function sortedKeys(_: string, value: unknown): unknown {
  const isMapping = value !== null && typeof value === 'object' && !Array.isArray(value);
  return isMapping ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

function asLines(value: unknown): string {
  if (value === null) return '';
  if (typeof value === 'string') return value;
  const items = Array.isArray(value) ? value : [value];
  return items.map((item) => `${JSON.stringify(item, sortedKeys, 2)}\n`).join('');
}

function isBulky(value: unknown): boolean {
  return typeof value === 'string' ? value.trimEnd().includes('\n') : JSON.stringify(value).length > MAX.width;
}

/** Whether two masked values have nothing left to tell apart. One that is hidden whole has no lines to compare. */
function isAllHidden(from: unknown, to: unknown): boolean {
  return isDeepStrictEqual(from, to) || (from !== null && to !== null && [from, to].includes(MASK));
}

function valueChange(parameter: string, values: Pair<unknown>, { mask }: DiffContext): ParameterChange {
  const [from, to] = [mask(values.base), mask(values.head)];
  if (isAllHidden(from, to)) return { parameter, hidden: true };
  const diff = (isBulky(from) || isBulky(to)) && textDiff(asLines(from), asLines(to));
  if (diff) return { parameter, diff };
  return { parameter, from: from !== null && gainsSecret(asLines(from), asLines(to)) ? MASK : from, to };
}

function served({ kind, path, target }: ServedFile, read: ReadFiles): FileContent {
  if (target !== null) return linkContent(target);
  return (kind === 'file' && read(path).get('')) || textContent(`(a ${kind})\n`);
}

/** The files that a resource puts on the machine, whether `content` or `source` gives them. */
function contentsOf(resource: CatalogResource | undefined, read: ReadFiles): Files {
  const content = resource?.parameters.content;
  if (content !== undefined) return new Map([['', textContent(asLines(content))]]);
  return new Map(Object.entries(resource?.sources ?? {}).map(([below, file]) => [below, served(file, read)]));
}

/** The templates and files that the machine reads to work out a parameter. */
function deferredFilesOf(resource: CatalogResource | undefined, parameter: string, read: ReadFiles): Files {
  const files = Object.entries(resource?.deferredFiles?.[parameter] ?? {});
  return new Map(files.map(([name, path]) => [name, read(path).get('') ?? textContent('')]));
}

function fileChanges(
  parameter: string,
  { base: before, head: after }: Pair<Files>,
  { mask }: DiffContext,
  hidden: boolean,
): ParameterChange[] {
  const differing = innermost(differingPaths(before, after));
  if (hidden) return differing.length > 0 ? [{ parameter, hidden }] : [];
  return differing.map((path) => {
    const where = { parameter, ...(path && { path }) };
    const [from = null, to = null] = [before, after].map((side) => mask(side.get(path)?.text()));
    if (isAllHidden(from, to)) return { ...where, hidden: true };
    const diff = textDiff(from ?? '', to ?? '');
    return diff ? { ...where, diff } : { ...where, from, to };
  });
}

function contentChanges(
  { base, head }: Pair<CatalogResource | undefined>,
  context: DiffContext,
  hidden: boolean,
): ParameterChange[] {
  if (head && hasUnseenSource(head)) return [];
  const contents = { base: contentsOf(base, context.files.base), head: contentsOf(head, context.files.head) };
  return fileChanges('content', contents, context, hidden);
}

/** Those that come from the source, with `source_permissions`. */
function modeChanges({ base, head }: Pair<CatalogResource | undefined>): ParameterChange[] {
  return Object.entries(head?.sources ?? {}).flatMap(([path, { mode: to }]) => {
    const from = base?.sources?.[path]?.mode;
    return from && to && from !== to ? { parameter: 'mode', ...(path && { path }), from, to } : [];
  });
}

/** How a resource differs between the sides. One of them may lack it. */
export function parameterChanges(
  resources: Pair<CatalogResource | undefined>,
  context: DiffContext,
): ParameterChange[] {
  const { base, head } = resources;
  const either = [base, head].filter((resource) => resource !== undefined);
  const hidden = either.flatMap((resource) => resource.hidden);
  const container = either.some((resource) => resource.container);
  const names = container
    ? OF_CONTAINERS
    : [...new Set(either.flatMap(({ parameters }) => Object.keys(parameters)))].sort();
  const plain = names.flatMap((name): ParameterChange[] => {
    const values = { base: parameterOf(base, name), head: parameterOf(head, name) };
    if (name === 'content' || isDeepStrictEqual(values.base, values.head)) return [];
    return [hidden.includes(name) ? { parameter: name, hidden: true } : valueChange(name, values, context)];
  });
  if (container) return plain;
  const { files } = context;
  const deferred = Object.keys(head?.deferredFiles ?? {}).flatMap((name) => {
    const read = { base: deferredFilesOf(base, name, files.base), head: deferredFilesOf(head, name, files.head) };
    return fileChanges(name, read, context, hidden.includes(name));
  });
  const contents = contentChanges(resources, context, hidden.includes('content'));
  // Hidden changes of one parameter all say the same.
  const all = [...plain, ...modeChanges(resources), ...contents];
  return [...all, ...deferred.filter((change) => !all.some((other) => isDeepStrictEqual(other, change)))];
}
