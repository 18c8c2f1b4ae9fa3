// Preloaded into papply: counts its changes to files, and kills it just before number $DIE_AT. A kill by the clock would
// hardly ever land between two that follow each other. A command that lives leaves the count in /srv/out/writes.
const fs = require('node:fs');

const dieAt = Number(process.env.DIE_AT);
const { writeFileSync } = fs;
let count = 0;
// The stand-in for Puppet is a Node program too.
delete process.env.NODE_OPTIONS;

for (const name of [
  'appendFileSync',
  'copyFileSync',
  'linkSync',
  'renameSync',
  'rmSync',
  'symlinkSync',
  'writeFileSync',
]) {
  const write = fs[name];
  fs[name] = (...args) => {
    const removesNothing = name === 'rmSync' && !fs.existsSync(args[0]);
    if (!removesNothing && ++count === dieAt) process.kill(process.pid, 'SIGKILL');
    return write(...args);
  };
}
require('node:module').syncBuiltinESMExports();
process.on('exit', () => writeFileSync('/srv/out/writes', String(count)));
