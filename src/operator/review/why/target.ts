import type { WhyAnswer } from '../../../puppet/compile/why.js';
import { usage } from '../../../system/failure.js';
import { nearest } from '../../../system/text/text.js';

/** What someone asks about. With no type, the title is a path, or that of a resource of any type. */
export interface Target {
  type?: string;
  title: string;
}

const TYPE = '(?:::)?([a-z]\\w*(?:::[a-z]\\w*)*)';
const REFERENCE = new RegExp(`^${TYPE}\\s*\\[(.*)\\]$`, 'is');
/** As Puppet logs a change: /Stage[main]/Motd/File[/etc/motd]/content */
const LOG_PATH = new RegExp(`^/Stage\\[\\w+\\].*/${TYPE}\\[(.*)\\](?:/\\w+)?:?$`, 'is');

const unquoted = (text: string): string => text.trim().replace(/^(["'])(.*)\1$/s, '$2');

export function parseTarget(typed: string): Target {
  const text = unquoted(typed);
  const [, type, title = text] = LOG_PATH.exec(text) ?? REFERENCE.exec(text) ?? [];
  if (unquoted(title) === '' || (!type && new RegExp(`^${TYPE}\\[`, 'i').test(text)))
    throw usage(`"${typed}" names no resource.`, "Write it as 'File[/etc/motd]', in quotes, or give just the path.");
  return { type: type?.toLowerCase().replace(/(?<=^|::)\w/g, (first) => first.toUpperCase()), title: unquoted(title) };
}

/** The resources that a target could have meant: by title alone, then within its type, then among all. */
export function nearMisses({ type, title }: Target, names: WhyAnswer['names']): string[] {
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
