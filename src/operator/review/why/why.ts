import { type Match, type WhyAnswer, whyAnswer } from '../../../puppet/compile/why.js';
import type { Io } from '../../../system/events.js';
import { type ErrorInfo, EXIT } from '../../../system/failure.js';
import { placeOf } from '../place.js';
import { type About, ask } from '../subject/ask.js';
import type { QuestionOptions } from '../subject/subject.js';
import { nearMisses, parseTarget, type Target } from './target.js';

/** What `why --json` prints. */
export interface Explained extends About {
  matches: Match[];
  /** If nothing matches, what may have been meant. */
  suggestions: string[];
  exitCode: number;
  error: ErrorInfo | null;
}

function absent({ type, title }: Target): string {
  if (type) return `no ${type}[${title}]`;
  return title.startsWith('/') ? `nothing that manages ${title}` : `nothing called "${title}"`;
}

function missing(target: Target, { unrealized, gaps }: WhyAnswer, near: string[], node: string): ErrorInfo {
  const hints = unrealized
    ? [`${unrealized.resource} is declared as virtual at ${placeOf(unrealized)}, and nothing realizes it.`]
    : [...(near.length > 0 ? [`Did you mean ${near.join(' or ')}?`] : []), ...gaps];
  return { stage: 'compile', message: `The catalog of ${node} has ${absent(target)}.`, hint: hints.join('\n') || null };
}

/** How a resource comes to be in the catalog. */
export async function why(typed: string, options: QuestionOptions, io: Io): Promise<Explained> {
  const target = parseTarget(typed);
  const { about, answer } = await ask({ name: 'why', arguments: target, answer: whyAnswer }, options, io);
  const { matches } = answer;
  if (matches.length > 0) return { ...about, matches, suggestions: [], exitCode: EXIT.ok, error: null };
  const suggestions = nearMisses(target, answer.names);
  const error = missing(target, answer, suggestions, about.node);
  return { ...about, matches, suggestions, exitCode: EXIT.failed, error };
}
