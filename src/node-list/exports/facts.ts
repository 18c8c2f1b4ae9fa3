// Facts by their dotted names, as the policy gives them.

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The part of a value that a path leads to. A fact can have any name, such as "constructor". */
export function dig(value: unknown, path: readonly string[]): unknown {
  return path.reduce((whole, key) => (isMapping(whole) && Object.hasOwn(whole, key) ? whole[key] : undefined), value);
}

/** Which keys of a mapping are known: `true` for one that is there whole. */
export interface Shape {
  [key: string]: Shape | true;
}

export function shapeOf(names: readonly string[]): Shape {
  const paths = names.map((name) => name.split('.'));
  const below = (key: string): string[] => paths.flatMap(([first, ...rest]) => (first === key ? rest.join('.') : []));
  return Object.fromEntries(paths.map(([key = '']) => [key, below(key).includes('') || shapeOf(below(key))]));
}

/** What a shape knows at a path: all, a part, or nothing. */
export function shapeAt(shape: Shape | true, path: readonly string[]): Shape | true | undefined {
  const [key, ...rest] = path;
  if (shape === true || key === undefined) return shape;
  const inner = dig(shape, [key]) as Shape | true | undefined;
  return inner && shapeAt(inner, rest);
}

/** Only those parts of the facts that a shape has. */
export function pick(facts: Record<string, unknown>, shape: Shape): Record<string, unknown> {
  const parts = Object.entries(shape).map(([key, inner]): [string, unknown] => {
    const value = dig(facts, [key]);
    return [key, inner === true ? value : isMapping(value) ? pick(value, inner) : undefined];
  });
  return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
}
