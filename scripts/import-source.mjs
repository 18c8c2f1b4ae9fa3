// Lets a script use papply's TypeScript without a build.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { embedForEsbuild } from './embed.mjs';

/** Bundles and loads a module whose text is `contents`. Its paths start from the top of the checkout. */
export async function importSource(contents, plugins = []) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: fileURLToPath(new URL('..', import.meta.url)) },
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
    logLevel: 'silent',
    loader: { '.rb': 'text' },
    external: ['*.node', 'cpu-features', 'typescript'],
    plugins: [...plugins, embedForEsbuild],
    // The CommonJS dependencies expect these names.
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const __dirname=process.cwd(),require=__createRequire(__dirname+'/');",
    },
  });
  // Without a name, a stack trace would quote the whole address.
  const text = `${outputFiles[0].text}\n//# sourceURL=bundled-source.mjs`;
  return import(`data:text/javascript;base64,${Buffer.from(text).toString('base64')}`);
}
