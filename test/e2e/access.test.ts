import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const WWW = '/srv/site/www';
const KEY = '/srv/site/readonly';
const DIRECT = 'gitolite3@autoserver:puppet.git';
const fetch = (args = '', options?) => machine.papply(`fetch --json ${args}`, options);
const errorOf = async (args = '', options?) => (await fetch(args, options)).json.error ?? null;
const digestOf = (path) => machine.sh(`sha256sum ${path} | cut -c1-64`);
const bare = (settings = {}) => site.configure({ 'ssh-config': undefined, 'ssh-key': undefined, ...settings });

/** Pushes a control repository whose submodule `m` is at `url`. */
function pushWithSubmodule(url, commit, repo = 'puppet') {
  const files = { ...motd('hello'), '.gitmodules': `[submodule "m"]\n\tpath = m\n\turl = ${url}\n` };
  return site.push('master', files, { repo, before: `git update-index --add --cacheinfo 160000,${commit},m` });
}

/** Has the server take `line` as a key that may read the repository `repo` and no other. */
function authorise(line, repo) {
  const serve = `git upload-pack /var/lib/gitolite3/repositories/${repo}.git`;
  return machine.sh(`echo "command=\\"${serve}\\",${line}" >>~gitolite3/.ssh/authorized_keys`);
}

test('each alias keeps its own key, and the deploy key still serves a name that has none', async () => {
  await machine.sh(`mkdir -m 700 /root/.ssh; ssh-keygen -q -t ecdsa -m PEM -N '' -f /root/.ssh/module`);
  await authorise('restrict $(cat /root/.ssh/module.pub)', 'module');
  const commit = await site.push('master', { file: 'module' }, { repo: 'module' });
  await machine.write('/root/.ssh/config', 'Include aliases\nHost *\n  HostName autoserver\n  User gitolite3\n', '600');
  await machine.write('/root/.ssh/aliases', 'Host own\n  IdentityFile ~/.ssh/module\n', '600');
  await bare({ 'ssh-key': KEY });

  // gitolite has no such repository, so only the alias's own key leads anywhere.
  await pushWithSubmodule('own:Only-for-that-key.git', commit);
  const logins = async () => Number(await machine.sh('grep -c Accepted /srv/site/sshd.log || true'));
  const before = await logins();
  expect(await errorOf()).toBeNull();
  expect((await logins()) - before, 'one connection for each alias').toBe(2);

  await pushWithSubmodule('keyless:module.git', commit);
  expect(await errorOf()).toBeNull();
  expect(await machine.processes(/ssh.*papply/)).toEqual([]);
});

test("the machine's own SSH command is used, still writes nothing under ~/.ssh, and is named when it is not used", async () => {
  await site.push('master', motd('hello'));
  await bare({ repo: 'short:puppet.git' });
  await machine.write(
    '/srv/out/wrapper',
    `#!/bin/sh\nexec ssh -i ${KEY} -o UserKnownHostsFile=${STATE}/known_hosts "$@"\n`,
    '755',
  );
  await machine.sh(`mkdir -m 700 /root/.ssh; ssh-keygen -q -t ed25519 -N '' -f /srv/out/wrong`);
  const env = { GIT_CONFIG_GLOBAL: '/srv/out/gitconfig' };
  const rewrite = '[url "gitolite3@autoserver:"]\n\tinsteadOf = short:\n';
  await machine.write(
    env.GIT_CONFIG_GLOBAL,
    `${rewrite}[core]\n\tsshCommand = ssh -i ${KEY} -o StrictHostKeyChecking=no -o UserKnownHostsFile=~/.ssh/own\n`,
  );

  expect(await errorOf('', { env })).toBeNull();
  expect(await machine.sh('ls /root/.ssh')).toBe('');
  expect((await errorOf('--ssh-key /srv/out/wrong', { env })).hint).toContain('did not use core.sshCommand');
  expect((await errorOf('', { env: { ...env, GIT_SSH_COMMAND: 'ssh -i /srv/out/wrong' } })).hint).toContain(
    'refused the key',
  );
  expect(await errorOf(`--repo ${DIRECT}`, { env: { GIT_SSH: '/srv/out/wrapper' } })).toBeNull();
});

test('a certificate counts, beside a key or in the same served file', async () => {
  await site.push('master', motd('hello'));
  await machine.sh(`cd /srv/out; for key in ca key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
    ssh-keygen -q -s ca -I node1 -n gitolite3 key.pub; cat key key-cert.pub >${WWW}/certified; cp key ${WWW}/uncertified`);
  await authorise('cert-authority $(cat /srv/out/ca.pub)', 'puppet');

  expect(await errorOf('--ssh-key /srv/out/key')).toBeNull();
  expect(await errorOf('--ssh-key http://autoserver/certified')).toBeNull();
  expect((await errorOf('--ssh-key http://autoserver/uncertified')).hint).toContain('refused the key');
});

