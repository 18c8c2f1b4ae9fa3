import { isMap, isNode, isScalar, isSeq, type Scalar } from 'yaml';
import { type Failure, usage } from '../system/failure.js';
import { clip } from '../system/text/text.js';
import { type Key, nameOf } from './schema.js';

/** Programs that write YAML, such as Puppet's to_yaml, wrap a long value only at this column. */
const WRAP_COLUMN = 80;

const isBare = (node: unknown): node is Scalar => isScalar(node) && node.type === 'PLAIN';

function isBrokenByHand(node: unknown, text: string): boolean {
  if (isSeq(node)) return node.items.some((item) => isBrokenByHand(item, text));
  if (!isBare(node) || !node.range) return false;
  const [start, end] = node.range;
  const lines = text.slice(text.lastIndexOf('\n', start) + 1, end).split('\n');
  return lines.slice(1).some((line, index) => {
    const [firstWord] = line.trim().split(' ');
    return `${lines[index]} ${firstWord}`.length < WRAP_COLUMN;
  });
}

/** In a list that lacks a dash, or has one out of line, YAML makes one value of two. `text` is the whole file. */
function joinedLines(node: unknown, text: string, where: string): Failure | undefined {
  if (!isBrokenByHand(node, text)) return undefined;
  const hint = 'Begin each value with "- ", all indented alike. Write a single value on one line.';
  return usage(`${where}: YAML joins these lines into one value.`, hint);
}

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

function howMisread(node: unknown, inList = false): string | undefined {
  if (!isNode(node)) return undefined;
  if (node.tag?.startsWith('!') && (isBare(node) || !isScalar(node))) return 'drops the "!" before a command';
  if (isMap(node)) return node.flow ? 'takes a command in { } for a map' : 'cuts a command at ": "';
  if (isSeq(node)) {
    if (node.flow && (inList || isOneCommand(node.items))) return 'takes a command in [ ] for a list';
    return node.items.map((item) => howMisread(item, true)).find(Boolean);
  }
  return isBare(node) && node.comment && hasOpenQuote(String(node.value)) ? 'cuts a command at " #"' : undefined;
}

/** The shell and YAML share their signs, so that a command with no quotes can become another, even its opposite. */
function misreadCommand(node: unknown, where: string): Failure | undefined {
  const how = howMisread(node);
  if (!how) return undefined;
  return usage(`${where}: YAML ${how}.`, "Write each command whole, in single quotes, as in: - 'COMMAND'");
}

/** `[Mon,Wed 09:00-16:00]` is two values to YAML, and one to whoever wrote it. */
function cutAtComma(node: unknown, where: string): Failure | undefined {
  if (!isSeq(node) || !node.flow) return undefined;
  const bare = node.items.map((item) => (isBare(item) ? String(item.value) : ''));
  const at = bare.findIndex((item, index) => /^[^\d/]+$/.test(item) && /\d/.test(bare[index + 1] ?? ''));
  if (at < 0) return undefined;
  const both = clip(bare.slice(at, at + 2).join(', '), 100);
  return usage(`${where}: "${both}" could be one window or two.`, 'Put each one in quotes.');
}

/** Where YAML reads a value otherwise than it was meant, and the result would pass for a good one. */
export function misreading(key: Key, node: unknown, text: string, line: string): Failure | undefined {
  const where = `${line}, ${nameOf(key)}`;
  if (key === 'healthCheck') return misreadCommand(node, where) ?? joinedLines(node, text, where);
  return key === 'window' ? (cutAtComma(node, line) ?? joinedLines(node, text, where)) : undefined;
}
