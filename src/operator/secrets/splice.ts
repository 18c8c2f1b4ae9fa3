// Changes values in the text of a data file. Nothing is written anew, so every other byte stays.
import { isDeepStrictEqual } from 'node:util';
import { isAlias, isCollection, isMap, isScalar, isSeq, type ParsedNode } from 'yaml';
import { orUndefined } from '../../system/best-effort.js';
import { type Failure, usage } from '../../system/failure.js';
import {
  childrenOf,
  type DataDocument,
  isNull,
  type Leaf,
  leavesOf,
  parseData,
  textOfLeaf,
  valueAt,
} from './document.js';
import { formatKey, type Path } from './key.js';

export type Splice = [start: number, end: number, text: string];

export function spliced(text: string, splices: readonly Splice[]): string {
  return splices.reduceRight((rest, [start, end, added]) => rest.slice(0, start) + added + rest.slice(end), text);
}

/** JSON, but for the characters that YAML forbids or takes for a line's end. */
function quoted(text: string): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}

function scalarText(value: string, inFlow: boolean): string {
  return !inFlow && /^ENC\[[\w.,+/=-]+\]$/.test(value) ? value : quoted(value);
}

function keyText(key: Path[number], inFlow: boolean): string {
  if (typeof key === 'number') return String(key);
  return !inFlow && /^(?!(yes|no|on|off|true|false|null)$)[a-z_][\w-]*(::[\w-]+)*$/i.test(key) ? key : quoted(key);
}

/** The item of a list or a hash that leads down `path` to the value. What is missing is a hash, or for a 0 a list. */
function flowItem([segment = '', ...rest]: Path, value: string, inList: boolean): string {
  return `${inList ? '' : `${keyText(segment, true)}: `}${flowValue(rest, value)}`;
}

function flowValue(path: Path, value: string): string {
  if (path.length === 0) return quoted(value);
  return path[0] === 0 ? `[${flowItem(path, value, true)}]` : `{${flowItem(path, value, false)}}`;
}

function blockItem([segment = '', ...rest]: Path, value: string, inList: boolean, column: number): string {
  const lead = `${' '.repeat(column)}${inList ? '-' : `${keyText(segment, false)}:`}`;
  if (rest.length === 0) return `${lead} ${scalarText(value, false)}`;
  const inner = blockItem(rest, value, rest[0] === 0, column + 2);
  return inList ? `${lead} ${inner.trimStart()}` : `${lead}\n${inner}`;
}

const isBlockScalar = (node: unknown): boolean => isScalar(node) && Boolean(node.type?.startsWith('BLOCK'));

function columnOf(text: string, node: ParsedNode): number {
  return (
    text
      .slice(0, node.range[0])
      .split(/[\r\n]|^\ufeff/)
      .at(-1)?.length ?? 0
  );
}

/** Puts lines after the one that ends at `offset`, or that has it. */
function linesAfter(text: string, offset: number, lines: string): Splice {
  const newline = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const [rest = ''] = /^[^\r\n]*(\r\n?|\n)?/.exec(text.slice(offset)) ?? [];
  const startsLine = (at: number): boolean => /^\ufeff?$|[\r\n]$/.test(text.slice(Math.max(0, at - 2), at));
  const at = startsLine(offset) ? offset : offset + rest.length;
  return [at, at, `${startsLine(at) ? '' : '\n'}${lines}\n`.replaceAll('\n', newline)];
}

