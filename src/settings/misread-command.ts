import { isMap, isNode, isScalar, isSeq, type Scalar } from 'yaml';
import { type Failure, usage } from '../system/failure.js';

const isBare = (node: unknown): node is Scalar => isScalar(node) && node.type === 'PLAIN';

const hasOpenQuote = (command: string): boolean => /["']/.test(command.replace(/\\.|'[^']*'|"(\\.|[^"\\])*"/g, ''));

/** `[ -f /x ]`, `[curl, -f, URL]` and `[ps -o pid,comm]` are each one command to whoever wrote them. */
function isOneCommand(items: readonly unknown[]): boolean {
  return items.some((item, index) => {
    if (!isBare(item)) return false;
    const next = items[index + 1];
    const endsAtTightComma = isBare(next) && next.range?.[0] === (item.range?.[1] ?? 0) + 1;
    return String(item.value).startsWith('-') || (endsAtTightComma && String(item.value).includes(' '));
  });
}

function misreading(node: unknown, inList = false): string | undefined {
  if (!isNode(node)) return undefined;
  if (node.tag?.startsWith('!') && (isBare(node) || !isScalar(node))) return 'drops the "!" before a command';
  if (isMap(node)) return node.flow ? 'takes a command in { } for a map' : 'cuts a command at ": "';
  if (isSeq(node)) {
    if (node.flow && (inList || isOneCommand(node.items))) return 'takes a command in [ ] for a list';
    return node.items.map((item) => misreading(item, true)).find(Boolean);
  }
  return isBare(node) && node.comment && hasOpenQuote(String(node.value)) ? 'cuts a command at " #"' : undefined;
}

/** The shell and YAML share their signs, so that a command with no quotes can become another, even its opposite. */
export function misreadCommand(node: unknown, where: string): Failure | undefined {
  const how = misreading(node);
  if (!how) return undefined;
  return usage(`${where}: YAML ${how}.`, "Write each command whole, in single quotes, as in: - 'COMMAND'");
}
