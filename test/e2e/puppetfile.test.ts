import { afterEach, expect, onTestFinished, test } from 'vitest';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const R10K_YAML = '/etc/puppetlabs/r10k/r10k.yaml';
const REPOSITORIES = '/var/lib/gitolite3/repositories';
afterEach(() => machine.sh(`rm -f ${R10K_YAML}`));

async function fetch(args = '') {
  const { json, stderr } = await machine.papply(`fetch --json ${args}`);
  return { ...json, stderr };
}

/** Makes a version of site-NAME the newest on the site's Forge. */
async function publish(name, version) {
  const slug = `site-${name}-${version}`;
  await machine.write(
    `/srv/forge/${slug}/metadata.json`,
    JSON.stringify({ name: `site-${name}`, version, author: 'site', dependencies: [] }),
  );
  const sum = await machine.sh(`mkdir -p /srv/site/www/v3/files; cd /srv/site/www/v3/files
    tar -czf ${slug}.tar.gz -C /srv/forge ${slug}; sha256sum ${slug}.tar.gz | cut -c1-64`);
  const release = { slug, version, file_uri: `/v3/files/${slug}.tar.gz`, file_sha256: sum };
  await machine.write(`/srv/site/www/v3/releases/${slug}`, JSON.stringify(release));
  await machine.write(
    `/srv/site/www/v3/modules/site-${name}`,
    JSON.stringify({ slug: `site-${name}`, current_release: release }),
  );
}

test('a Puppetfile and r10k.yaml mean what they mean to r10k deploy, and its warnings are shown', async () => {
  await site.push('master', { 'common.yaml': 'word: data', 'spec/a.rb': '' }, { repo: 'data' });
  await site.push('master', {
    ...motd('x'),
    'data/.gitkeep': '',
    'modules/held/metadata.json': '{"name": "site-held", "version": "1.0.0", "dependencies": []}',
    'r10k.yaml': 'pool_size: none',
    Puppetfile: `\uFEFFmod 'data', git: 'gitlab:data.git', branch: :control_branch, install_path: ''
mod "of_#{@librarian.environment_name}", git: 'gitlab:data.git', ref: 'master', link: true
mod 'site/held', '2.0.0'`,
  });
  await machine.write(
    R10K_YAML,
    `:cachedir: /srv/out/cache
postrun: [touch, /srv/out/postrun]
deploy: { exclude_spec: true }
git: { provider: rugged, private_key: /root/key }`,
  );
  const { dir, stderr } = await fetch();
  expect(await machine.sh(`cd ${dir}; ls data modules/of_master; ls /srv/out`)).toBe(
    'data:\ncommon.yaml\nspec\n\nmodules/of_master:\ncommon.yaml',
  );
  expect(stderr).toMatch(/^Warning: r10k: .* cannot handle option 'link'/m);
  expect(stderr).toContain('asks for site-held 2.0.0, but the repository holds 1.0.0');
  for (const name of ['postrun', 'private_key']) expect(stderr).toContain(`ignores "${name}" in ${R10K_YAML}`);

  await machine.write(R10K_YAML, 'deploy: { exclude_spec: false }');
  expect(await machine.exists(`${(await fetch()).dir}/modules/of_master/spec`)).toBe(true);
  await machine.write(R10K_YAML, 'pool_size: 0');
  expect((await fetch()).error.message).toMatch(/r10k\.yaml.*pool_size/s);
});

test("a module's login and its own proxy in r10k.yaml serve the install and the question whether it has moved, and are not stored", async () => {
  await site.push('master', { README: 'far' }, { repo: 'far' });
  onTestFinished(async () => void (await machine.sh('rm /srv/site/token')));
  /** Gives the module's server a new password, and a commit that reaches it as `address` says. */
  const use = async (password, address = (remote) => `"${remote}"`) => {
    await machine.write('/srv/site/token', password);
    // The site's web server answers a proxy's requests too. Nothing listens on that port.
    const remote = `http://ann:${password}@autoserver:81/git/far.git`;
    const proxy = 'http://bob:SECRET-PROXY@autoserver:80';
    await machine.write(R10K_YAML, `git: { repositories: [{ remote: "${remote}", proxy: '${proxy}' }] }`);
    await site.push('master', { ...motd('x'), Puppetfile: `mod 'far', git: ${address(remote)}, branch: 'master'` });
  };
  const fetched = async () => {
    const { dir, error, stderr } = await fetch('--debug');
    expect(error).toBeUndefined();
    expect(stderr).not.toContain('SECRET');
    return [await machine.read(`${dir}/modules/far/README`), stderr.includes('Deploying module')];
  };
  await use("SECRET='1");
  expect([await fetched(), await fetched()]).toEqual([
    ['far', true],
    ['far', false],
  ]);

  // A password that the Puppetfile works out is known only to r10k.
  await use('SECRET-2', (remote) => `"${remote.replace('SECRET-2', "#{File.read('/srv/site/token')}")}"`);
  expect(await fetched()).toEqual(['far', true]);
  await site.push('master', { README: 'moved' }, { repo: 'far' });
  expect(await fetched()).toEqual(['moved', true]);
  expect((await machine.try(`grep -rl SECRET --exclude=Puppetfile ${STATE} /run/papply`)).output).toBe('');
});

