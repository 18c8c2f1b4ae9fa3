import * as z from 'zod/mini';
import { parseJson } from '../../system/text/json.js';
import type { Branch } from '../branch.js';
import { PATHS } from '../list.js';
import { type Entry, entry } from './entry.js';

interface ReadOptions {
  /** The paths to read, if not all. */
  among?: Iterable<string>;
  /** Without it, a damaged entry throws. */
  onDamage?(certname: string): void;
}

/** The entries of the accepted machines. */
export async function readEntries(branch: Branch, { among, onDamage }: ReadOptions = {}): Promise<Map<string, Entry>> {
  const schema = z.compile(entry);
  const parse = (text: string, certname: string): Entry | null | undefined => {
    if (!branch.paths.has(PATHS.node(certname))) return null;
    const parsed = parseJson(text, schema);
    if (parsed || !onDamage) return parsed;
    onDamage(certname);
    return null;
  };
  const found = await branch.readAll(/^exports\/(.*)\.json$/, parse, among);
  return new Map([...found].flatMap(([certname, each]) => (each ? [[certname, each]] : [])));
}
