import { distance } from 'fastest-levenshtein';

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROL_SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*\x07/g;

/** Drops what could control a terminal. Tabs and newlines stay. */
export function printable(text: string): string {
  return text.replace(CONTROL_SEQUENCE, '').replace(/[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

const SECRET_NAME = /token|key|secret|pass|sig|auth|credential/i;

/** A value can be a URL with a query of its own, so what stands before any "=" is a name. */
function redactParameter(parameter: string): string {
  const secret = parameter.search(SECRET_NAME);
  const equals = secret < 0 ? -1 : parameter.indexOf('=', secret);
  return equals < 0 ? parameter : `${parameter.slice(0, equals)}=***`;
}

const PASSWORDS = [
  /\b([a-z+]{3,10}:\/\/[^\s/:@]*):[^\s/]*@/gi,
  // One with a "/" in it is told from a path by what is no port, or else by a user's name before and a server's after.
  /\b([a-z+]{3,10}:\/\/[^\s/:@[]*):(?!\d*[/?#"',]|\*\*\*@)\S{1,300}@/gi,
  /\b(https?:\/\/[^\s/:@[.]+):\d*[/?#][^\s@"]{0,300}(?<!\/)@(?=[a-z][\w.-]{0,253}[:/])/gi,
];

/** Hides the secrets that a URL can hold: a password, a token in place of a user name, and a query. */
export function redact(text: string): string {
  return PASSWORDS.reduce((rest, password) => rest.replace(password, '$1:***@'), text)
    .replace(/\b(https?:\/\/)[^\s/:@]+@/gi, '$1***@')
    .replace(/\b(https?:\/\/[^\s?#"']+)(\?[^\s#"']+)?/gi, (_, url: string, query = '') => {
      return url + query.split('&').map(redactParameter).join('&');
    });
}

/** The names that `typo` could have meant, likeliest first. */
export function nearest(typo: string, names: Iterable<string>): string[] {
  const wanted = typo.toLowerCase();
  const within = Math.max(2, Math.floor(wanted.length / 3));
  const scored = [...names]
    // The distance takes long for a long typo, and is at least the difference in length.
    .filter((name) => name.length >= wanted.length - within)
    .map((name) => ({ name, edits: distance(wanted, name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= within || (wanted.length > 2 && name.toLowerCase().includes(wanted)))
    .sort((a, b) => a.edits - b.edits);
  return scored
    .filter(({ edits }) => edits === scored[0]?.edits)
    .slice(0, 3)
    .map(({ name }) => name);
}

/** `Did you mean "canary"?`, or undefined when nothing is close. */
export function didYouMean(typo: string, names: Iterable<string>): string | undefined {
  const near = nearest(typo, names);
  return near.length > 0 ? `Did you mean ${near.map((name) => `"${name}"`).join(' or ')}?` : undefined;
}

/** `a, b, c and 7 more`. */
export function someOf(names: readonly string[], limit = 12): string {
  const rest = names.length - limit;
  return names.slice(0, limit).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** `text`, cut to at most `limit` characters. */
export function clip(text: string, limit: number): string {
  // The cut can fall between the halves of a character such as an emoji.
  return text.length > limit ? `${text.slice(0, limit - 1).replace(/\p{Cs}$/u, '')}…` : text;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Text from outside, as one printable line of at most `limit` characters. */
export function oneLine(text: string, limit = 300): string {
  const line = printable(text).replace(/\s+/g, (gap) => (/^ +$/.test(gap) ? gap : ' '));
  return clip(line, limit);
}

/** The end of what a program said, where the cause usually is. */
export function lastLines(text: string, count = 6): string {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  return clip(lines.slice(-count).join('\n'), 2000);
}

/** The name of a folder's snapshot, which stands where a commit would, stays whole. */
export function shortCommit(commit: string): string {
  return /^snapshot-\w{12}$/.test(commit) ? commit : commit.slice(0, 7);
}

/** A ref as it was typed, unless that is a whole commit id. */
export function shortRef(ref: string): string {
  return /^[0-9a-f]{40,}$/.test(ref) ? shortCommit(ref) : ref;
}

/** `0b6e4a1 "Raise the worker limit"`. */
export function commitWithSubject(commit: string, subject: string | null): string {
  return `${shortCommit(commit)}${subject ? ` "${clip(subject, 44)}"` : ''}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `sshKey` as `ssh-key`. */
export function dashed(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** The first line, for where the rest may not be shown. A colon would lead to nothing there. */
export function headline(text: string): string {
  return (text.split('\n', 1)[0] ?? '').replace(/:$/, '.');
}
