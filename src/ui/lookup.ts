import type { LookupResult } from '../operator/review/lookup.js';
import type { AnswerScope } from '../operator/review/question/ask.js';
import type { HieraLevel, HieraLookup } from '../puppet/compile/lookup.js';
import { formatLocation } from '../puppet/repository-paths.js';
import { distinct, groupBy } from '../system/group-by.js';
import { clip, printable } from '../system/text/text.js';

const OUTCOMES = { found: 'found', 'no-key': 'no key', 'no-file': 'no file' };
const MERGE_FROM = { flag: ', from --merge', code: ', as the code asks', lookup_options: ', from lookup_options' };

function levelLines({ name, path, pattern, outcome, value, written }: HieraLevel): string[] {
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

function useText(use: HieraLookup): string {
  const caller = use.automatic ? `${use.by} asks for its parameter` : `${use.by} asks for it`;
  const who = use.by
    ? `${caller}\n  at ${formatLocation(use)}`
    : "No code asks for it, so this is in the node's scope.";
  const layers = groupBy(use.levels, ({ layer }) => layer).flatMap((levels) => [
    `The ${levels[0].layer.replace(/^module (.*)/, "$1 module's")} layer`,
    ...levels.flatMap(levelLines),
  ]);
  return [who, `Merge: ${use.merge}${use.mergeFrom ? MERGE_FROM[use.mergeFrom] : ''}`, '', ...layers]
    .join('\n')
    .trimEnd();
}

/** Lookups that went the same way are shown once. */
function distinctLookups(uses: readonly HieraLookup[]): HieraLookup[] {
  const key = ({ merge, levels }: HieraLookup): string => JSON.stringify([merge, levels]);
  return distinct(uses, key);
}

/** The value as YAML. With `explain`, the levels that were tried come first. */
export function lookupText({ result, uses }: LookupResult, explain: boolean): string {
  if (!explain) return printable(result?.yaml ?? '');
  const value = result ? [`Value\n${result.yaml.replace(/^(?=.)/gm, '  ')}`] : [];
  return printable([...distinctLookups(uses).map(useText), ...value].join('\n\n'));
}

/** What `lookup --json` prints. */
export function lookupJson({ result, uses, ...rest }: AnswerScope & LookupResult): object {
  const plain = (found: HieraLookup['result']): object => ({ found: found !== null, value: found?.value ?? null });
  return { ...rest, ...plain(result), lookups: uses.map(({ result: own, ...use }) => ({ ...use, ...plain(own) })) };
}
