#!/usr/bin/env node
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const [command, ...args] = process.argv.slice(2);

// Loading oclif would double the time of these two.
if (command === '--version' && args.length === 0) {
  console.log(
    `papply/${require('../package.json').version} ${process.platform}-${process.arch} node-${process.version}`,
  );
} else if (command !== 'status' || !(await require('../dist/quick-status.cjs').quickStatus(args))) {
  const { main } = await import('../dist/main.js');
  await main(import.meta.url);
}
