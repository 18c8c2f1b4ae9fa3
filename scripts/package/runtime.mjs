// The Node that the self-contained packages carry.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

/** By the machine number in an ELF header. */
const ARCHITECTURES = {
  62: { node: 'x64', deb: 'amd64', rpm: 'x86_64' },
  183: { node: 'arm64', deb: 'arm64', rpm: 'aarch64' },
};

/** glibc and the C++ runtime, which every managed machine has. */
const EVERYWHERE = /^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux)/;

const CURE = 'Unpack an official Linux build of Node 20 or newer, and name its bin/node with --node.';

/** ldd says nothing of a file for another architecture, which is then taken on trust. */
function unusualLibraries(file) {
  const listing = spawnSync('ldd', [file], { encoding: 'utf8' }).stdout ?? '';
  return (listing.match(/\S+(?= =>)/g) ?? []).filter((library) => !EVERYWHERE.test(library));
}

/** `{ file, licence, arch, glibc }` for the executable at `path`. Throws if it would not run on other machines. */
export function findRuntime(path) {
  if (!existsSync(path)) throw new Error(`${path} does not exist. ${CURE}`);
  const file = realpathSync(path);
  const needed = unusualLibraries(file);
  if (needed.length > 0) throw new Error(`${file} needs ${needed.join(', ')}, which other machines may lack. ${CURE}`);

  const bytes = readFileSync(file);
  const arch = bytes.toString('latin1', 0, 4) === '\x7fELF' && ARCHITECTURES[bytes.readUInt16LE(18)];
  const minors = bytes.toString('latin1').match(/(?<=\0GLIBC_2\.)\d+/g);
  if (!arch || !minors || !bytes.includes('NODE_OPTIONS'))
    throw new Error(`${file} is not a Node for Linux with glibc, on x64 or arm64. ${CURE}`);

  const licence = ['LICENSE', 'share/doc/nodejs/LICENSE', 'share/doc/node/LICENSE', 'share/doc/nodejs/copyright']
    .map((place) => join(file, '../..', place))
    .find((each) => existsSync(each) && readFileSync(each, 'utf8').startsWith('Node.js is licensed'));
  if (!licence) throw new Error(`Node's LICENSE is not beside ${file}, and must travel with it. ${CURE}`);
  return { file, licence, arch, glibc: `2.${Math.max(...minors.map(Number))}` };
}
