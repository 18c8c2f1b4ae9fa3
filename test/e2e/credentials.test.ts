import { expect, test } from 'vitest';
import { motd, SERVED, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const WWW = '/srv/site/www';
const digestOf = (name) => machine.sh(`sha256sum ${WWW}/${name} | cut -c1-64`);
const errorOf = async (args, options?) => (await machine.papply(`fetch --json ${args}`, options)).json.error;

test('plain HTTP needs a digest or --allow-http, and a wrong digest stops the fetch', async () => {
  await site.push('master', motd('hello'));
  await machine.sh('rm /etc/papply/config.yaml');
  const [config, key] = ['puppet_ssh.config', 'puppet_readonly_id_rsa'];
  const flags = (keySuffix) =>
    `--repo gitlab:puppet.git --ssh-key ${SERVED}/${key}${keySuffix} --ssh-config ${SERVED}/${config}#sha256=`;
  const configDigest = await digestOf(`d-i/bin/${config}`);

  const refused = await machine.papply(`fetch ${flags('')}${configDigest}`);
  expect(refused.code).toBe(64);
  expect(refused.stderr).toMatch(/#sha256=HEX.*--allow-http/);
  expect(await machine.exists('/srv/site/web.log')).toBe(false);

  expect(
    (await machine.papply(`fetch ${flags(`#sha256=${await digestOf(`d-i/bin/${key}`)}`)}${configDigest}`)).code,
  ).toBe(0);
  expect(await errorOf(`${flags(`#sha256=${'0'.repeat(64)}`)}${configDigest}`)).toMatchObject({
    stage: 'credentials',
    message: expect.stringContaining('does not match its digest'),
  });
  for (const repo of ['http://autoserver/git/puppet.git', 'git://autoserver/puppet.git']) {
    expect((await machine.papply(`fetch --repo ${repo}`)).code).toBe(64);
  }
});

test('a redirect from HTTPS to plain HTTP is refused too', async () => {
  await site.push('master', motd('hello'));
  await site.startHttps(8443);
  await site.configure({
    'allow-http': undefined,
    'ssh-config': `${WWW}/d-i/bin/puppet_ssh.config`,
    'ssh-key': undefined,
    'ca-file': '/srv/site/ca.pem',
  });
  const key = 'd-i/bin/puppet_readonly_id_rsa';
  expect((await machine.papply(`fetch --ssh-key https://autoserver:8443/${key}`)).code).toBe(0);

  const { code, stderr } = await machine.papply(
    `fetch --ssh-key 'https://autoserver:8443/redirect?to=http://autoserver/${key}'`,
  );
  expect(code).toBe(64);
  expect(stderr).toMatch(/redirects to http:[\s\S]*#sha256=HEX.*--allow-http/);
});

test('an SSH config from unpinned plain HTTP cannot run commands, and a pinned one is read whole', async () => {
  await site.push('master', motd('hello'));
  await machine.write(
    `${WWW}/rich.config`,
    'Match exec "touch /srv/out/ran"\n  Port 22\nHost gitlab\n  HostName autoserver\n  User gitolite3\n',
  );
  const plain = await machine.papply('fetch --ssh-config http://autoserver/rich.config');
  expect(plain.code).toBe(0);
  expect(plain.stderr).toMatch(/Notice: Ignored Match in/);
  expect(await machine.exists('/srv/out/ran')).toBe(false);

  expect(
    (await machine.papply(`fetch --ssh-config http://autoserver/rich.config#sha256=${await digestOf('rich.config')}`))
      .code,
  ).toBe(0);
  expect(await machine.exists('/srv/out/ran')).toBe(true);
});

test("with no credentials given, the machine's own SSH setup is used and left as it was", async () => {
  await site.push('master', motd('hello'));
  await site.configure({ 'ssh-config': undefined, 'ssh-key': undefined });
  await machine.sh(`install -d -m 700 /root/.ssh; cd /root/.ssh; install -m 600 /srv/site/readonly puppet_readonly_id_rsa
    (cat ${WWW}/d-i/bin/puppet_ssh.config; printf '  ControlMaster auto\\n  ControlPath ~/.ssh/%%C\\n  ControlPersist 60\\n  UpdateHostKeys yes\\n') > config`);
  const snapshot = () => machine.sh('find /root/.ssh -printf "%p %m %s %C@\\n" | sort');
  const before = await snapshot();

  expect((await machine.try('env -i PATH=/usr/bin /usr/local/bin/papply fetch')).code).toBe(0);
  expect(await snapshot()).toBe(before);
  expect(await machine.read(`${STATE}/known_hosts`)).toContain('autoserver ssh-ed25519');
});

test('a changed host key is refused, and the command in the message accepts it', async () => {
  await site.push('master', motd('hello'));
  await machine.sh(`(cat ${WWW}/d-i/bin/puppet_ssh.config; echo StrictHostKeyChecking yes) > /srv/out/strict`);
  expect((await errorOf('--ssh-config /srv/out/strict')).message).toContain('is not known');
  expect((await machine.papply('fetch')).code).toBe(0);
  await machine.sh(`ssh-keyscan autoserver > ${WWW}/known_hosts`);
  await site.stopGit();
  await machine.sh("rm /srv/site/host_key*; ssh-keygen -q -t ed25519 -N '' -f /srv/site/host_key");
  await site.startGit();

  const error = await errorOf('');
  expect(error.message).toMatch(/host key of autoserver has changed/);
  expect((await errorOf('--known-hosts http://autoserver/known_hosts')).hint).toContain(
    'add it to http://autoserver/known_hosts',
  );

  // A served file that lists both keys carries a site over the change, whatever papply has on file.
  await machine.sh(`ssh-keyscan autoserver >> ${WWW}/known_hosts`);
  expect((await machine.papply('fetch --known-hosts http://autoserver/known_hosts')).code).toBe(0);

  await machine.sh(error.hint.split('run: ')[1]);
  expect((await machine.papply('fetch')).stderr).toContain('First contact');

  await machine.sh(`echo "other $(cat /srv/site/host_key.pub)" > /srv/out/known_hosts`);
  expect((await errorOf('--known-hosts /srv/out/known_hosts')).message).toContain('is not known');
});

test('each kind of bad key gets an error of its own', async () => {
  await site.push('master', motd('hello'));
  await machine.sh(`cd ${WWW}; rm -f locked* other*; echo '<!DOCTYPE html><title>Sign in</title>' > login; head -c 2000000 /dev/zero > huge
    ssh-keygen -q -t ed25519 -N secret -f locked; ssh-keygen -q -t ed25519 -N '' -f other`);
  const cases = {
    missing: /answered 404 Not Found/,
    login: /is an HTML page, not the SSH key/,
    locked: /has a passphrase/,
    'other.pub': /is a public key/,
    huge: /limit of 1 MB/,
    stall: /stalled: timed out after 2 s/,
    drop: /Could not reach/,
  };
  for (const [name, message] of Object.entries(cases)) {
    const error = await errorOf(`--ssh-key http://autoserver/${name} --fetch-timeout ${name === 'stall' ? 2 : 60}`);
    expect(error, name).toMatchObject({ stage: 'credentials', message: expect.stringMatching(message) });
  }
  expect((await errorOf('--ssh-key http://autoserver/other')).hint).toContain('The server refused the key');
  expect(await machine.sh('ls /run/papply')).toBe('lock');
});

test('a key and a config work however they were saved', async () => {
  await site.push('master', motd('hello'));
  await machine.sh(`cd ${WWW}; untidy() { printf '\\xef\\xbb\\xbf\\r\\n'; sed 's/$/  \\r/' $1 | head -c -2; }
    untidy d-i/bin/puppet_readonly_id_rsa > untidy.key; untidy d-i/bin/puppet_ssh.config > untidy.config`);
  const { code, stderr } = await machine.papply(
    'fetch --ssh-key http://autoserver/untidy.key --ssh-config http://autoserver/untidy.config',
  );
  expect(code).toBe(0);
  expect(stderr).not.toContain('Ignored');
});

test('downloads go through the proxy that the usual variables name', async () => {
  await site.push('master', motd('hello'));
  const flags = '--ssh-key http://keys.example.test/d-i/bin/puppet_readonly_id_rsa';
  const env = { http_proxy: 'http://autoserver:80' };
  expect((await machine.papply(`fetch ${flags}`, { env })).code).toBe(0);
  expect(await machine.read('/srv/site/web.log')).toContain('GET http://keys.example.test/');
  expect((await errorOf(flags, { env: { ...env, no_proxy: '.example.test' } })).message).toContain('Could not reach');
});

test("an HTTPS token goes only to the repository's own origin, and shows nowhere", async () => {
  await site.startHttps(443);
  await site.startHttps(444);
  await site.push('master', motd('hello', "exec { '/bin/ps -eo args > /srv/out/ps': }"));
  await machine.write('/srv/site/token', 's3cret-token');
  await machine.write('/srv/token', '\ufeffs3cret-token \r\n\r\n', '600');
  await machine.write('/root/.gitconfig', '[credential]\n\thelper = store\n');
  await site.configure({
    repo: 'https://autoserver/git/puppet.git',
    'ssh-config': undefined,
    'ssh-key': undefined,
    'allow-http': undefined,
  });

  expect((await errorOf('')).hint).toContain('--ca-file');
  expect((await errorOf('--ca-file /srv/site/ca.pem')).hint).toContain('--token-file');
  const byFile = await machine.papply('fetch --debug --ca-file /srv/site/ca.pem --token-file /srv/token');
  const address = '--ca-file /srv/site/ca.pem --repo https://deploy:s3cret-token@autoserver/git/puppet.git';
  const byUrl = await machine.sh(`cat > /srv/go <<< "exec papply run --debug --json ${address} 2>&1"; sh /srv/go`);
  expect(byFile.code).toBe(0);
  expect(byFile.output + byUrl + (await machine.papply(`config ${address}`)).output).not.toContain('s3cret');
  expect(await machine.read('/srv/out/ps')).not.toMatch(/papply run.*s3cret.*git$/m);
  expect((await machine.try(`grep -rl s3cret ${STATE} /run/papply /var/cache/puppet /root/.git*`)).stdout).toBe('');

  const commit = await site.push('master', motd('module'), { repo: 'module' });
  const gitmodules = '[submodule "m"]\n\tpath = m\n\turl = https://autoserver:444/git/module.git\n';
  await site.push(
    'master',
    { ...motd('hello'), '.gitmodules': gitmodules },
    { before: `git update-index --add --cacheinfo 160000,${commit},m` },
  );
  expect((await errorOf('--ca-file /srv/site/ca.pem --token-file /srv/token')).message).toContain('Submodule m');
  const otherPort = (await machine.read('/srv/site/web.log')).split('\n').filter((line) => line.startsWith('444 '));
  expect(otherPort.length).toBeGreaterThan(0);
  expect(otherPort.filter((line) => !line.endsWith(' -'))).toEqual([]);
  await machine.sh('rm /root/.gitconfig');
});

test('a local repository works, and for one that another user owns the error gives the cure', async () => {
  await site.push('master', motd('hello'));
  expect((await machine.papply('fetch --repo /srv/site/work/puppet')).code).toBe(0);

  const foreign = '--repo /var/lib/gitolite3/repositories/puppet.git';
  const error = await errorOf(foreign);
  expect(error.message).toContain('belongs to another user');
  await machine.sh(error.hint.split('run: ')[1]);
  expect((await machine.papply(`fetch ${foreign}`)).code).toBe(0);
  await machine.sh('rm /etc/gitconfig');
});
