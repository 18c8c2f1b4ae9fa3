import { type HieraLookup, type LookupAnswer, lookupAnswer } from '../../puppet/compile/lookup.js';
import { formatLocation } from '../../puppet/repository-paths.js';
import type { Io } from '../../system/events.js';
import { type ErrorInfo, EXIT, usage } from '../../system/failure.js';
import { clip, didYouMean, someOf } from '../../system/text/text.js';
import { type AnswerScope, ask } from './question/ask.js';
import type { QuestionOptions } from './question/context.js';

export const MERGES = ['first', 'unique', 'hash', 'deep'] as const;

interface LookupRequest {
  key: string;
  merge?: (typeof MERGES)[number];
}

/** What `lookup` finds. */
export interface LookupResult {
  key: string;
  /** Unset if there is none. */
  result: HieraLookup['result'];
  /** `declaration` when the class was given the value, and so never asks Hiera. */
  from: 'hiera' | 'declaration' | null;
  /** Each lookup, in the order of the compile. */
  uses: HieraLookup[];
  /** What could make the value mislead. */
  notes: string[];
  exitCode: number;
  error: ErrorInfo | null;
}

const brief = (result: HieraLookup['result']): string =>
  result ? clip(JSON.stringify(result.value ?? null), 200) : 'nothing';

function missing(key: string, { uses, parameter, keys, elsewhere }: LookupAnswer, node: string): ErrorInfo {
  const root = key.split('.')[0] ?? key;
  const [caller] = uses.filter(({ by, automatic }) => by && !automatic);
  const hints = [
    parameter &&
      !parameter.passed &&
      `${parameter.class} uses its default, ${brief(parameter.result)} (${formatLocation(parameter)}).`,
    caller && `${caller.by} asks for it at ${formatLocation(caller)}.`,
    elsewhere.length > 0 && `Files that this machine does not read have it: ${someOf(elsewhere, 5)}.`,
    root !== key && keys.includes(root) && `"${root}" has no such part. To keep a dot in a key, quote it: '"${key}"'.`,
    !keys.includes(root) && didYouMean(root, keys),
  ].filter(Boolean);
  const hint = hints.join('\n') || '--explain shows the files that were tried.';
  return { stage: 'compile', message: `Hiera has no "${key}" for ${node}.`, hint };
}

/** Picks which of the values that a compile saw is the answer, and notes the others. */
export function pickResult({ key, merge }: LookupRequest, answer: LookupAnswer, node: string): LookupResult {
  const { uses, parameter } = answer;
  const base = { key, uses, exitCode: EXIT.ok, error: null };
  if (parameter?.passed && !merge && !uses[0].by) {
    const where = formatLocation(parameter) ? `at ${formatLocation(parameter)}` : 'by the classifier';
    const unused = uses[0].result ? `, so Hiera's ${brief(uses[0].result)} is not used` : '';
    const notes = [`${parameter.class} is given this value ${where}${unused}.`];
    return { ...base, result: parameter.result, from: 'declaration', notes };
  }
  const first = uses.find(({ result }) => result);
  if (!first) {
    const error = missing(key, answer, node);
    return { ...base, result: null, from: null, notes: [], exitCode: EXIT.failed, error };
  }
  const differs = ({ result }: Pick<HieraLookup, 'result'>): boolean => result?.yaml !== first.result?.yaml;
  const notes = uses
    .filter(differs)
    .map((use) => `${use.by} gets ${brief(use.result)} instead (${formatLocation(use)}).`);
  if (notes.length > 0) notes.unshift(`This is what ${first.by} gets (${formatLocation(first)}).`);
  if (parameter && !merge && differs(parameter) && !uses.some((use) => use.automatic && differs(use)))
    notes.push(
      `${parameter.class} has ${brief(parameter.result)} instead (${formatLocation(parameter) || 'from the classifier'}).`,
    );
  return { ...base, result: first.result, from: 'hiera', notes };
}

/** The value that a run would use for a Hiera key. */
export async function lookup(
  request: LookupRequest,
  options: QuestionOptions,
  io: Io,
): Promise<AnswerScope & LookupResult> {
  if (request.key.trim() === '') throw usage('The key is empty.', 'Give one such as ntp::servers.');
  const question = { name: 'lookup', arguments: request, answer: lookupAnswer };
  const { about, answer } = await ask({ ...question, failureIn: ({ failure }) => failure }, options, io);
  const found = pickResult(request, answer, about.node);
  for (const note of found.notes) io.emit('notice', note);
  return { ...about, ...found };
}
