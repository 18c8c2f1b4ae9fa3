// A Hiera data file as it is written, and the values that it stands for.
import { isAlias, isCollection, isMap, isScalar, isSeq, type ParsedNode, type Scalar } from 'yaml';
import { messageOf, usage } from '../../system/failure.js';
import { parseYaml, yamlReader } from '../../system/text/yaml.js';
import type { Path } from './key.js';

export interface DataDocument {
  /** The file, as messages name it. */
  name: string;
  text: string;
  root: ParsedNode | null;
  data: unknown;
  lineOf(offset?: number): number;
}

/** A node with nothing inside it. */
export interface Leaf {
  path: Path;
  node: ParsedNode | null;
  inFlow: boolean;
}

export function isNull(node: unknown): boolean {
  return !node || (isScalar(node) && node.type === 'PLAIN' && /^(|~|null)$/i.test(String(node.value)));
}

function typed(node: Scalar): unknown {
  if (isNull(node)) return null;
  const isLiteral = node.type === 'PLAIN' && /^(true|false|-?(0|[1-9]\d{0,14})(\.\d*[1-9])?)$/.test(String(node.value));
  return isLiteral ? JSON.parse(String(node.value)) : node.value;
}

export function parseData(name: string, text: string): DataDocument {
  // The parser takes no lone CR for a line's end. Offsets stay as they are.
  const { contents: root, error, lineOf } = parseYaml(text.replace(/\r(?!\n)/g, '\n'));
  if (error) {
    const hint = 'Fix the YAML there. papply is stricter than Hiera: each further line of a value must be indented.';
    throw usage(`${name}, line ${error.line}: ${error.message}.`, hint);
  }
  try {
    return { name, text, root, lineOf, data: yamlReader({ merge: true, scalar: typed })(root) };
  } catch (fault) {
    throw usage(`${name}: ${messageOf(fault)}.`, 'Fix the YAML there.');
  }
}

/** What Hiera would find, through aliases too. */
export function valueAt({ data }: DataDocument, path: Path): unknown {
  const inside = (value: unknown, segment: Path[number]): unknown =>
    value && typeof value === 'object' ? new Map(Object.entries(value)).get(String(segment)) : undefined;
  return path.reduce(inside, data);
}

export function childrenOf(node: ParsedNode | null): [Path[number], ParsedNode | null][] {
  if (isMap(node)) return node.items.map(({ key, value }) => [String(isScalar(key) ? key.value : key), value]);
  return isSeq(node) ? node.items.map((item, index) => [index, item]) : [];
}

/** In the order of the text. Aliases are not followed. */
export function leavesOf(node: ParsedNode | null, path: Path = [], inFlow = false): Leaf[] {
  const children = childrenOf(node);
  if (children.length === 0) return [{ path, node, inFlow }];
  const flows = inFlow || (isCollection(node) && Boolean(node.flow));
  return children.flatMap(([segment, child]) => leavesOf(child, [...path, segment], flows));
}

export function textOfLeaf({ node }: Leaf): string {
  return isScalar(node) ? String(node.value) : isAlias(node) ? `*${node.source}` : '';
}
