import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
  type Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import type { Failure } from '../failure.js';
import { BAD_CHARACTER, badCharacterIn, type TextOrigin } from './decode.js';

/** A few lines of aliases can stand for billions of values. */
const MAX_VALUES = 1_000_000;

/** The library recurses, and Node can abort when the stack runs out inside it. */
const MAX_DEPTH = 200;

interface ParsedYaml {
  contents: ParsedNode | null;
  /** The first thing that is wrong. */
  error?: { message: string; line: number };
  lineOf(offset?: number): number;
}

/** It comes with text that was copied from a web page, and looks like a space. */
export const NO_BREAK_SPACE = 'this line has a no-break space';

function described(message: string, line: number, text: string): ParsedYaml['error'] {
  return { message: text.split('\n')[line - 1]?.includes('\u00a0') ? NO_BREAK_SPACE : message, line };
}

/** Parses one document, with every scalar as text. */
export function parseYaml(text: string): ParsedYaml {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineOf = (offset = 0): number => lines.linePos(offset).line;
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH)
      return { contents: null, lineOf, error: { message: 'this is nested too deeply', line: lineOf(parser.offset) } };
  }
  tokens.push(...parser.end());

  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
  const [first, second] = composer.compose(tokens, true, text.length);
  const [fault] = first?.errors ?? [];
  const error = fault
    ? described(fault.message, lineOf(fault.pos[0]), text)
    : second && { message: 'a second document begins here', line: lineOf(second.range[0]) };
  return { contents: first?.contents ?? null, lineOf, error };
}

/** The refusal of the first key or value that has a bad character, as it is written: an escape may stand for any. */
export function badCharacterInYaml(text: string, origin: TextOrigin): Failure | undefined {
  if (!BAD_CHARACTER.test(text)) return undefined;
  const { contents, lineOf } = parseYaml(text);
  let failure: Failure | undefined;
  visit(contents, {
    Scalar(_, { range }) {
      failure ??= badCharacterIn(text.slice(range?.[0], range?.[1]), { ...origin, line: lineOf(range?.[0]) });
    },
  });
  return failure;
}

interface ReaderOptions {
  /** Whether `<<` merges mappings. */
  merge?: boolean;
  /** Gives a scalar its value, which is otherwise its text. */
  scalar?: (node: Scalar) => unknown;
}

/**
 * Makes a function that turns the nodes of one document, in their order, into plain values.
 * The library's `toJS` searches the document for each alias, which takes minutes for a megabyte of them.
 */
export function yamlReader({
  merge = false,
  scalar = (node) => node.value,
}: ReaderOptions = {}): (node: unknown) => unknown {
  const anchors = new Map<string, { value: unknown; size: number }>();
  let count = 0;

  const follow = (name: string): unknown => {
    const anchor = anchors.get(name);
    if (!anchor) throw new Error(`the alias *${name} has no anchor before it`);
    count += anchor.size;
    if (count > MAX_VALUES) throw new Error('its aliases stand for more than a million values');
    return anchor.value;
  };
  const mapping = ({ items }: YAMLMap): Record<string, unknown> => {
    const merged: [string, unknown][][] = [];
    const own = items.flatMap((pair): [string, unknown][] => {
      const [key, value] = [read(pair.key), read(pair.value)];
      if (!merge || key !== '<<') return [[typeof key === 'string' ? key : JSON.stringify(key), value]];
      for (const source of [value].flat()) merged.push(Object.entries(source ?? {}));
      return [];
    });
    // The last entry for a key wins: its own, or else that of the first map merged.
    return Object.fromEntries([...merged.reverse().flat(), ...own]);
  };
  const read = (node: unknown): unknown => {
    if (isAlias(node)) return follow(node.source);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    const before = count++;
    const value = isScalar(node) ? scalar(node) : isSeq(node) ? node.items.map(read) : mapping(node);
    if (node.anchor) anchors.set(node.anchor, { value, size: count - before });
    return value;
  };
  return read;
}
