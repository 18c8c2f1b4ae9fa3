// Lays out the files that the packages hold.
import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { libraryNames } from './libraries.mjs';
import { runNode } from './runtime.mjs';
import { run } from './tools.mjs';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** Whoever tried an example in the checkout may have left secrets in these. */
const LEFT_BY_TERRAFORM = /^\.terraform|\.tf(state|vars)/;

function install(from, to, mode = 0o644) {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to);
  chmodSync(to, mode);
}

/** Builds papply afresh in `app`, so that the checkout's own dist/, which may be stale or in use, plays no part. */
export async function stageApp(app) {
  const { devDependencies, scripts, ...about } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  install(join(CHECKOUT, 'bin/run.js'), join(app, 'bin/run.js'), 0o755);
  for (const name of readdirSync(CHECKOUT).filter((each) => /^(LICENSE|README|CHANGELOG)/.test(each)))
    install(join(CHECKOUT, name), join(app, name));
  // The README leads to the manual, and that to the examples.
  const filter = (path) => !LEFT_BY_TERRAFORM.test(basename(path));
  for (const name of ['docs', 'examples']) cpSync(join(CHECKOUT, name), join(app, name), { recursive: true, filter });
  writeFileSync(join(app, 'package.json'), `${JSON.stringify(about, null, 2)}\n`);
  const script = (name, args, cwd) => run(process.execPath, [join(CHECKOUT, 'scripts', name), ...args], { cwd });
  await script('build.mjs', [app], CHECKOUT);
  // oclif distrusts a manifest of another version, and a site that rebuilds may have raised only package.json's.
  const manifest = JSON.parse(readFileSync(join(CHECKOUT, 'oclif.manifest.json'), 'utf8'));
  writeFileSync(join(app, 'oclif.manifest.json'), JSON.stringify({ ...manifest, version: about.version }));
  await script('share.mjs', [], app);
  return { app, about };
}

/** A copy of the app in `dir` for that Node: with the bytecode that it accepts, and its needs in the manual. */
export async function stageFor(runtime, { app, about }, dir) {
  cpSync(app, dir, { recursive: true });
  const dist = join(dir, 'dist');
  if (runtime.cannotStart) {
    for (const name of readdirSync(dist).filter((each) => each.endsWith('.cache'))) rmSync(join(dist, name));
  } else {
    // Two processes, since the one that compiled a bundle would pass any bytecode of it.
    for (const action of ['write', 'check'])
      await runNode(runtime, [join(CHECKOUT, 'scripts/package/bytecode.mjs'), action, dist]);
  }
  const needs = libraryNames(runtime.libraries).join(', ');
  appendFileSync(
    join(dir, 'docs/installing.md'),
    `\n## This package\n\nIt carries Node ${runtime.major} for ${runtime.arch.node}, which needs at least: ${needs}.\n`,
  );
  return { app: dir, about, runtime };
}

/** papply with its own Node, which is kept out of bin/ so that bin/ can go on PATH. */
export function stageSelfContained({ app, runtime }, home) {
  cpSync(app, home, { recursive: true });
  chmodSync(join(home, 'bin/run.js'), 0o644);
  install(join(CHECKOUT, 'scripts/package/launcher.sh'), join(home, 'bin/papply'), 0o755);
  install(runtime.file, join(home, 'libexec/node'), 0o755);
  install(runtime.licence, join(home, 'libexec/LICENSE.node'));
}

/**
 * The same under /usr, where `zshDir` is the distribution's folder for completions.
 * Nothing is in /etc or /var, so no upgrade or removal touches the config or the state.
 */
export function stageSystem(release, root, zshDir) {
  stageSelfContained(release, join(root, 'usr/lib/papply'));
  mkdirSync(join(root, 'usr/bin'));
  symlinkSync('../lib/papply/bin/papply', join(root, 'usr/bin/papply'));
  const share = join(root, 'usr/share');
  renameSync(join(root, 'usr/lib/papply/share'), share);
  renameSync(join(share, 'zsh/site-functions'), join(share, 'zsh', zshDir));
  const page = join(share, 'man/man1/papply.1');
  writeFileSync(`${page}.gz`, gzipSync(readFileSync(page), { level: 9 }));
  rmSync(page);
  const licences = [join(release.app, 'LICENSE'), join(release.app, 'dist/LICENSES.txt'), release.runtime.licence];
  mkdirSync(join(share, 'doc/papply'), { recursive: true });
  for (const name of ['README.md', 'CHANGELOG.md', 'docs', 'examples'])
    renameSync(join(root, 'usr/lib/papply', name), join(share, 'doc/papply', name));
  writeFileSync(join(share, 'doc/papply/copyright'), licences.map((file) => readFileSync(file)).join('\n\n'));
}
