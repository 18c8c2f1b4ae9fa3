// Preloaded into papply: while $HOME/out/full exists, no file can be made in the state directory. It needs no root.
// With a text in that file, the disk fills only once the machine's motd says the same.
const fs = require('node:fs');

const { HOME } = process.env;
const { openSync, statfsSync } = fs;
const read = (name) => (fs.existsSync(`${HOME}/out/${name}`) ? fs.readFileSync(`${HOME}/out/${name}`, 'utf8') : null);

fs.openSync = (path, flags, ...rest) => {
  const writes = /^[wa]/.test(flags) && String(path).startsWith(`${HOME}/.local/state/`);
  if (writes && read('full') !== null && ['', read('motd')].includes(read('full'))) {
    throw Object.assign(new Error(`ENOSPC: no space left on device, open '${path}'`), { code: 'ENOSPC' });
  }
  return openSync(path, flags, ...rest);
};
fs.statfsSync = (path) => ({ ...statfsSync(path), ...(read('full') === '' && { bavail: 0 }) });
require('node:module').syncBuiltinESMExports();
