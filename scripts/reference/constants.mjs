// The values of constants in src/, exported or not, so that the reference cannot differ from the code.
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { importSource } from '../import-source.mjs';

const isRuby = (file) => file.endsWith('.rb');

function locate(address) {
  const [name, file] = address.split(' in ');
  const path = resolve('src', file);
  const definition = new RegExp(isRuby(file) ? `\\b${name} = ([\\d_]+)$` : `^(export )?const ${name}\\b`, 'm');
  const found = existsSync(path) && definition.exec(readFileSync(path, 'utf8'));
  if (!found) throw new Error(`src/${file} has no constant ${name}. Give scripts/reference/ its new name or place.`);
  return { address, name, path, value: isRuby(file) ? Number(found[1].replaceAll('_', '')) : undefined };
}

/** Takes addresses such as `MAX_HOSTS in operator/fleet/hosts/ranges.ts`, and gives a map from each to its value. */
export async function readConstants(addresses) {
  const all = [...new Set(addresses)].map(locate);
  const typed = all.filter(({ path }) => !isRuby(path)).map((each, index) => ({ ...each, alias: `constant${index}` }));
  const exporting = {
    name: 'export-constants',
    setup: ({ onLoad }) =>
      onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const added = typed.filter((each) => each.path === path).map(({ name, alias }) => `${name} as ${alias}`);
        if (added.length === 0) return undefined;
        return { contents: `${readFileSync(path, 'utf8')}\nexport { ${added} };`, loader: 'ts' };
      }),
  };
  const entry = typed.map(({ alias, path }) => `export { ${alias} } from ${JSON.stringify(path)};`).join('\n');
  const loaded = await importSource(entry, [exporting]);
  return new Map([
    ...all.map(({ address, value }) => [address, value]),
    ...typed.map(({ address, alias }) => [address, loaded[alias]]),
  ]);
}
