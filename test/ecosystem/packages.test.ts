import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { supportWarning } from '../../scripts/package/support.mjs';
import { expectItToRunFromBytecode } from '../support/carried-node.js';
import { motd, STATE, useSite } from '../support/site.js';

const run = promisify(execFile);
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const { site, machine } = useSite();

// Under the checkout, because the throwaway machine sees that.
mkdirSync('.cache', { recursive: true });
const scratch = mkdtempSync(join(process.cwd(), '.cache/packages-'));
const BUILT = scratch.replace(process.cwd(), '/opt/checkout');

/** A copy of the source as it is now, committed or not. */
function copySource(name) {
  const source = [
    '.npmrc',
    'CHANGELOG.md',
    'LICENSE',
    'README.md',
    'bin',
    'docs',
    'examples',
    'oclif.manifest.json',
    'package.json',
    'package-lock.json',
    'scripts',
    'src',
  ];
  for (const path of source) cpSync(path, join(scratch, name, path), { recursive: true });
  return join(scratch, name);
}

/** A later version, with a new setting. No chunk has its old name, so a running papply cannot load one late. */
async function packageNextVersion() {
  const next = copySource('next');
  symlinkSync(join(process.cwd(), 'node_modules'), join(next, 'node_modules'));
  for (const [file, from, to] of [
    ['package.json', `"version": "${version}"`, '"version": "99.0.0-rc.1"'],
    ['scripts/build.mjs', 'chunks/[hash]', 'chunks/next-[hash]'],
    ['src/settings/schema.ts', 'export const SCHEMA = {', "export const SCHEMA = { later: toggle('how', 'New'),"],
  ]) {
    const text = readFileSync(join(next, file), 'utf8');
    expect(text).toContain(from);
    writeFileSync(join(next, file), text.replace(from, to));
  }
  await run('npm', ['run', 'package', '--', '--fast', '--formats', 'deb,rpm'], { cwd: next });
}

let packaging: { stderr: string };

beforeAll(async () => {
  [packaging] = await Promise.all([
    run('npm', ['run', 'package', '--', '--fast', '--out', `${scratch}/now`]),
    packageNextVersion(),
  ]);
  await machine.install('systemd', 'cron');
  // As on a new machine: no papply and no Node. The site's web server is already running.
  await machine.sh(`rm /usr/local/bin/papply; mkdir /opt/node; mv /usr/bin/node /opt/node/
    rm -f /usr/local/bin/node /etc/dpkg/dpkg.cfg.d/{docker,excludes}*`);
  expect((await machine.try('command -v node')).code).toBe(1);
});
afterAll(() => rmSync(scratch, { recursive: true }));

async function expectItToApply(papply, options?) {
  await site.push('master', motd('applied'));
  const { code, output } = await machine.try(`${papply} run`, options);
  expect(code, output).toBe(0);
  expect(await machine.read('/srv/out/motd')).toBe('applied');
}

const withNode = { env: { PATH: '/opt/node:/usr/sbin:/usr/bin:/sbin:/bin' } };

/** The manual in `home` has every page and all that they link to, and the examples that `papply init` writes out. */
async function expectItsManual(papply, home, options?) {
  const pages = await machine.sh("cd /opt/checkout; ls README.md CHANGELOG.md; find docs -name '*.md'");
  expect(pages.split('\n').length).toBeGreaterThan(10);
  const missing = `for page in ${pages.replaceAll('\n', ' ')}; do
    test -s $page || echo $page
    for link in $(grep -oP '\\]\\(\\K[^)#:]+(?=[)#])' $page); do test -e $(dirname $page)/$link || echo $page $link; done; done`;
  expect(await machine.sh(`cd '${home}'; ${missing}`)).toBe('');
  await machine.sh(`${papply} init /srv/out/new; diff -r '${home}/examples/papply' /srv/out/new/*/papply`, options);
}

