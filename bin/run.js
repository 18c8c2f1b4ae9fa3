#!/usr/bin/env node
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const require = createRequire(import.meta.url);
const entry = fileURLToPath(import.meta.url);
const handedOver = process.env.PAPPLY_INTERNAL_ARGV;
const [command, ...args] = handedOver ? JSON.parse(handedOver) : process.argv.slice(2);
const bundle = (name) => require('../dist/cached-bundle.cjs').requireCached(require.resolve(`../dist/${name}.cjs`));

// Machines ask these four all day, and the usual way to a command would double their time.
if (command === '--version') {
  console.log(
    `papply/${require('../package.json').version} ${process.platform}-${process.arch} node-${process.version}`,
  );
} else if (['run', 'fetch'].includes(command) && !args.some((word) => ['--help', '-h', '--help-all'].includes(word))) {
  await bundle('quick-run').quickRun(entry);
} else if (command !== 'status' || !(await bundle('quick-status').quickStatus(entry, args))) {
  const { main } = await import('../dist/main.js');
  await main(import.meta.url);
}
