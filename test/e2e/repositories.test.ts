import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { motd, STATE, SUMMARY, useSite } from '../support/site.js';

const { site, machine } = useSite();
const run = async (args = '') => (await machine.papply(`run --json ${args}`)).json;
const fetch = async (args = '') => (await machine.papply(`fetch --json ${args}`)).json;
const moduleSaying = (name, text) => ({
  'manifests/init.pp': `class ${name} { file { '/srv/out/${name}': content => '${text}' } }`,
});
const submodule = (path, url) => `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n`;
const gitlink = (path, commit) => `git update-index --add --cacheinfo 160000,${commit},${path}`;

test("Puppet's template layout works untouched, with eyaml and every kind of plugin", async () => {
  await machine.sh('mkdir -p /etc/puppet/eyaml; cd /etc/puppet/eyaml; eyaml createkeys </dev/null');
  const secret = await machine.sh('cd /etc/puppet/eyaml; eyaml encrypt -q -o string -s hunter2');
  await machine.write('/etc/puppet/code/modules/base/manifests/init.pp', "class base { $word = 'base' }");
  const lib = 'site-modules/profile/lib';
  const commit = await site.push(
    'production',
    {
      'environment.conf':
        "modulepath = site-modules:modules:$basemodulepath\nconfig_version = 'scripts/version.sh $environmentpath $environment'\n",
      'scripts/version.sh':
        '#!/bin/sh\necho "$2-$(git --git-dir "$1/$2/.git" rev-parse --short=7 HEAD)-$(git log -1 --format=%s)"\n',
      Puppetfile: "forge 'https://forge.example.test'\n# mod 'puppetlabs/inifile'\n",
      'hiera.yaml': `version: 5
defaults: { datadir: data }
hierarchy:
  - name: Secrets
    lookup_key: eyaml_lookup_key
    path: common.yaml
    options: { pkcs7_private_key: /etc/puppet/eyaml/keys/private_key.pkcs7.pem, pkcs7_public_key: /etc/puppet/eyaml/keys/public_key.pkcs7.pem }`,
      'data/common.yaml': `password: ${secret}`,
      'manifests/site.pp': `include base
      marker { '/srv/out/marker': ensure => present }
      file { '/srv/out/motd': content => [lookup('password'), $base::word, $facts['ruby_fact'], $facts['script_fact'], shout('a')].join(' ') }`,
      [`${lib}/facter/ruby_fact.rb`]: "Facter.add(:ruby_fact) { setcode { 'ruby' } }",
      'site-modules/profile/facts.d/script.sh': '#!/bin/sh\necho script_fact=script\n',
      [`${lib}/puppet/functions/shout.rb`]:
        'Puppet::Functions.create_function(:shout) { def shout(text) = text.upcase }',
      [`${lib}/puppet/type/marker.rb`]: 'Puppet::Type.newtype(:marker) { ensurable; newparam(:name) }',
      [`${lib}/puppet/provider/marker/ruby.rb`]: `Puppet::Type.type(:marker).provide(:ruby) do
      def exists?; File.exist?(resource[:name]); end
      def create; File.write(resource[:name], ''); end
      def destroy; end
    end`,
    },
    { message: 'Subject' },
  );

  expect(await run('--branch production')).toMatchObject({ outcome: 'changed', error: null });
  expect(await machine.read('/srv/out/motd')).toBe('hunter2 base ruby script A');
  expect(await machine.exists('/srv/out/marker')).toBe(true);
  expect(parse(await machine.read(SUMMARY)).version.config).toBe(`production-${commit.slice(0, 7)}-Subject`);
  expect(await machine.sh(`ls ${STATE}/cache/bytecode/*`)).not.toMatch(/papply|site-modules|puppet%code/);

  await machine.sh('rm /etc/puppet/eyaml/keys/private_key.pkcs7.pem');
  const keyless = await machine.papply('plan --branch production');
  expect(keyless.stderr).toMatch(
    /^Error: .* in data\/common.yaml.*private_key.pkcs7.pem.*\nCheck .* the right eyaml keys/m,
  );
  expect(keyless.stderr).not.toMatch(/ENC\[|push again/);
});

test('odd layouts work through flags, and a wrong path says what is there', async () => {
  await site.push('master', {
    'puppet/nodes.pp': 'include old',
    'puppet/classes/old/manifests/init.pp': "class old { file { '/srv/out/motd': content => lookup('word') } }",
    'etc/hiera.yaml': 'version: 5\nhierarchy: [{ name: All, path: all.yaml }]',
    'etc/data/all.yaml': 'word: odd',
  });
  expect(
    (await run('--subdir puppet --manifest puppet/nodes.pp --modulepath puppet/classes --hiera-config etc/hiera.yaml'))
      .error,
  ).toBeNull();
  expect(await machine.read('/srv/out/motd')).toBe('odd');
  expect((await fetch('--manifest puppet/site.pp')).error).toMatchObject({
    stage: 'release',
    hint: 'puppet holds: classes, nodes.pp.',
  });
  expect((await fetch('--subdir pupet')).error.hint).toBe('The repository holds: etc, puppet.');
  expect((await fetch('--manifest ../../etc/passwd')).exitCode).toBe(64);
});

test('nested submodules with relative addresses use the same credentials, and are cached', async () => {
  const inner = await site.push('master', { 'word.txt': 'nested' }, { repo: 'inner' });
  const outer = await site.push(
    'master',
    { '.gitmodules': submodule('files', '../inner.git') },
    { repo: 'outer', before: gitlink('files', inner) },
  );
  const control = (text, more = {}) =>
    site.push(
      'master',
      { ...motd(text), '.gitmodules': submodule('modules/outer', '../outer.git'), ...more },
      { before: gitlink('modules/outer', outer) },
    );
  await control('one', {
    Puppetfile: "moduledir 'modules/outer'\nmod 'beside', git: 'gitlab:inner.git', ref: 'master'",
  });
  expect(await machine.sh(`cd ${(await fetch()).dir}/modules/outer; ls */word.txt`)).toBe(
    'beside/word.txt\nfiles/word.txt',
  );

  await machine.sh('rm -rf /var/lib/gitolite3/repositories/{inner,outer}.git');
  await control('two');
  expect(await machine.read(`${(await fetch()).dir}/modules/outer/files/word.txt`)).toBe('nested');
});

test("r10k installs a Puppetfile's modules, follows their branches, and purges nothing", async () => {
  const one = await site.push('master', moduleSaying('follower', 'one'), { repo: 'follower' });
  await site.push('master', moduleSaying('tracker', 'default'), { repo: 'tracker' });
  const tracker = await site.push('canary', moduleSaying('tracker', 'canary'), { repo: 'tracker' });
  await site.push('canary', {
    'manifests/site.pp': 'include follower, tracker, own',
    'modules/own/manifests/init.pp': moduleSaying('own', 'committed')['manifests/init.pp'],
    'modules/README.md': 'Kept',
    Puppetfile: `mod 'follower', git: 'gitlab:follower.git', branch: 'master'
mod 'site/tracker', :git => 'gitlab:tracker.git', :branch => :control_branch, :default_branch => 'master'`,
  });
  await site.git('git push -q origin HEAD:refs/heads/master');
  await site.configure({ branch: 'canary' });
  const first = await run();
  expect(first.error).toBeNull();
  expect(first.unpinnedModules).toEqual({ follower: one, 'site-tracker': tracker });
  expect(
    await machine.sh(`cd /srv/out; tail -q follower tracker own ${STATE}/environments/canary/modules/README.md`),
  ).toBe('onecanarycommittedKept');
  expect((await machine.papply('fetch --debug')).stderr).not.toContain('Updating module');

  const two = await site.push('master', moduleSaying('follower', 'two'), { repo: 'follower' });
  expect((await run('--if-changed')).outcome).toBe('skipped');
  const moved = await run();
  expect(moved.unpinnedModules).toEqual({ follower: two, 'site-tracker': tracker });
  // The commit is the same, but its soak begins anew.
  const { good } = (await machine.papply('status --json')).json.evidence;
  expect(good).toMatchObject({ commit: first.commit, since: good.confirmedAt });
  expect(await machine.read('/srv/out/follower')).toBe('two');
  expect(await machine.read(`${(await fetch('--branch master')).dir}/modules/tracker/manifests/init.pp`)).toContain(
    'default',
  );

  // As after a restore from backup: every ctime is new, and no content.
  await machine.sh(`chown -R root ${STATE}/releases`);
  await site.push('canary', { ...motd('x'), Puppetfile: "mod 'gone', git: 'gitlab:gone.git'" });
  expect(await run()).toMatchObject({
    exitCode: 1,
    fallback: true,
    error: { stage: 'release', message: expect.stringContaining('gone') },
  });
});

test('r10k is needed only when the Puppetfile names a module that is not committed', async () => {
  const Puppetfile = "mod 'puppetlabs-own', '1.0.0'\n";
  await machine.sh('mv /usr/bin/r10k /srv/r10k');
  try {
    await site.push('master', { ...motd('x'), Puppetfile, 'modules/own/README.md': '' });
    expect((await fetch()).error).toBeUndefined();
    expect((await fetch('--puppetfile always')).error).toMatchObject({
      stage: 'release',
      message: expect.stringContaining('r10k is not installed'),
    });
    await site.push('master', { ...motd('x'), Puppetfile });
    expect((await fetch()).error.stage).toBe('release');
    expect((await fetch('--puppetfile never')).error).toBeUndefined();
  } finally {
    await machine.sh('mv /srv/r10k /usr/bin/r10k');
  }
});

test('a Git LFS file is deployed as its content, or not at all', async () => {
  const before = `git lfs install --local --skip-repo; git lfs track '*.bin'; echo large > big.bin; git add -A`;
  await site.push('master', motd('x'), { before });
  const local = '--repo /srv/site/work/puppet';
  await machine.sh('mv /usr/bin/git-lfs /srv/git-lfs');
  const without = await fetch(local);
  await machine.sh('mv /srv/git-lfs /usr/bin/git-lfs');
  expect(without.error).toMatchObject({
    stage: 'release',
    message: expect.stringContaining('big.bin'),
    hint: expect.stringContaining('Install git-lfs'),
  });
  expect(await machine.read(`${(await fetch(local)).dir}/big.bin`)).toBe('large\n');
  // gitolite serves no LFS.
  expect((await fetch()).error.stage).toBe('release');
});

test('a release from the spare tree is as a fresh one, with its large files, submodules and modules', async () => {
  const part = await site.push('master', { 'word.txt': 'part' }, { repo: 'part' });
  const repos = '/srv/site/work';
  const files = {
    '.gitmodules': submodule('part', `${repos}/part`),
    Puppetfile: `mod 'one', git: '${repos}/part', branch: 'master'`,
  };
  const before = `git lfs install --local --skip-repo; git lfs track '*.bin'; echo large > big.bin; git add -A
    ${gitlink('part', part)}`;
  const from = (stateDir) => `--repo ${repos}/spare --branch master --state-dir /var/lib/${stateDir}`;
  let dir: string;
  for (const text of ['one', 'two', 'three']) {
    await site.push('master', { ...motd(text), ...files }, { repo: 'spare', before });
    ({ dir } = await fetch(from('reused')));
  }
  // Only a release with files from the spare has this.
  expect(JSON.parse(await machine.read(`${dir}.json`)).blobs).toBe('sha1');
  const fresh = await fetch(from('fresh'));
  expect(
    await machine.sh(`diff -r --exclude .git ${dir} ${fresh.dir}; cd ${dir}; cat big.bin */word.txt */*/word.txt`),
  ).toBe('large\npartpart');
});

test('a Puppetfile cannot make r10k purge a folder of the machine', async () => {
  await machine.write('/srv/out/modules/live/README.md', '');
  await site.push('master', { ...motd('x'), Puppetfile: "moduledir '/srv/out/modules'\nmod 'a', git: 'gitlab:a.git'" });
  expect((await fetch()).error.message).toContain('/srv/out/modules is outside the repository');
  expect(await machine.exists('/srv/out/modules/live')).toBe(true);
});
