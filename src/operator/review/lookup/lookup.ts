import { type LookupAnswer, lookupAnswer, type Use } from '../../../puppet/compile/lookup.js';
import type { Io } from '../../../system/events.js';
import { type ErrorInfo, EXIT, usage } from '../../../system/failure.js';
import { clip, didYouMean, someOf } from '../../../system/text/text.js';
import { placeOf } from '../place.js';
import { type About, ask } from '../subject/ask.js';
import type { QuestionOptions } from '../subject/subject.js';

export const MERGES = ['first', 'unique', 'hash', 'deep'] as const;

export interface LookupRequest {
  key: string;
  merge?: (typeof MERGES)[number];
}

/** What `lookup` finds. */
export interface Found {
  key: string;
  /** Unset if there is none. */
  result: Use['result'];
  /** `declaration` when the class was given the value, and so never asks Hiera. */
  from: 'hiera' | 'declaration' | null;
  /** Each asking of Hiera, in the order of the compile. */
  uses: Use[];
  /** What could make the value mislead. */
  notes: string[];
  exitCode: number;
  error: ErrorInfo | null;
}

const brief = (result: Use['result']): string => (result ? clip(JSON.stringify(result.value ?? null), 200) : 'nothing');

function missing(key: string, { uses, parameter, keys, elsewhere }: LookupAnswer, node: string): ErrorInfo {
  const root = key.split('.')[0] ?? key;
  const [asker] = uses.filter(({ by, automatic }) => by && !automatic);
  const hints = [
    parameter &&
      !parameter.passed &&
      `${parameter.class} uses its default, ${brief(parameter.result)} (${placeOf(parameter)}).`,
    asker && `${asker.by} asks for it at ${placeOf(asker)}.`,
    elsewhere.length > 0 && `Files that this machine does not read have it: ${someOf(elsewhere, 5)}.`,
    root !== key && keys.includes(root) && `"${root}" has no such part. To keep a dot in a key, quote it: '"${key}"'.`,
    !keys.includes(root) && didYouMean(root, keys),
  ].filter(Boolean);
  const hint = hints.join('\n') || '--explain shows the files that were tried.';
  return { stage: 'compile', message: `Hiera has no "${key}" for ${node}.`, hint };
}

/** Settles which of the values that a compile saw is the answer, and notes the others. */
export function settle({ key, merge }: LookupRequest, answer: LookupAnswer, node: string): Found {
  const { uses, parameter } = answer;
  const settled = { key, uses, exitCode: EXIT.ok, error: null };
  if (parameter?.passed && !merge && !uses[0].by) {
    const where = placeOf(parameter) ? `at ${placeOf(parameter)}` : 'by the classifier';
    const unused = uses[0].result ? `, so Hiera's ${brief(uses[0].result)} is not used` : '';
    const notes = [`${parameter.class} is given this value ${where}${unused}.`];
    return { ...settled, result: parameter.result, from: 'declaration', notes };
  }
  const first = uses.find(({ result }) => result);
  if (!first) {
    const error = missing(key, answer, node);
    return { ...settled, result: null, from: null, notes: [], exitCode: EXIT.failed, error };
  }
  const differs = ({ result }: Pick<Use, 'result'>): boolean => result?.yaml !== first.result?.yaml;
  const notes = uses.filter(differs).map((use) => `${use.by} gets ${brief(use.result)} instead (${placeOf(use)}).`);
  if (notes.length > 0) notes.unshift(`This is what ${first.by} gets (${placeOf(first)}).`);
  if (parameter && !merge && differs(parameter) && !uses.some((use) => use.automatic && differs(use)))
    notes.push(
      `${parameter.class} has ${brief(parameter.result)} instead (${placeOf(parameter) || 'from the classifier'}).`,
    );
  return { ...settled, result: first.result, from: 'hiera', notes };
}

/** The value that a run would use for a Hiera key. */
export async function lookup(request: LookupRequest, options: QuestionOptions, io: Io): Promise<About & Found> {
  if (request.key.trim() === '') throw usage('The key is empty.', 'Give one such as ntp::servers.');
  const question = { name: 'lookup', arguments: request, answer: lookupAnswer };
  const { about, answer } = await ask({ ...question, failureIn: ({ failure }) => failure }, options, io);
  const found = settle(request, answer, about.node);
  for (const note of found.notes) io.emit('notice', note);
  return { ...about, ...found };
}
