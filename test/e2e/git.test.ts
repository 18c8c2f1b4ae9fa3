import { expect, test } from 'vitest';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const fetch = async (args = '') => (await machine.papply(`fetch --json ${args}`)).json;
const inCache = (command) => machine.sh(`git --git-dir ${STATE}/git/*.git ${command}`);
const NOISE = 'head -c 300000 /dev/urandom > noise; git add noise';

async function throughProxy(port, fault) {
  const proxy = await machine.start(`node /opt/checkout/test/support/flaky-proxy.mjs ${port} ${fault}`);
  await machine.waitForPort(port);
  await site.configure({ repo: `ssh://gitolite3@autoserver:${port}/puppet.git` });
  return async () => (await proxy.output()).split('connection').length - 1;
}

test('only the wanted branch is fetched, over one connection, and then only what is new', async () => {
  await site.push('other', motd('other'), { before: NOISE });
  await site.push('master', motd('one'), { before: NOISE });
  const connections = await throughProxy(2201, 'drop 0 0');
  await fetch();
  expect(await connections()).toBe(1);
  expect(await inCache('for-each-ref "--format=%(refname)"')).toBe('refs/heads/master');
  expect(await inCache('rev-list --count master')).toBe('1');

  const commit = await site.git(
    'echo > new; git add new; git commit -qm New; git push -q origin HEAD:master; git rev-parse HEAD',
  );
  expect((await fetch()).commit).toBe(commit);
  const sizes = (await machine.sh(`stat -c %s $(ls -tr ${STATE}/git/*.git/objects/pack/*.pack)`))
    .split('\n')
    .map(Number);
  expect(sizes[0]).toBeGreaterThan(300_000);
  expect(sizes[1]).toBeLessThan(2000);
});

test('a force-pushed branch is taken as pushed, and a deleted or mistyped one suggests near names', async () => {
  const first = await site.push('canary', motd('one'));
  await site.push('canary', motd('two'));
  await fetch('--branch canary');
  await site.git(`git push -qf origin ${first}:refs/heads/canary`);
  const { commit, dir } = await fetch('--branch canary');
  expect(commit).toBe(first);
  expect(await machine.read(`${dir}/manifests/site.pp`)).toContain('one');

  expect((await fetch('--branch canry')).error).toEqual({
    stage: 'fetch',
    kind: 'no-such-code',
    message: 'gitlab:puppet.git has no branch "canry".',
    hint: 'Did you mean "canary"?',
  });

  await site.push('master', motd('x'));
  await site.git('git push -q origin :canary; git push -q origin HEAD:refs/heads/canary/next');
  expect((await fetch('--branch canary')).error.hint).toContain('canary/next');
  expect((await fetch('--branch canary/next')).environment).toBe('canary_next');
});

test("with no branch given, the remote's HEAD is used, and --offline remembers it", async () => {
  await site.push('master', motd('master'));
  const trunk = await site.push('trunk', motd('trunk'));
  await site.git('git --git-dir "$(git remote get-url origin)" symbolic-ref HEAD refs/heads/trunk');
  expect(await fetch()).toMatchObject({ branch: 'trunk', branchFrom: 'default', commit: trunk });

  await site.push('trunk', motd('newer'));
  await machine.sh('rm /srv/site/web.log');
  const logins = await machine.read('/srv/site/sshd.log');
  expect((await machine.papply('run --offline --json')).json).toMatchObject({
    outcome: 'changed',
    branch: 'trunk',
    commit: trunk,
  });
  expect(await machine.exists('/srv/site/web.log')).toBe(false);
  expect(await machine.read('/srv/site/sshd.log')).toBe(logins);
  expect((await fetch('--offline --branch master')).error.message).toContain('has not been fetched');
});

test('environments and branches find each other', async () => {
  await site.push('master', motd('master'));
  await site.push('feature/x', motd('x'));
  await site.push('1.10', motd('version'));
  await site.configure({ environments: { production: 'master' } });
  expect(await fetch()).toMatchObject({ branch: 'master', environment: 'production' });
  expect(await fetch('--environment production')).toMatchObject({ branch: 'master', branchFrom: 'flag' });
  expect(await fetch('--environment feature_x')).toMatchObject({ branch: 'feature/x', environment: 'feature_x' });

  await machine.sh('echo "branch: 1.10" >> /etc/papply/config.yaml');
  expect(await fetch()).toMatchObject({ branch: '1.10', environment: '1_10', branchFrom: 'config' });

  await site.push('feature-x', motd('twin'));
  expect((await fetch('--environment feature_x')).error.message).toMatch(/"feature-x" and "feature\/x"/);
});

test('--ref takes a tag, or a full or short commit, and chooses only the commit', async () => {
  const tagged = await site.push('master', motd('one'));
  await site.git('git tag -a v1 -m One; git push -q origin v1');
  const older = await site.push('master', motd('two'));
  await site.push('master', motd('three'));
  const aside = await site.push('aside', motd('four'));
  const further = await site.push('aside', motd('five'));

  for (const [ref, commit] of [
    ['v1', tagged],
    [aside, aside],
    [older.slice(0, 7), older],
    [further.slice(0, 8), further],
  ]) {
    expect(await fetch(`--ref ${ref}`), ref).toMatchObject({ commit, branch: 'master', environment: 'master' });
  }
  await site.configure({ ref: 'v1' });
  expect((await fetch('--branch aside')).commit).toBe(further);
  expect((await fetch('--ref v2')).error.hint).toBe('Did you mean "v1"?');
  expect((await fetch('--ref aside')).error.hint).toContain('use --branch');
  expect((await fetch('--ref abcdef1')).error.message).toContain('has no tag or commit');
});

