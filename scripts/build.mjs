// Bundles src/ into dist/, here or in the folder given.
// Each command is its own entry point, so that it loads only what it uses.
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { embedForEsbuild } from './embed.mjs';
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
  loader: { '.rb': 'text' },
  plugins: [embedForEsbuild],
  // ssh2 works without its native add-ons, and oclif needs TypeScript only to run uncompiled commands.
  external: ['*.node', 'cpu-features', 'typescript'],
};
const { metafile } = await build({
  ...shared,
  entryPoints: ['src/main.ts', 'src/commands/**/*.ts'],
  outdir,
  outbase: 'src',
  chunkNames: 'chunks/[hash]',
  splitting: true,
  format: 'esm',
  // The CommonJS dependencies expect these names.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url),__dirname=import.meta.dirname??'';",
  },
  metafile: true,
});
// One CommonJS file with its bytecode loads far quicker than a score of modules.
const QUICK = ['quick-run', 'quick-status'];
await build({
  ...shared,
  entryPoints: [...QUICK, 'cached-bundle'].map((name) => `src/${name}.ts`),
  outdir,
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  supported: { 'dynamic-import': false },
  // oclif would load semver at each start, to warn of an old Node as every other command does.
  define: { 'process.env.OCLIF_DISABLE_ENGINE_WARNING': '"1"' },
});
const { writeCache } = createRequire(import.meta.url)(resolve(outdir, 'cached-bundle.cjs'));
for (const name of QUICK) writeCache(resolve(outdir, `${name}.cjs`));
writeFileSync(join(outdir, 'LICENSES.txt'), licencesOf(Object.keys(metafile.inputs)));
