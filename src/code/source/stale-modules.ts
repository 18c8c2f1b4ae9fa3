import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { which } from '../../system/process/environment.js';
import { tryReadJson } from '../../system/text/json.js';
import { commitInCopy } from '../git/working-copy.js';
import { parsePuppetfile, readPuppetfile } from '../release/puppetfile.js';
import { type FolderListing, foldersOf } from './folder-files.js';

const metadata = z.object({ version: z.string() });

/** Where the module does not say what it is, the answer is no. */
async function isOtherThan(version: string, dir: string, io: Io): Promise<boolean> {
  if (existsSync(join(dir, '.git')) && which('git')) {
    const names = ['HEAD', `refs/remotes/origin/${version}`, version];
    const [head, ofBranch, named] = await Promise.all(names.map((name) => commitInCopy({ top: dir, dir }, name, io)));
    return head !== undefined && head !== (ofBranch ?? named);
  }
  const held = tryReadJson(join(dir, 'metadata.json'), metadata)?.version;
  return held !== undefined && /^\d+\.\d+\.\d+/.test(version) && held !== version;
}

/** The modules that git ignores, and that are not what the Puppetfile asks for. A push would apply others. */
export async function staleModules(
  { root, files, ignoredModules }: Pick<FolderListing, 'root' | 'files' | 'ignoredModules'>,
  io: Io,
): Promise<string[]> {
  const installed = foldersOf(ignoredModules);
  const stale: string[] = [];
  for (const environment of files.filter((file) => /(^|\/)Puppetfile$/.test(file)).map((file) => dirname(file))) {
    const { versions } = parsePuppetfile(orUndefined(() => readPuppetfile(join(root, environment))) ?? '');
    for (const [folder, version] of versions) {
      const module = join(environment, folder);
      if (installed.has(module) && (await isOtherThan(version, join(root, module), io))) stale.push(module);
    }
  }
  return stale;
}