test('pinned files are changed with no gap, by a second place or a second digest', async () => {
  await site.push('master', motd('hello'));
  await machine.sh(`cd ${WWW}; ssh-keygen -q -t ed25519 -N '' -f next; cp d-i/bin/puppet_ssh.config config
    (cat config; echo 'Compression yes') >config.next; install -m 644 ${KEY} former`);
  const [next, former, ...configs] = await Promise.all(
    ['next', 'former', 'config', 'config.next'].map((name) => digestOf(`${WWW}/${name}`)),
  );
  await site.configure({
    'allow-http': undefined,
    'ssh-key': [`http://autoserver/next#sha256=${next}`, `http://autoserver/former#sha256=${former}`],
    'ssh-config': `http://autoserver/config#sha256=${configs.join(',')}`,
  });
  expect(await errorOf(), 'before the server knows the new key').toBeNull();

  await authorise(`restrict $(cat ${WWW}/next.pub)`, 'puppet');
  await machine.sh(`cd ${WWW}; mv config.next config; rm former`);
  const { code, stderr } = await fetch();
  expect([code, stderr]).toEqual([0, expect.stringMatching(/Warning: .*former answered 404/)]);

  await machine.sh(`echo 'Port 1' >>${WWW}/config`);
  expect((await errorOf()).message).toContain('does not match its digest');
  expect((await fetch('--ssh-key /srv/key --ssh-key http://autoserver/next')).code).toBe(64);
});

test("--ca-file adds to the machine's CAs, and a password may hold a percent sign", async () => {
  await site.push('master', motd('hello'));
  await site.startHttps(443);
  await machine.write('/srv/site/token', "50%off'");
  await machine.sh(`cd /srv/out; openssl req -x509 -newkey ed25519 -nodes -subj /CN=other -keyout other.key -out other.pem
    mv /etc/ssl/certs /etc/ssl/certs.away; install -D /srv/site/ca.pem /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem`);
  await bare({ repo: "https://deploy:50%off'@autoserver/git/puppet.git", 'ca-file': '/srv/out/other.pem' });
  const error = await errorOf();
  await machine.sh('mv /etc/ssl/certs.away /etc/ssl/certs; rm -r /etc/pki/ca-trust');
  expect(error).toBeNull();
  expect((await errorOf()).hint).toContain('--ca-file');
  expect(await errorOf('', { env: { GIT_SSL_CAINFO: '/srv/site/ca.pem' } })).toBeNull();
});

test('a busy or dropping server is asked again, and one that is down is an outage', async () => {
  await site.push('master', motd('hello'));
  await machine.write(`${WWW}/node`, 'classes: []');
  const busy = await fetch(
    '--repo http://autoserver/busy/git/puppet.git --certname node1 --enc http://autoserver/busy/node',
  );
  expect([busy.code, busy.stderr]).toEqual([0, expect.stringContaining('Trying again')]);

  const dropper = await machine.start(
    `node -e 'net.createServer((socket) => socket.on("error", () => {}).once("data", () => socket.end())).listen(445, "127.0.0.1")'`,
  );
  await machine.waitForPort(445);
  const dropped = await fetch('--repo https://autoserver:445/puppet.git');
  await dropper.stop();
  expect([dropped.json.error.hint, dropped.stderr]).toEqual([
    expect.stringContaining('server is up'),
    expect.stringContaining('(2 of 2)'),
  ]);

  expect((await machine.papply('run')).code).toBe(0);
  await machine.sh('rm /srv/out/motd');
  const { json } = await machine.papply('run --json --certname node1 --enc http://autoserver:81/node');
  expect(json).toMatchObject({ error: { stage: 'classify' }, fallback: false, outageSince: json.startedAt });
  expect(await machine.exists('/srv/out/motd')).toBe(false);
});

