import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const FIXTURES = 'test/fixtures/releases';

/** A release's fixtures, by name. */
export function frozen(version) {
  const dir = join(FIXTURES, version);
  return Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name))]));
}

/** Stores a release's fixtures in `dir`. `gather` gives them by name; if it fails, no part of them is left. */
export async function freeze(dir, gather) {
  if (existsSync(dir))
    throw new Error(`${dir} holds a release's fixtures, which are never rewritten. Raise the version in package.json.`);
  const files = await gather();
  mkdirSync(dir);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
}
