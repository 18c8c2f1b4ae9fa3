// Downloads official builds of Node. curl does it, since it knows the machine's proxy and CAs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isInstalled, run, sha256Of } from './tools.mjs';

const OTHER_WAYS = `Set NODEJS_ORG_MIRROR to a mirror's https:// or file:// address, or unpack an
official Linux build and run: npm run package -- --node FOLDER/bin/node`;

/** Not plain HTTP: whoever could change the build on its way could change its checksum too. */
const PROTOCOLS = ['--proto', '=https,file', '--proto-redir', '=https'];
const PATIENCE = ['--connect-timeout', '30', '--speed-time', '60', '--max-time', '1800'];

/** As in 24 or 24.16.0, and not a file's name. */
export const isVersion = (text) => /^v?\d+(\.\d+\.\d+)?$/.test(text);

async function download(path, file) {
  const url = `${(process.env.NODEJS_ORG_MIRROR || 'https://nodejs.org/dist').replace(/\/$/, '')}/${path}`;
  const args = ['--fail', '--silent', '--show-error', '--location', ...PROTOCOLS, ...PATIENCE];
  await run('curl', [...args, '--output', file, '--url', url]).catch(({ stderr }) => {
    const withoutLogin = url.replace(/\/\/[^/]*@/, '//');
    throw new Error(`Could not download ${withoutLogin}\n${stderr.trim()}\n${OTHER_WAYS}`);
  });
}

/** Unpacks a build for each architecture in `dir`, and resolves to the paths of their bin/node. */
export async function downloadNodes(wanted, architectures, dir) {
  if (!isInstalled('curl')) throw new Error('Downloading Node needs curl. Install it.');
  const number = wanted.replace(/^v/, '');
  const sumsFile = join(dir, 'SHASUMS256.txt');
  await download(`${number.includes('.') ? `v${number}` : `latest-v${number}.x`}/SHASUMS256.txt`, sumsFile);
  const sums = [...readFileSync(sumsFile, 'utf8').matchAll(/^(\w{64}) +(node-v([\d.]+)-linux-(\w+))\.tar\.gz$/gm)]
    .map(([, sum, name, version, arch]) => ({ sum, name, version, arch }))
    .filter(({ version }) => `${version}.`.startsWith(`${number}.`));

  const nodes = [];
  for (const arch of architectures) {
    const build = sums.find((each) => each.arch === arch);
    if (!build) throw new Error(`SHASUMS256.txt lists no Node ${number} for linux-${arch}.\n${OTHER_WAYS}`);
    const archive = join(dir, `${build.name}.tar.gz`);
    // From the version's own folder, since "latest" may move on meanwhile.
    await download(`v${build.version}/${build.name}.tar.gz`, archive);
    if (sha256Of(archive) !== build.sum)
      throw new Error(
        `${build.name}.tar.gz does not match SHASUMS256.txt.\nIt is damaged or forged. Try again, or use another mirror.`,
      );
    const members = ['bin/node', 'LICENSE'].map((path) => `${build.name}/${path}`);
    await run('tar', ['--extract', '--gzip', '--no-same-owner', `--file=${archive}`, ...members], { cwd: dir });
    nodes.push(join(dir, members[0]));
  }
  return nodes;
}
