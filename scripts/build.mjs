// Bundles src/ into dist/. Each command is its own entry point, so that it loads only what it uses.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: ['src/main.ts', 'src/commands/**/*.ts'],
  outdir: 'dist',
  outbase: 'src',
  chunkNames: 'chunks/[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  loader: { '.rb': 'text' },
  // ssh2 works without its native add-ons, and oclif needs TypeScript only to run uncompiled commands.
  external: ['*.node', 'cpu-features', 'typescript'],
  // The CommonJS dependencies expect these names.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url),__dirname=import.meta.dirname??'';",
  },
  logLevel: 'warning',
});