test('the sums cover all four files', async () => {
  const checked = await machine.sh(`cd ${BUILT}/now; sha256sum --check --strict SHA256SUMS`);
  expect(checked.replaceAll(version, 'V').split('\n')).toEqual([
    expect.stringMatching(/^papply-V-1\.\w+\.rpm: OK$/),
    `papply-V-linux-${process.arch}.tar.gz: OK`,
    'papply-V.tgz: OK',
    expect.stringMatching(/^papply_V_\w+\.deb: OK$/),
  ]);
});

test('packaging says whether its Node has left support, and declares the libraries that rpm itself finds', async () => {
  const warning = supportWarning(Number.parseInt(process.versions.node, 10));
  expect(packaging.stderr.match(/^Warning: .*/ms)?.[0]).toBe(warning && `Warning: ${warning}\n`);

  const found = await machine.sh("echo /opt/node/node | /usr/lib/rpm/elfdeps --requires | grep '(64bit)' | sort -u");
  expect(await machine.sh(`rpm -qp --requires ${BUILT}/now/*.rpm | grep '(64bit)' | sort`)).toBe(found);
  expect(await machine.sh(`dpkg-deb -f ${BUILT}/now/*.deb Depends`)).toMatch(/^libc6 \(>= 2.28\), libstdc\+\+6 /);
  expect(await machine.sh(`tar -xOf ${BUILT}/now/*.tar.gz papply/docs/installing.md`)).toMatch(
    /glibc 2.28, libstdc.*$/,
  );
});

test('the self-contained tarball runs from any folder, carries its manual and licences, and passes signals on', async () => {
  const home = '/opt/my tools/papply';
  await machine.sh(`mkdir '/opt/my tools'; tar -C '/opt/my tools' -xzf ${BUILT}/now/*.tar.gz
    ln -s '${home}/bin/papply' /opt/linked`);
  await expectItToRunFromBytecode(site, 'env -i NODE_OPTIONS="$NODE_OPTIONS" /opt/linked');

  await expectItsManual('/opt/linked', home);
  expect(await machine.sh(`find '${home}/bin' -type f -perm /111 -printf %f`)).toBe('papply');
  expect(await machine.sh(`find '${home}' ! -user root -o -perm /022 -o ! -perm -004`)).toBe('');
  expect(await machine.read(`${home}/libexec/LICENSE.node`)).toMatch(/^Node.js is licensed/);
  const licences = await machine.read(`${home}/dist/LICENSES.txt`);
  for (const name of ['@oclif/core', 'execa', 'simple-git', 'yaml'])
    expect(licences).toMatch(new RegExp(`^${name} \\d.*\\n\\n[^]{0,200}Copyright`, 'm'));

  await site.push('master', motd('slow', "exec { '/bin/sleep 300': }"));
  const slow = await machine.start('/opt/linked run');
  await expect.poll(() => machine.processes(/sleep 300/), { timeout: 120_000 }).not.toEqual([]);
  expect((await slow.stop()).code).toBe(143);
});

