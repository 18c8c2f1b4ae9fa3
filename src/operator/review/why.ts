import { type ResourceMatch, type WhyAnswer, whyAnswer } from '../../puppet/compile/why.js';
import { formatLocation } from '../../puppet/repository-paths.js';
import type { Io } from '../../system/events.js';
import { type ErrorInfo, EXIT, usage } from '../../system/failure.js';
import { nearest } from '../../system/text/text.js';
import { type AnswerScope, ask } from './question/ask.js';
import type { QuestionOptions } from './question/context.js';

/** What someone asks about. With no type, the title is a path, or that of a resource of any type. */
export interface ResourceQuery {
  type?: string;
  title: string;
}

const TYPE = '(?:::)?([a-z]\\w*(?:::[a-z]\\w*)*)';
const REFERENCE = new RegExp(`^${TYPE}\\s*\\[(.*)\\]$`, 'is');
/** As Puppet logs a change: /Stage[main]/Motd/File[/etc/motd]/content */
const LOG_PATH = new RegExp(`^/Stage\\[\\w+\\].*/${TYPE}\\[(.*)\\](?:/\\w+)?:?$`, 'is');

const unquoted = (text: string): string => text.trim().replace(/^(["'])(.*)\1$/s, '$2');

export function parseResourceQuery(typed: string): ResourceQuery {
  const text = unquoted(typed);
  const [, type, title = text] = LOG_PATH.exec(text) ?? REFERENCE.exec(text) ?? [];
  if (unquoted(title) === '' || (!type && new RegExp(`^${TYPE}\\[`, 'i').test(text)))
    throw usage(`"${typed}" names no resource.`, "Write it as 'File[/etc/motd]', in quotes, or give just the path.");
  return { type: type?.toLowerCase().replace(/(?<=^|::)\w/g, (first) => first.toUpperCase()), title: unquoted(title) };
}

/** The resources that a target could have meant: by title alone, then within its type, then among all. */
export function nearMisses({ type, title }: ResourceQuery, names: WhyAnswer['names']): string[] {
  const called = ({ title, paths }: (typeof names)[number]): string[] => [title, ...paths];
  const nearIn = (among: typeof names): typeof names => {
    const near = nearest(title, new Set(among.flatMap(called)));
    return among.filter((each) => called(each).some((name) => near.includes(name)));
  };
  const candidates = [
    names.filter((each) => each.title.toLowerCase() === title.toLowerCase()),
    nearIn(names.filter((each) => each.type === type)),
    nearIn(names),
  ];
  return (candidates.find(({ length }) => length > 0) ?? []).slice(0, 5).map((each) => `${each.type}[${each.title}]`);
}

/** What `why --json` prints. */
interface WhyResult extends AnswerScope {
  matches: ResourceMatch[];
  /** If nothing matches, what may have been meant. */
  suggestions: string[];
  exitCode: number;
  error: ErrorInfo | null;
}

function absent({ type, title }: ResourceQuery): string {
  if (type) return `no ${type}[${title}]`;
  return title.startsWith('/') ? `nothing that manages ${title}` : `nothing called "${title}"`;
}

function missing(target: ResourceQuery, { unrealized, gaps }: WhyAnswer, near: string[], node: string): ErrorInfo {
  const hints = unrealized
    ? [`${unrealized.resource} is declared as virtual at ${formatLocation(unrealized)}, and nothing realizes it.`]
    : [...(near.length > 0 ? [`Did you mean ${near.join(' or ')}?`] : []), ...gaps];
  return { stage: 'compile', message: `The catalog of ${node} has ${absent(target)}.`, hint: hints.join('\n') || null };
}

/** How a resource comes to be in the catalog. */
export async function why(typed: string, options: QuestionOptions, io: Io): Promise<WhyResult> {
  const target = parseResourceQuery(typed);
  const { about, answer } = await ask({ name: 'why', arguments: target, answer: whyAnswer }, options, io);
  const { matches } = answer;
  if (matches.length > 0) return { ...about, matches, suggestions: [], exitCode: EXIT.ok, error: null };
  const suggestions = nearMisses(target, answer.names);
  const error = missing(target, answer, suggestions, about.node);
  return { ...about, matches, suggestions, exitCode: EXIT.failed, error };
}
