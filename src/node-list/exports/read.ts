import * as z from 'zod/mini';
import { parseJson } from '../../system/text/json.js';
import type { Branch } from '../branch.js';
import { PATHS } from '../list.js';
import { type Entry, entry } from './entry.js';

/** The entries of the accepted machines. It throws for a damaged one, unless `onDamage` is there to be told. */
export async function readEntries(branch: Branch, onDamage?: (certname: string) => void): Promise<Map<string, Entry>> {
  const schema = z.compile(entry);
  const found = await branch.readAll(/^exports\/(.*)\.json$/, (text, certname) => {
    if (!branch.paths.has(PATHS.node(certname))) return null;
    const parsed = parseJson(text, schema);
    if (parsed || !onDamage) return parsed;
    onDamage(certname);
    return null;
  });
  return new Map([...found].flatMap(([certname, each]) => (each ? [[certname, each]] : [])));
}
