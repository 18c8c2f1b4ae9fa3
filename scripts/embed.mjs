// `import text from 'embed:./FILE'` gives that script or style sheet as text, bundled for a browser.
// `import files from 'embed-folder:./FOLDER'` gives the text of each file in that folder, by its path there.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';

const PREFIX = /^embed(-folder)?:/;
const pathOf = (specifier, importer) => resolve(dirname(importer), specifier.replace(PREFIX, ''));

async function bundled(path) {
  const { outputFiles } = await build({
    entryPoints: [path],
    bundle: true,
    minify: true,
    target: ['chrome111', 'firefox115', 'safari16'],
    write: false,
  });
  return outputFiles[0].text.trim();
}

function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

async function moduleFor(path) {
  return `export default ${JSON.stringify(statSync(path).isDirectory() ? filesIn(path) : await bundled(path))};`;
}

export const embedForEsbuild = {
  name: 'embed',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: PREFIX }, ({ path, importer }) => ({ path: pathOf(path, importer), namespace: 'embed' }));
    onLoad({ filter: /./, namespace: 'embed' }, async ({ path }) => ({ contents: await moduleFor(path) }));
  },
};

/** The suffix keeps Vite from treating the text as CSS or TypeScript. */
export const embedForVite = {
  name: 'embed',
  resolveId: (specifier, importer) => (PREFIX.test(specifier) ? `\0${pathOf(specifier, importer)}.embed` : undefined),
  async load(id) {
    const path = /^\0(.*)\.embed$/.exec(id)?.[1];
    return path && moduleFor(path);
  },
};
