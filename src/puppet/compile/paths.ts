import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { subdirLinks } from '../../state/paths.js';
import type { LayoutOptions, PublishedRelease } from '../layout.js';
import { environmentDir } from '../layout.js';

/**
 * Makes a function that rewrites, in JSON text, each path into a release as the repository has it. People know those
 * paths, and they are the same for two commits.
 */
export function asInRepository(code: PublishedRelease, layout: LayoutOptions): (json: string) => string {
  const subdir = relative(code.dir, environmentDir(code, layout));
  const { top, nested } = subdirLinks(code.environmentsDir, code.environment);
  const places = [
    [nested, subdir],
    [top, ''],
    [join(code.environmentsDir, code.environment), subdir],
    [code.environmentsDir, '$environmentpath'],
    [realpathSync(code.dir), ''],
    [code.dir, ''],
  ].map((pair) => pair.map((path) => JSON.stringify(path).slice(1, -1)) as [string, string]);
  return (json) =>
    places.reduce(
      (text, [from, to]) => text.replaceAll(`${from}/`, () => to && `${to}/`).replaceAll(from, () => to || '.'),
      json,
    );
}