test.each([
  ['deb', 'dpkg -i', 'dpkg --purge papply', 'vendor-completions'],
  // This machine's rpm knows none of the installed packages.
  ['rpm', 'rpm -U --nodeps', 'rpm -e papply', 'site-functions'],
])('the %s is upgraded by its own run, and leaves the config and the state', async (kind, install, remove, zsh) => {
  await machine.sh(`${install} ${BUILT}/now/*.${kind}`);
  expect((await machine.try('command -v node')).code).toBe(1);
  expect(await machine.sh('zcat /usr/share/man/man1/papply.1.gz')).toContain('.TH PAPPLY');
  expect(await machine.read('/usr/share/bash-completion/completions/papply')).toContain('complete -F');
  expect(await machine.read(`/usr/share/zsh/${zsh}/_papply`)).toContain('#compdef papply');
  expect(await machine.read('/usr/share/doc/papply/copyright')).toContain('Node.js is licensed');
  await expectItsManual('/usr/bin/papply', '/usr/share/doc/papply');

  await site.configure({ 'auto-rollback': true, 'health-wait': 0 });
  await expectItToApply('/usr/bin/papply');
  const schedule = () => machine.sh("find /etc/cron.d /etc/systemd /etc/needrestart -name 'papply*' | sort");
  await machine.sh(`/usr/bin/papply bootstrap --no-run --schedule systemd
    /usr/bin/papply snippet cron >/etc/cron.d/papply`);
  const scheduled = await schedule();

  // The old process, which auto-rollback has check its access, does not know that setting.
  const steps = `${install} ${BUILT}/next/release/*.${kind} && echo "later: true" >>/etc/papply/config.yaml`;
  const upgrade = `exec { '${steps}': provider => shell, before => File['/srv/out/motd'] }`;
  const commit = await site.push('master', motd('upgraded', upgrade));
  const upgrading = await machine.papply('run --json --report-url http://autoserver/reports');
  expect(upgrading.json, upgrading.output).toMatchObject({
    outcome: 'changed',
    exitCode: 0,
    commit,
    health: { ok: true },
  });
  expect(await machine.sh('ls /srv/site/reports | wc -l')).toBe('1');
  expect(await machine.sh('/usr/bin/papply --version')).toContain('papply/99.0.0-rc.1');
  expect(await machine.sh("ls /usr/lib/papply/dist/chunks | grep -v '^next-' || true")).toBe('');
  expect((await machine.papply('status --json')).json.lastRun.id).toBe(upgrading.json.id);
  await expectItToApply('/usr/bin/papply');

  expect(await schedule()).toBe(scheduled);

  const state = `find ${STATE} -printf '%p %s\\n' | sort`;
  const [before, config] = [await machine.sh(state), await machine.read('/etc/papply/config.yaml')];
  await machine.sh(remove);
  expect(await schedule()).toBe('');
  expect(await machine.sh('find /usr/bin /usr/lib /usr/share/{doc,man,zsh} -maxdepth 2 -name "*papply*"')).toBe('');
  expect(await machine.read('/etc/papply/config.yaml')).toBe(config);
  expect(await machine.sh(state)).toBe(before);
});

/** Runs the npm that scripts/needs.sh has stored, with its cache in place of a registry. */
const npm = (args) =>
  machine.sh(
    `cd /opt/checkout/.cache/npm; ln -sf $PWD/program/bin/npm-cli.js /opt/node/npm
    cp npmrc ~/.npmrc; cp -rT cache ~/.npm; cd /; npm ${args}`,
    withNode,
  );

test('the npm tarball installs with no network, and has the manual', async () => {
  await npm(`install -g --cache=/srv/empty-cache --prefix=/opt/from-npm ${BUILT}/now/papply-${version}.tgz`);
  await expectItToApply('/opt/from-npm/bin/papply', withNode);
  await expectItsManual('/opt/from-npm/bin/papply', '/opt/from-npm/lib/node_modules/papply', withNode);
});

test('npm installs it globally from a git URL', async () => {
  copySource('clone');
  await machine.sh(`cp -r ${BUILT}/clone /srv/clone; cd /srv/clone
    git init -q; git add -A; git -c user.name=Test -c user.email=test@example.test commit -qm Test`);
  await npm('install -g --prefix=/opt/from-git git+file:///srv/clone');
  await expectItToApply('/opt/from-git/bin/papply', withNode);
  await expectItsManual('/opt/from-git/bin/papply', '/opt/from-git/lib/node_modules/papply', withNode);
});

test('packaging refuses a Node whose licence it cannot find', async () => {
  const { code, stderr } = await machine.try('/opt/node/node /opt/checkout/scripts/package.mjs --out /srv/refused');
  expect(code).toBe(1);
  expect(stderr).toMatch(/LICENSE is not beside \/opt\/node\/node.* --node/s);
});

test.each([
  ['--formats deb,msi', /There is no format "msi"\.\nUsage:/],
  ['--formats tar --node /usr/bin/ssh', /ssh needs .*libcrypto.*, which other machines may lack/],
  ['--arch arm64', /--arch needs --node VERSION/],
  ['--node 24 --arch sparc', /There is no architecture "sparc"/],
  ['--formats tar --node /bin/true', /is not a Node for Linux/],
])('packaging refuses %s', async (args, message) => {
  const refused = run('node', ['scripts/package.mjs', '--out', `${scratch}/refused`, ...args.split(' ')]);
  await expect(refused).rejects.toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