test("bootstrap waits for a module's server that is down, and r10k tries a busy one again", async () => {
  await site.push('master', { 'manifests/init.pp': '' }, { repo: 'module' });
  await site.push('master', {
    ...motd('hello'),
    Puppetfile: "mod 'm', :git => 'http://autoserver:82/busy/git/module.git'",
  });
  const job = await machine.start('papply bootstrap --no-run --no-install --schedule none --certname node1');
  await until(async () => /Trying again for up to|Error/.test(await job.output()), 120);
  await machine.start(`node /opt/checkout/test/support/web-server.mjs ${WWW} 82`);
  const { code, output } = await job.ended();
  expect([code, output]).toEqual([0, expect.stringMatching(/Trying again for up to.*module's server was dropped/s)]);
});

test('a SHA-256 repository works with its submodules, also in the place of a SHA-1 one', async () => {
  await site.push('master', motd('hello'), { repo: 'wide' });
  await bare({ repo: '/srv/site/work/wide' });
  expect(await errorOf()).toBeNull();

  await machine.sh(`cd /var/lib/gitolite3/repositories; rm -rf wide.git /srv/site/work/wide; export GIT_DEFAULT_HASH=sha256
    for name in wide inner; do
      git init -q --bare --template= $name.git; git init -q -b master /srv/site/work/$name
      git -C /srv/site/work/$name remote add origin $PWD/$name.git
    done`);
  const inner = await site.push('master', { file: 'inner' }, { repo: 'inner' });
  const commit = await pushWithSubmodule('../inner', inner, 'wide');
  expect(commit).toHaveLength(64);
  expect((await machine.papply('run --json')).json).toMatchObject({ commit, outcome: 'changed' });
  expect(await machine.read(`${STATE}/environments/master/m/file`)).toBe('inner');

  await site.push('master', motd('later'), { repo: 'wide' });
  await site.configure({ repo: 'gitlab:wide.git', branch: 'master' });
  expect((await fetch(`--ref ${commit.slice(0, 10)}`)).json).toMatchObject({ commit });
});

test('too old a git is refused with its version', async () => {
  await site.push('master', motd('hello'));
  await machine.write(
    '/srv/out/bin/git',
    '#!/bin/sh\ntest "$1" != --version || exec echo git version 2.20.1\nexec /usr/bin/git "$@"\n',
    '755',
  );
  expect(await errorOf('', { env: { PATH: '/srv/out/bin:/usr/local/bin:/usr/bin' } })).toMatchObject({
    message: 'git 2.20.1 at /srv/out/bin/git is too old for papply.',
    hint: 'Install git 2.25 or newer.',
  });
});

test('a server is reached although its first address is slow, and its second is dead', async () => {
  await site.push('master', motd('hello'));
  await bare({ repo: '/srv/site/work/puppet', certname: 'node1' });
  await machine.sh(`printf '127.0.0.%s far.example.test\\n' 1 2 >>/etc/hosts; echo 'multi on' >/etc/host.conf`);
  const server = await machine.start(
    `node -e 'http.createServer((_, out) => out.end("classes: []")).listen(8107, "127.0.0.1", 1)'`,
  );
  await machine.waitForPort(8107);
  // With its queue full, the kernel drops the first packet, which is sent again a second later.
  await server.kill('STOP');
  await machine.sh('for _ in 1 2; do timeout 1 bash -c ": </dev/tcp/127.0.0.1/8107" || true; done');
  const fetching = errorOf('--enc http://far.example.test:8107/');
  await until(() => machine.sh('ss -Htn state syn-sent dport = 8107'));
  await machine.sh('sleep 0.5');
  await server.kill('CONT');
  expect(await fetching).toBeNull();
  await server.stop();
});

test('a store whose index page makes Apache refuse the list gets the cause, and a fix that works', async () => {
  await machine.install('apache2-bin');
  await machine.write('/srv/out/store/index.html', '');
  const modules = ['mpm_event', 'authz_core', 'dir', 'dav', 'dav_fs'];
  const hintWith = async (...lines) => {
    const loads = modules.map((name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`);
    const common = [
      'Listen 127.0.0.1:8110',
      'DocumentRoot /srv/out',
      'User nobody',
      'Group nogroup',
      'ErrorLog log',
      'PidFile pid',
    ];
    const config = [...loads, ...common, '<Directory /srv/out/store>', ...lines, '</Directory>'];
    await machine.write('/srv/out/httpd.conf', `${config.join('\n')}\n`);
    const apache = await machine.start('/usr/sbin/apache2 -X -d /srv/out -f httpd.conf');
    await machine.waitForPort(8110);
    const { json } = await machine.papply('fleet status --json --from http://127.0.0.1:8110/store/');
    await apache.stop();
    return json.error?.hint;
  };
  expect(await hintWith('Dav On')).toMatch(/index.html.*"DirectoryIndex disabled"/);
  expect(await hintWith('Dav On', 'DirectoryIndex disabled')).toBeUndefined();
  expect(await hintWith()).toContain('Check that it serves WebDAV');
});
