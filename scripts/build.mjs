// Bundles src/ into dist/, here or in the folder given.
// Each command is its own entry point, so that it loads only what it uses.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { licencesOf } from './licences.mjs';

const outdir = join(process.argv[2] ?? '.', 'dist');
rmSync(outdir, { recursive: true, force: true });
const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: 'warning',
};
const { metafile } = await build({
  ...shared,
  entryPoints: ['src/main.ts', 'src/commands/**/*.ts'],
  outdir,
  outbase: 'src',
  chunkNames: 'chunks/[hash]',
  splitting: true,
  format: 'esm',
  loader: { '.rb': 'text' },
  // ssh2 works without its native add-ons, and oclif needs TypeScript only to run uncompiled commands.
  external: ['*.node', 'cpu-features', 'typescript'],
  // The CommonJS dependencies expect these names.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url),__dirname=import.meta.dirname??'';",
  },
  metafile: true,
});
// One CommonJS file loads quicker than a score of modules.
await build({
  ...shared,
  entryPoints: ['src/quick-status.ts'],
  outfile: join(outdir, 'quick-status.cjs'),
  format: 'cjs',
});
writeFileSync(join(outdir, 'LICENSES.txt'), licencesOf(Object.keys(metafile.inputs)));
