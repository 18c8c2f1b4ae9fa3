// A secret in a file that Hiera never reads would be missed only on the machines.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { minimatch } from 'minimatch';
import * as z from 'zod/mini';
import { messageOf } from '../../system/failure.js';
import { checkoutOf, nameOf, readData } from './data-file.js';

const [text, texts] = [z.optional(z.string()), z.optional(z.array(z.string()))];
const level = z.object({ datadir: text, path: text, glob: text, paths: texts, globs: texts, mapped_paths: texts });
const config = z.object({ defaults: z.optional(level), hierarchy: z.optional(z.array(level)) });

interface Hiera {
  hiera: string;
  dir: string;
  usual: string;
  found?: z.infer<typeof config>;
  /** Why it is not `found`. */
  fault?: string;
}

function readHiera(file: string): Pick<Hiera, 'found' | 'fault'> {
  try {
    const found = config.safeParse(readData(file).data).data;
    return found ? { found } : { fault: `${nameOf(file)} does not have the form of version 5.` };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

/** The nearest hiera.yaml at or above a folder of a checkout. With none, it is the one that the top lacks. */
function hieraFor(start: string): Hiera {
  const top = checkoutOf(start) ?? start;
  let dir = start;
  while (dir.length > top.length && !existsSync(join(dir, 'hiera.yaml'))) dir = dirname(dir);
  const hiera = join(dir, 'hiera.yaml');
  const { found, fault } = readHiera(hiera);
  return { hiera, dir, found, fault, usual: found?.defaults?.datadir ?? 'data' };
}

/** Where a new secret goes. */
export function defaultFile(): string {
  const { dir, usual } = hieraFor(process.cwd());
  return join(dir, usual.includes('%{') ? 'data' : usual, 'secrets.yaml');
}

/** What to tell the user, if no level of the nearest hiera.yaml can lead to the file. */
export function unreadWarning(file: string): string | undefined {
  const { hiera, dir, usual, found, fault } = hieraFor(dirname(file));
  if (checkoutOf(file) && !existsSync(hiera))
    return `No hiera.yaml is above ${nameOf(file)}, so nothing may read it. Run this where hiera.yaml is, or give --file.`;
  if (!found) return existsSync(hiera) ? `papply cannot tell whether Hiera reads ${nameOf(file)}. ${fault}` : undefined;
  const patterns = (found.hierarchy ?? [{ path: 'common.yaml' }]).flatMap((each) =>
    [each.path, each.glob, each.paths, each.globs, each.mapped_paths?.[2]]
      .flat()
      .flatMap((path) => (path ? join(each.datadir ?? usual, path).replace(/%\{.*?\}/g, '*') : [])),
  );
  if (patterns.some((pattern) => minimatch(relative(dir, file), pattern, { dot: true }))) return undefined;
  const path = JSON.stringify(relative(join(dir, usual), file));
  return `No level of ${nameOf(hiera)} leads to ${nameOf(file)}. Add one to its hierarchy:\n  - name: Secrets\n    data_hash: yaml_data\n    path: ${path}`;
}
