import { parse } from 'yaml';
import * as z from 'zod/mini';
import { textOf } from '../system/files/files.js';

/** What Puppet loads of hiera-eyaml. */
export const EYAML_LIBRARY = 'hiera/backend/eyaml/parser/parser';

const keyOptions = z.record(z.string(), z.unknown());
const level = z.object({
  lookup_key: z.nullish(z.string()),
  data_hash: z.nullish(z.string()),
  data_dig: z.nullish(z.string()),
  hiera3_backend: z.nullish(z.string()),
  options: z.nullish(keyOptions),
});
const version5 = z.object({ defaults: z.nullish(level), hierarchy: z.array(level) });
const version3 = z.object({ ':backends': z.union([z.string(), z.array(z.string())]), ':eyaml': z.nullish(keyOptions) });

export type KeyOptions = z.infer<typeof keyOptions>;

/** The options of each level of a hiera.yaml that eyaml reads. */
export function eyamlLevelsIn(file: string): KeyOptions[] {
  const config: unknown = parse(textOf(file), { merge: true, uniqueKeys: false, logLevel: 'error' });
  const old = version3.safeParse(config).data;
  if (old) {
    const entries = Object.entries(old[':eyaml'] ?? {}).map(([name, value]) => [name.replace(/^:/, ''), value]);
    return [old[':backends']].flat().includes('eyaml') ? [Object.fromEntries(entries)] : [];
  }
  const { defaults, hierarchy = [] } = version5.safeParse(config).data ?? {};
  const backendOf = (each?: z.infer<typeof level> | null): string | null | undefined =>
    each?.lookup_key ?? each?.hiera3_backend ?? each?.data_hash ?? each?.data_dig;
  return hierarchy
    .filter((each) => /^eyaml(_lookup_key)?$/.test(backendOf(each) ?? backendOf(defaults) ?? ''))
    .map((each) => each.options ?? defaults?.options ?? {});
}
