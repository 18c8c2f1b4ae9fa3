import { isScalar, isSeq } from 'yaml';
import { type Failure, usage } from '../system/failure.js';

/** Programs that write YAML, such as Puppet's to_yaml, wrap a long value only at this column. */
const WRAP_COLUMN = 80;

function isBrokenByHand(node: unknown, text: string): boolean {
  if (isSeq(node)) return node.items.some((item) => isBrokenByHand(item, text));
  if (!isScalar(node) || node.type !== 'PLAIN' || !node.range) return false;
  const [start, end] = node.range;
  const lines = text.slice(text.lastIndexOf('\n', start) + 1, end).split('\n');
  return lines.slice(1).some((line, index) => {
    const [firstWord] = line.trim().split(' ');
    return `${lines[index]} ${firstWord}`.length < WRAP_COLUMN;
  });
}

/** In a list that lacks a dash, or has one out of line, YAML makes one value of two. `text` is the whole file. */
export function joinedLines(node: unknown, text: string, where: string): Failure | undefined {
  if (!isBrokenByHand(node, text)) return undefined;
  const hint = 'Begin each value with "- ", all indented alike. Write a single value on one line.';
  return usage(`${where}: YAML joins these lines into one value.`, hint);
}