test('a server that cannot do shallow fetches gives its whole history', async () => {
  const older = await site.push('master', motd('one'));
  const commit = await site.push('master', motd('two'));
  await site.git('git clone -q --bare . /srv/site/www/dumb.git; git -C /srv/site/www/dumb.git update-server-info');
  await site.configure({ repo: 'http://autoserver/dumb.git' });
  expect((await fetch()).commit).toBe(commit);
  expect(await inCache('rev-list master')).toBe(`${commit}\n${older}`);
});

test('a release keeps run bits and symlinks, and edits made in it by hand are not applied', async () => {
  await site.push(
    'master',
    { ...motd('pushed'), 'bin/tool': '#!/bin/sh\n' },
    { before: 'ln -s bin/tool link; git add link' },
  );
  const { dir } = await fetch();
  expect(
    await machine.sh(`cd ${dir}; stat -c %a bin/tool; readlink link; git rev-list --count HEAD; test -d .git`),
  ).toBe('755\nbin/tool\n1');

  // The same size and the same modification time.
  await machine.sh(
    `cd ${dir}/manifests; cp -p site.pp /tmp/was; sed s/pushed/edited/ /tmp/was > site.pp; touch -r /tmp/was site.pp`,
  );
  expect((await machine.papply('run')).stderr).toContain('was edited by hand');
  expect(await machine.read('/srv/out/motd')).toBe('pushed');

  await machine.write(`${dir}/manifests/extra.pp`, "file { '/srv/out/extra': ensure => file }");
  await fetch('--offline');
  expect(await machine.exists(`${dir}/manifests/extra.pp`)).toBe(false);
});

test('a dropped connection is tried twice more, and then is an error', async () => {
  const commit = await site.push('master', motd('one'), { before: NOISE });
  await throughProxy(2202, 'drop 9 100000');
  const lost = await machine.papply('fetch');
  expect(lost.code).toBe(1);
  expect(lost.stderr.match(/Trying again/g)).toHaveLength(2);

  await throughProxy(2203, 'drop 2 500');
  expect((await fetch()).commit).toBe(commit);
});

test('a server that stalls is given up on, and leaves no ssh behind', async () => {
  await site.push('master', motd('one'), { before: NOISE });
  for (const [port, bytes] of [
    [2204, 0],
    [2205, 100_000],
  ]) {
    await throughProxy(port, `stall 9 ${bytes}`);
    expect((await fetch('--fetch-timeout 3')).error.message).toContain('no progress for 3 s');
    await expect.poll(() => machine.processes(/ ssh[ :]|git.* fetch/), { timeout: 10_000 }).toEqual([]);
  }
});

test('a slow list of refs is no stall, and a server that trickles on is given up at the deadline', async () => {
  const commit = await site.push('master', motd('one'));
  await site.git(
    `seq -f 'create refs/heads/topic-%g ${commit}' 2500 | git --git-dir "$(git remote get-url origin)" update-ref --stdin`,
  );
  await throughProxy(2206, 'trickle 9 0');
  expect((await fetch('--fetch-timeout 4')).commit).toBe(commit);

  const { error } = await fetch('--fetch-deadline 2');
  expect(error.message).toContain('did not end within 2s, the fetch-deadline');
  expect(error.hint).toContain('raise --fetch-deadline');
  await expect.poll(() => machine.processes(/ ssh[ :]|git.* ls-remote/), { timeout: 10_000 }).toEqual([]);
});

test('the deadline holds for an r10k that never stops talking', async () => {
  await site.push('master', {
    ...motd('one'),
    Puppetfile: "loop { warn 'busy'; sleep 0.2 }\nmod 'a', git: 'gitlab:a.git'",
  });
  expect((await fetch('--fetch-deadline 6')).error.message).toMatch(/^r10k did not .* within 6s, the fetch-deadline/);
  expect(await machine.processes(/r10k puppetfile/)).toEqual([]);
});

test('a branch name that holds shell syntax stays text', async () => {
  const branch = 'a$(touch${IFS}/srv/out/ran);b|c';
  await site.push(branch, motd('${facts[papply][branch]}'), { message: 'Clear \u001b[2J\u0007the screen' });
  const { code, output } = await machine.papply(`run --branch '${branch}'`);
  expect(code).toBe(0);
  expect(await machine.sh('ls /srv/out; cat /srv/out/motd')).toBe(`motd\n${branch}`);
  expect(output + (await machine.papply('status')).stdout).toMatch(/"Clear the screen"[\s\S]*"Clear the screen"/);
  expect((await machine.papply('fetch --branch=--upload-pack=x')).code).toBe(64);
  expect((await machine.papply('fetch --repo=-oProxyCommand=x:y')).code).toBe(64);
});
