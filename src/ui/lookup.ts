import type { Found } from '../operator/review/lookup/lookup.js';
import { placeOf } from '../operator/review/place.js';
import type { About } from '../operator/review/subject/ask.js';
import type { Level, Use } from '../puppet/compile/lookup.js';
import { groupBy } from '../system/group-by.js';
import { clip, printable } from '../system/text/text.js';

const OUTCOMES = { found: 'found', 'no-key': 'no key', 'no-file': 'no file' };
const MERGE_FROM = { flag: ', from --merge', code: ', as the code asks', lookup_options: ', from lookup_options' };

function levelLines({ name, path, pattern, outcome, value, written }: Level): string[] {
  const details = [
    outcome === 'no-file' && pattern?.includes('%{') && `from ${pattern}`,
    outcome === 'found' && JSON.stringify(value ?? null),
    written && `written as ${JSON.stringify(written)}`,
  ];
  const indent = ' '.repeat(11);
  return [
    `  ${OUTCOMES[outcome].padEnd(7)}  ${path ?? `(the level "${name}")`}`,
    ...details.flatMap((detail) => (detail ? [clip(`${indent}  ${detail}`, 80)] : [])),
  ];
}

function useText(use: Use): string {
  const asker = use.automatic ? `${use.by} asks for its parameter` : `${use.by} asks for it`;
  const who = use.by ? `${asker}\n  at ${placeOf(use)}` : "No code asks for it, so this is in the node's scope.";
  const layers = [...new Set(use.levels.map(({ layer }) => layer))].flatMap((layer) => [
    `The ${layer.replace(/^module (.*)/, "$1 module's")} layer`,
    ...use.levels.filter((level) => level.layer === layer).flatMap(levelLines),
  ]);
  return [who, `Merge: ${use.merge}${use.mergeFrom ? MERGE_FROM[use.mergeFrom] : ''}`, '', ...layers]
    .join('\n')
    .trimEnd();
}

/** Askings that went alike are shown once. */
function distinct(uses: readonly Use[]): Use[] {
  const course = ({ merge, levels }: Use): string => JSON.stringify([merge, levels]);
  return groupBy(uses, course).map(([first]) => first);
}

/** The value as YAML. With `explain`, the levels that were tried come first. */
export function lookupText({ result, uses }: Found, explain: boolean): string {
  if (!explain) return printable(result?.yaml ?? '');
  const value = result ? [`Value\n${result.yaml.replace(/^(?=.)/gm, '  ')}`] : [];
  return printable([...distinct(uses).map(useText), ...value].join('\n\n'));
}

/** What `lookup --json` prints. */
export function lookupJson({ result, uses, ...rest }: About & Found): object {
  const plain = (found: Use['result']): object => ({ found: found !== null, value: found?.value ?? null });
  return { ...rest, ...plain(result), lookups: uses.map(({ result: own, ...use }) => ({ ...use, ...plain(own) })) };
}
