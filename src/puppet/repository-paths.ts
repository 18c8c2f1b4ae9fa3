import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { subdirLinks } from '../state/paths.js';
import { environmentDir, type LayoutOptions, type PublishedRelease } from './layout.js';

/** `manifests/site.pp:4`, or as much of that as is known. */
export function formatLocation({ file, line }: { file: string | null; line: number | null }): string {
  return [file, line].filter(Boolean).join(':');
}

export type Rewrite = (text: string) => string;

/**
 * Makes a function that rewrites each path into a release as the repository has it. People know those paths, and they
 * are the same for two commits. `spell` says how the text writes a path, as JSON does with its escapes.
 */
export function asInRepository(code: PublishedRelease, layout: LayoutOptions, spell: Rewrite = String): Rewrite {
  const subdir = relative(code.dir, environmentDir(code, layout));
  const { top, nested } = subdirLinks(code.environmentsDir, code.environment);
  const prefixes = [
    [nested, subdir],
    [top, ''],
    [join(code.environmentsDir, code.environment), subdir],
    [code.environmentsDir, '$environmentpath'],
    [realpathSync(code.dir), ''],
    [code.dir, ''],
  ].map((pair) => pair.map((path) => spell(path)) as [string, string]);
  const move = (text: string, [from, to]: [string, string]): string =>
    text
      .replaceAll(`${from}/`, () => to && `${to}/`)
      // "production" is not the start of "production_old".
      .replaceAll(from, (_, at: number, all: string) => (/\w/.test(all.charAt(at + from.length)) ? from : to || '.'));
  return (text) => prefixes.reduce(move, text);
}

/** Rewrites only where a message points into the code. Any other path in it may be meant as the machine has it. */
export function inLocations(rewrite: Rewrite): Rewrite {
  return (text) => text.replace(/(?<=\((?:file|location): )\/[^,)\n]+/g, (path) => rewrite(path));
}
