// npm's "prepare": builds a checkout, so that `npm install -g git+URL` works.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const run = (program, ...args) => execFileSync(program, args, { stdio: 'inherit' });

/**
 * npm runs "npm install" in its temporary clone, and that inherits -g (npm/cli#8440). So the clone gets no
 * dependencies, and the empty folder that papply is about to be unpacked into becomes a link to the clone.
 */
function undoLinkToClone() {
  const { npm_config_global: global, npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: nested } = process.env;
  // npm prepares a clone twice. The first time, inside that "npm install", the link is still in use.
  if (global !== 'true' || !prefix || nested || !/\/_cacache\/tmp\/git-clone[^/]*$/.test(process.cwd())) return;
  const home = join(prefix, 'lib/node_modules/papply');
  if (!existsSync(home) || !lstatSync(home).isSymbolicLink() || realpathSync(home) !== process.cwd()) return;
  unlinkSync(home);
  mkdirSync(home);
}

if (!existsSync('node_modules/esbuild')) {
  run(
    'npm',
    'ci',
    '--global=false',
    '--location=project',
    '--prefix=.',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
  );
}
run(process.execPath, 'scripts/build.mjs');
run(process.execPath, 'scripts/share.mjs');
undoLinkToClone();