function replacing(text: string, node: ParsedNode, source: string): Splice {
  const [start, end] = node.range;
  const old = text.slice(start, end);
  if (old === '') {
    const [before, after] = [/[ \t]/.test(text.charAt(start - 1)) ? '' : ' ', text[start] === '#' ? ' ' : ''];
    return [start, end, before + source + after];
  }
  if (!isBlockScalar(node)) return [start, end, source];
  // The comment on its first line stays, and so does the end of its last.
  return [start, end, source + (/^\S+([ \t]+#.*)/.exec(old)?.[1] ?? '') + (/(\r\n?|\n)$/.exec(old)?.[0] ?? '')];
}

export function replacingLeaf(text: string, { node, inFlow }: Leaf, value: string): Splice[] {
  return node ? [replacing(text, node, scalarText(value, inFlow))] : [];
}

function cannotSet({ name }: DataDocument, path: Path, why: string, hint: string): Failure {
  return usage(`Cannot set ${formatKey(path)} in ${name}: ${why}.`, hint);
}

/** The last node on the way down `path` that the file has. */
function descend(document: DataDocument, path: Path): Leaf & { parent?: ParsedNode } {
  let found: Leaf & { parent?: ParsedNode } = { path: [], node: document.root, inFlow: false };
  for (const segment of path) {
    const { node: parent } = found;
    const [child, twin] = childrenOf(parent).filter(([name]) => String(name) === String(segment));
    if (!parent || !child) break;
    const inFlow = found.inFlow || (isCollection(parent) && Boolean(parent.flow));
    found = { path: [...found.path, segment], node: child[1], inFlow, parent };
    if (!twin) continue;
    const lines = [child, twin].map(([, node]) => document.lineOf(node?.range[0])).join(' and ');
    throw cannotSet(document, path, `it has ${formatKey(found.path)} twice, on lines ${lines}`, 'Delete one of them.');
  }
  return found;
}

function splicesFor(document: DataDocument, path: Path, value: string): Splice[] {
  const { text } = document;
  const found = descend(document, path);
  const { node, parent, inFlow } = found;
  const rest = path.slice(found.path.length);
  const here = formatKey(found.path) || 'the file';
  const refuse = (why: string, hint: string): never => {
    throw cannotSet(document, path, why, hint);
  };

  if (rest.length === 0) {
    const old = valueAt(document, path);
    if (old && typeof old === 'object') refuse('it is a hash or a list', `Name one value in it, as in ${here}.NAME.`);
    if (node?.tag && !node.tag.endsWith(':str')) refuse('its value has a YAML tag', 'Take the tag away first.');
    return replacingLeaf(text, found, value);
  }
  if (isAlias(node) || (rest.length > 1 && valueAt(document, path.slice(0, found.path.length + 1)) !== undefined))
    refuse('it comes from a YAML alias', 'Set it under the key that has the anchor.');
  if (!node || isNull(node)) {
    if (node && inFlow) return [replacing(text, node, flowValue(rest, value))];
    const [start, end] = node?.range ?? [0, 0];
    const [at, column] = parent ? [end, columnOf(text, parent) + 2] : [text.search(/^\.\.\.(\s|$)|$(?![\s\S])/m), 0];
    return [[start, end, ''], linesAfter(text, at, blockItem(rest, value, rest[0] === 0, column))];
  }
  if (!isMap(node) && !(isSeq(node) && parent)) refuse(`${here} is not a hash`, 'Check the key, and the file.');
  const { length } = childrenOf(node);
  const [dotted] =
    childrenOf(node).find(([name]) => `${rest.join('.')}.`.startsWith(`${name}.`) && name !== rest[0]) ?? [];
  if (dotted !== undefined)
    refuse(`${here} has a key with dots in it`, `Put that in quotes, as in '${formatKey([...found.path, dotted])}'.`);
  if (isSeq(node) && rest[0] !== length)
    refuse(`${here} is a list of ${length}`, `Its items count from 0, so a new one is ${here}.${length}.`);

  if (isCollection(node) && node.flow) {
    const at = childrenOf(node).at(-1)?.[1]?.range[1] ?? node.range[0] + 1;
    return [[at, at, `${length > 0 ? ', ' : ''}${flowItem(rest, value, isSeq(node))}`]];
  }
  let last: ParsedNode | null | undefined = node;
  while (isCollection(last) && !last.flow) last = childrenOf(last).at(-1)?.[1];
  const end = (last ?? node).range[1];
  if (last && isBlockScalar(last) && !/^\S*-|[\r\n]$/.test(text.slice(last.range[0], end)))
    refuse('its last line has no newline, and one would change the value there', 'Add the newline yourself.');
  return [linesAfter(text, end, blockItem(rest, value, isSeq(node), columnOf(text, node)))];
}

/** The file's text with a string at `path`. Aliases of that value follow it, and nothing else changes. */
export function withValue(document: DataDocument, path: Path, value: string): string {
  const text = spliced(document.text, splicesFor(document, path, value));
  const others = ({ root }: DataDocument): unknown[] =>
    leavesOf(root)
      .filter((leaf) => leaf.path.some((segment, at) => String(segment) !== String(path[at])))
      .map((leaf) => [leaf.path, textOfLeaf(leaf)]);
  const after = orUndefined(() => parseData(document.name, text));
  if (after && valueAt(after, path) === value && isDeepStrictEqual(others(after), others(document))) return text;
  const hint = 'Write the key there by hand, with any value, and then set it.';
  throw cannotSet(document, path, 'the YAML there has a form that papply cannot safely change', hint);
}
