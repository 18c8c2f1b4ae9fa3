import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { everythingIn, statIfExists } from '../../../system/files/files.js';
import type { Pair, Tree } from './trees.js';

/** What a compile may parse. */
const PARSED =
  /(^|\/)((manifests|functions|types)\/.*\.pp|templates\/.*\.(epp|erb)|lib\/.*\.rb|(hiera)?data\/.*\.e?ya?ml|hiera\.yaml)$/;
/** A module only serves these, or tests with them. */
const NEVER_PARSED = /(^|\/)(files|spec|examples)\//;

/** The code and data that HEAD adds or edits, by their full paths. */
export function changedCode({ base, head }: Pair<Tree>): string[] {
  const changed: string[] = [];
  for (const [path, stats, file] of everythingIn(head.dir)) {
    if (!stats.isFile() || !PARSED.test(path) || NEVER_PARSED.test(path)) continue;
    const old = join(base.dir, path);
    if (!statIfExists(old)?.isFile() || !readFileSync(old).equals(readFileSync(file))) changed.push(file.toString());
  }
  return changed;
}