test('modules that cannot move need no server, for the same commit or a new one', async () => {
  const commit = await site.push('master', { README: 'tagged' }, { repo: 'hub' });
  await site.git('git tag v1; git push -q origin v1', 'hub');
  await Promise.all([publish('fixed', '1.0.0'), publish('any', '1.0.0')]);
  await machine.write(R10K_YAML, 'forge: { allow_puppetfile_override: true, baseurl: "http://autoserver:81" }');
  const Puppetfile = `forge 'http://autoserver'
mod 'tagged', git: 'gitlab:hub.git', ref: 'v1'
mod 'exact', git: 'gitlab:hub.git', ref: '${commit}'
mod 'site/fixed', '1.0.0'
mod 'site/any'
`;
  await site.push('master', { ...motd('one'), Puppetfile });
  const first = await fetch();
  expect(first.error).toBeUndefined();
  // Another machine may get a newer version of this one.
  expect((await machine.papply('run --json')).json.unpinnedModules).toEqual({ 'site-any': '1.0.0' });
  const listing = (release) => machine.sh(`cd ${release}/modules; find . -printf '%p %M %s %n\\n' | sort`);
  const installed = await listing(first.dir);

  await machine.sh(`mv ${REPOSITORIES}/hub.git /srv/site/www/v3 /srv/out/`);
  expect((await fetch()).dir).toBe(first.dir);
  // papply 1.0.0 noted no r10k.yaml, and followed the tag.
  const noted = JSON.parse(await machine.read(`${first.dir}.json`));
  const old = structuredClone(noted);
  old.modules[0].follows = { url: 'gitlab:hub.git', refs: ['v1'] };
  await machine.write(
    `${first.dir}.json`,
    JSON.stringify({ ...old, r10kSettings: undefined, reusable: undefined }),
    '600',
  );
  expect((await fetch()).error).toBeUndefined();

  await machine.write(`${first.dir}.json`, JSON.stringify(noted), '600');
  await machine.sh(`touch -d '1 year ago' ${STATE}/cache/r10k/*hub*`);
  await site.push('master', { ...motd('two'), Puppetfile });
  const { dir, stderr } = await fetch('--debug');
  expect(stderr).not.toContain('Deploying module');
  expect(await machine.sh(`find ${STATE}/cache/r10k/*hub* -maxdepth 0 -mtime +1`)).toBe('');
  expect(await listing(dir)).toBe(installed);
  expect(await machine.sh(`cd ${dir}/modules; git -C tagged rev-parse HEAD; ls */README */metadata.json`)).toBe(
    `${commit}\nany/metadata.json\nexact/README\nfixed/metadata.json\ntagged/README`,
  );

  await machine.sh('mv /srv/out/v3 /srv/site/www/');
  await Promise.all([publish('fixed', '2.0.0'), publish('any', '2.0.0')]);
  await machine.sh(`touch ${dir}/.stray`);
  await site.push('master', { ...motd('three'), Puppetfile: Puppetfile.replace("'1.0.0'", ':latest') });
  const versions = await machine.sh(`grep -oh '[12].0.0' ${(await fetch()).dir}/modules/{any,fixed}/metadata.json`);
  expect(versions).toBe('1.0.0\n2.0.0');

  await site.push('canary', { ...motd('four'), Puppetfile: "forge 'http://autoserver'\nmod 'site/any'" });
  const { json } = await machine.papply('fetch --json --branch canary');
  expect(await machine.read(`${json.dir}/modules/any/metadata.json`)).toContain('2.0.0');
});

test('an install that is tried again after a dropped connection ends as one that was not', async () => {
  await site.push('master', { README: 'flaky' }, { repo: 'flaky' });
  await publish('grown', '1.0.0');
  await machine.write(R10K_YAML, 'forge: { baseurl: "http://autoserver" }\npool_size: 1');
  await site.push('master', { ...motd('x'), Puppetfile: "mod 'site/grown', '1.0.0'" });
  await fetch();

  await publish('grown', '2.0.0');
  const Puppetfile = "mod 'site/grown', :latest\nmod 'flaky', git: 'gitlab:flaky.git', branch: 'master'";
  await site.push('master', { ...motd('x'), Puppetfile });
  const dropOnce = `case "$*" in clone*flaky*) mkdir /srv/out/dropped && echo Connection reset >&2 && exit 128;; esac`;
  await machine.write('/usr/local/bin/git', `#!/bin/sh\n${dropOnce}\nexec /usr/bin/git "$@"\n`, '755');
  const { dir, stderr } = await fetch().finally(() => machine.sh('rm /usr/local/bin/git'));

  expect(stderr).toContain('Trying again');
  expect(JSON.parse(await machine.read(`${dir}.json`)).modules).toMatchObject([
    { name: 'site-grown', version: '2.0.0', follows: 'latest' },
    { name: 'flaky' },
  ]);
});

test('a pinned commit keeps the modules that it was applied with, and a module that fails is named', async () => {
  await site.push('master', { README: 'one' }, { repo: 'moving' });
  await site.push('master', { ...motd('x'), Puppetfile: "mod 'moving', git: 'gitlab:moving.git', ref: 'master'" });
  await machine.sh('papply run; papply pin --current');
  await site.push('master', { README: 'two' }, { repo: 'moving' });
  expect((await fetch('--branch master')).stderr).toMatch(/The module moving has moved from \w{7} to \w{7}\./);
  expect(await machine.read(`${(await fetch()).dir}/modules/moving/README`)).toBe('one');

  await site.push('master', { ...motd('x'), Puppetfile: "mod 'lost', git: '/srv/none.git', ref: 'master'" });
  expect((await fetch('--branch master')).error.message).toBe(
    "r10k could not install the Puppetfile's modules: lost:\nfatal: repository '/srv/none.git' does not exist",
  );
});
