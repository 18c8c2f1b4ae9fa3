// Preloaded into papply: counts its changes to files, and kills it just before number $DIE_AT. A kill by the clock would
// hardly ever land between two that follow each other. With no number, it leaves the count in /srv/out/writes.
// $DIE_ON is a pattern, for only the paths that match it to count.
const fs = require('node:fs');

const dieAt = Number(process.env.DIE_AT);
const paths = new RegExp(process.env.DIE_ON ?? '');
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
  'unlinkSync',
  'writeFileSync',
]) {
  const write = fs[name];
  fs[name] = (...args) => {
    const removesNothing = name === 'rmSync' && !fs.existsSync(args[0]);
    // A removal unlinks every file of a repository. Only those at the top of a scratch folder are of interest.
    const isOneOfMany = name === 'unlinkSync' && !/\/papply-scratch-\w+\/[^/]+$/.test(args[0]);
    if (!removesNothing && !isOneOfMany && paths.test(args[0]) && ++count === dieAt)
      process.kill(process.pid, 'SIGKILL');
    return write(...args);
  };
}
require('node:module').syncBuiltinESMExports();
if (!dieAt) process.on('exit', () => writeFileSync('/srv/out/writes', String(count)));
