// bytecode.mjs write|check DIST: the carried Node runs this, since V8 takes no bytecode from another Node.
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const [action, dist] = process.argv.slice(2);
const { writeCache, acceptsCache } = createRequire(import.meta.url)(join(dist, 'cached-bundle.cjs'));

for (const [name] of readdirSync(dist)
  .map((each) => each.match(/.*(?=\.cache$)/))
  .filter(Boolean)) {
  if (action === 'write') writeCache(join(dist, name));
  else if (!acceptsCache(join(dist, name))) {
    console.error(`Node ${process.version} does not accept its own bytecode of ${name}.`);
    process.exitCode = 1;
  }
}
