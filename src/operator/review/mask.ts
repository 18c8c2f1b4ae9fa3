// Hides secrets by the rule that ../../puppet/ruby/secrets.rb explains. That also works out their traces.
import type { Secret } from '../../puppet/compile/compiler.js';

export const MASK = '[redacted]';

const ESCAPE = /%[\da-fA-F]{2}|&#?\w{2,8};|\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[0-7]{3}|[nrt])/g;
const SHORTEST = 4;

/** Hides secrets wherever they stand in a value. */
export type Mask = <T>(value: T) => T;

function skeletonOf(text: string): string {
  const letters = [text, text.replace(ESCAPE, '')].map((each) => each.replace(/[^A-Za-z0-9]/g, ''));
  return [...letters, text.replace(/['"\\]/g, '').replace(/(\p{ASCII})\1+/gu, '$1')].join('\0');
}

function replaceIn(text: string, { text: secret }: Secret, mark: string): string {
  const isInWord = (at: number): boolean => /[A-Za-z0-9]/.test(text.charAt(at - 1) + text.charAt(at + secret.length));
  return text.replaceAll(secret, (_, at: number) => (secret.length < SHORTEST && isInWord(at) ? secret : mark));
}

function hasTrace({ traces }: Secret, skeleton: string): boolean {
  return traces.some((trace) => skeleton.includes(trace));
}

export function maskFor(secrets: readonly Secret[]): Mask {
  const longestFirst = secrets.toSorted((a, b) => b.text.length - a.text.length);
  const inText = (text: string): string => {
    const skeleton = skeletonOf(text);
    const found = longestFirst.filter((secret) => text.includes(secret.text) || hasTrace(secret, skeleton));
    if (found.length === 0) return text;
    if (found.some((secret) => hasTrace(secret, skeletonOf(replaceIn(text, secret, ' '))))) return MASK;
    return found.reduce((rest, secret) => replaceIn(rest, secret, '\0'), text).replaceAll('\0', MASK);
  };
  const mask = (value: unknown): unknown => {
    if (typeof value === 'string') return inText(value);
    if (typeof value === 'number') return inText(String(value)) === String(value) ? value : MASK;
    if (Array.isArray(value)) return value.map(mask);
    if (value === null || typeof value !== 'object') return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [inText(key), mask(each)]));
  };
  return secrets.length > 0 ? (mask as Mask) : (value) => value;
}

/** Whether a masked text has more secrets than before, placeholders among them. Then what it loses may be a password. */
export function gainsSecret(before: string, after: string): boolean {
  const count = (text: string): number =>
    text.split(/\[redacted\]|(?:eyaml-secret|papply-secret|unknown-value)-[\da-f]{24}/).length;
  return count(after) > count(before);
}
