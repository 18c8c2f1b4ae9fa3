// The Node that the self-contained packages carry.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readElf } from './elf.mjs';
import { libraryNames, undeclarable } from './libraries.mjs';
import { recommendedMajor } from './support.mjs';
import { isInstalled, run } from './tools.mjs';

/** `machine` is the number in an ELF header. */
export const ARCHITECTURES = [
  { machine: 62, node: 'x64', deb: 'amd64', rpm: 'x86_64' },
  { machine: 183, node: 'arm64', deb: 'arm64', rpm: 'aarch64' },
];
const OLDEST = 20;
const START_TIMEOUT_MS = 300_000;

function refusal(reason) {
  return new Error(`${reason}
Use --node ${recommendedMajor()} to download an official Linux build, or unpack one and give
--node its bin/node.`);
}

const isNative = (arch) => process.platform === 'linux' && process.arch === arch.node;

/** Runs it, under qemu if it is for another architecture. Resolves to what it printed. */
export function runNode({ file, arch }, args) {
  const qemu = `qemu-${arch.rpm}`;
  const emulator = isNative(arch) ? [] : [isInstalled(`${qemu}-static`) ? `${qemu}-static` : qemu];
  const [program, ...rest] = [...emulator, file, ...args];
  // Debian's cross libraries are in that folder. A V8 flag of the builder's would spoil the bytecode for everyone else.
  const env = { QEMU_LD_PREFIX: `/usr/${arch.rpm}-linux-gnu`, ...process.env, NODE_OPTIONS: '' };
  return run(program, rest, { env, timeout: START_TIMEOUT_MS }).catch((error) => {
    throw new Error(error.code === 'ENOENT' ? `${program} was not found.` : error.stderr?.trim() || error.message);
  });
}

/** `{ major }`, and `cannotStart` with the reason and the fix if this machine cannot run it. */
async function tryStarting({ file, arch, libraries }) {
  try {
    const [, major] =
      /^node (\d+)\./.exec(await runNode({ file, arch }, ['-p', '"node " + process.versions.node'])) ?? [];
    return { major };
  } catch (error) {
    if (isNative(arch))
      throw new Error(`${file} does not start on this machine:
${error.message}
It needs ${libraryNames(libraries).join(', ')}.
Its folder must allow programs to run. A download goes to TMPDIR.`);
    const cross = ['libstdc++6', ...(libraries.has('libatomic.so.1') ? ['libatomic1'] : [])];
    const cannotStart = `The ${arch.node} Node cannot be started here to make papply's bytecode:
${error.message}
Build on ${arch.node}, or install qemu-user and the ${arch.node} libraries. On Debian:
  apt-get install qemu-user ${cross.map((name) => `${name}-${arch.deb}-cross`).join(' ')}`;
    const header = join(file, '../../include/node/node_version.h');
    if (!existsSync(header)) throw new Error(cannotStart);
    return { major: /NODE_MAJOR_VERSION (\d+)/.exec(readFileSync(header, 'utf8'))?.[1], cannotStart };
  }
}

/**
 * `{ file, licence, arch, libraries, major, cannotStart }` for the executable at `path`.
 * Throws if it would not run on other machines.
 */
export async function findRuntime(path) {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw refusal(`There is no file ${path}.`);
  const file = realpathSync(path);
  const notNode = () => refusal(`${file} is not a Node for Linux with glibc, on x64 or arm64.`);
  const { machine, libraries } = readElf(readFileSync(file)) ?? {};
  const arch = ARCHITECTURES.find((each) => each.machine === machine);
  if (!arch || !libraries.has('libc.so.6')) throw notNode();
  const unusual = undeclarable(libraries);
  if (unusual.length > 0) throw refusal(`${file} needs ${unusual.join(', ')}, which other machines may lack.`);

  const { major, cannotStart } = await tryStarting({ file, arch, libraries });
  if (!major) throw notNode();
  if (major < OLDEST) throw refusal(`${file} is Node ${major}, and papply needs ${OLDEST} or newer.`);

  const licence = ['LICENSE', 'share/doc/nodejs/LICENSE', 'share/doc/node/LICENSE', 'share/doc/nodejs/copyright']
    .map((place) => join(file, '../..', place))
    .find((each) => existsSync(each) && readFileSync(each, 'utf8').startsWith('Node.js is licensed'));
  if (!licence) throw refusal(`Node's LICENSE is not beside ${file}, and must travel with it.`);
  return { file, licence, arch, libraries, major: Number(major), cannotStart };
}
