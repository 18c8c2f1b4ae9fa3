/** A shorter one would be found in every other word. */
const SHORTEST = 4;

/** As Puppet says it, and ../puppet/compile/ruby/redactor.rb. */
export const MASK = '[redacted]';

/** Hides secrets wherever they stand in a value. */
export type Mask = <T>(value: T) => T;

export function maskFor(secrets: readonly string[]): Mask {
  const longestFirst = [...new Set(secrets.map((secret) => secret.trim()))]
    .filter((secret) => secret.length >= SHORTEST)
    .sort((a, b) => b.length - a.length);
  const inText = (text: string): string => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
  const mask = (value: unknown): unknown => {
    if (typeof value === 'string') return inText(value);
    if (typeof value === 'number') return longestFirst.includes(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map(mask);
    if (value === null || typeof value !== 'object') return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [inText(key), mask(each)]));
  };
  return mask as Mask;
}
