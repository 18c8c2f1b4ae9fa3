import { expect, test } from 'vitest';
import { KEY, KNOWN_HOSTS, outcomes, useFleet } from '../support/fleet.js';
import { until } from '../support/machine.js';
import { motd } from '../support/site.js';

const { site, machine, hosts } = useFleet(async (box) => {
  await box.install('sudo');
  await box.sh(`for user in deploy guest; do useradd -m -p '*' -s /bin/bash $user; done
    echo 'deploy ALL=(root) NOPASSWD: /usr/local/bin/papply' >/etc/sudoers.d/deploy`);
});

const OWN_KEYS = '/root/.local/state/papply/fleet_known_hosts';
const status = (args, options?) => machine.papply(`fleet status --json ${args}`, options);
const errors = ({ json }) => json.hosts.map(({ error }) => error && `${error.message} ${error.hint}`);
const sshFolder = () => machine.sh('cd /root/.ssh; ls -lA --full-time; cat *');

test('it connects as ssh would: aliases, users, keys, the agent, jump hosts and sudo', async () => {
  await hosts.up('web1', 'web2', 'web3');
  await hosts.sh(
    'web1',
    `echo 'echo Welcome; printf "{"' | cat - /home/deploy/.bashrc >/tmp/gate/rc; cp /tmp/gate/rc /home/deploy/.bashrc`,
  );
  await machine.sh(`mkdir -m 700 /root/.ssh; cd /root/.ssh
    install -m 600 ${KEY} 'plain key'; install -m 600 ${KEY} locked; ssh-keygen -q -p -N 'pass phrase' -f locked
    cp ${KNOWN_HOSTS} known_hosts; ssh-keygen -H -f known_hosts; rm known_hosts.old
    ssh-keygen -q -t ed25519 -N '' -f wrong`);
  await machine.write(
    '/root/.ssh/config',
    `Host app
      HostName web1.example.test
      User deploy
      IdentityFile "~/.ssh/plain key"
    Host locked
      HostName web2
      IdentityFile %d/.ssh/locked
      IdentitiesOnly yes
    Host keyless
      HostName web2
    Host wrong-port
      HostName web2
      Port 2299
      IdentityFile ${KEY}
    Host inner
      HostName web3
      IdentityFile ${KEY}
      ProxyJump app,web2:22
    Host piped
      HostName web3
      IdentityFile ${KEY}
      ProxyCommand ssh -W %h:%p web1
    Host cut-off
      HostName web3
      ProxyJump web6
    `,
    '600',
  );
  const before = await sshFolder();

  const plain = await status('app inner piped wrong-port:22 wrong-port locked keyless guest@web1 cut-off');
  expect(errors(plain)).toEqual([
    null,
    null,
    null,
    null,
    expect.stringContaining('refused the connection on port 2299'),
    expect.stringMatching(/accepted no key.*passphrase with ssh-add/),
    expect.stringContaining('It accepted no key for the user root.'),
    expect.stringMatching(/Cannot become root on it: sudo: (a password is required|I.m sorry guest)/),
    expect.stringMatching(/through web6 failed: .*Connection refused/s),
  ]);
  expect(await machine.read('/run/hosts/web2/log')).toContain('Accepted publickey for root');

  const withAgent = await machine.sh(
    `ssh-agent -a /tmp/gate/agent sh -c 'ssh-add -q ${KEY}; papply fleet status locked keyless; papply fleet status --identity ~/.ssh/wrong web2 || true'`,
  );
  expect(withAgent).toMatch(/^locked +never-ran.*\nkeyless +never-ran.*^web2 +unreachable/ms);
  expect((await status('web1', { env: { SSH_AUTH_SOCK: '/tmp/gate/no-agent' } })).code).toBe(0);

  const overruled = await machine.papply(
    `fleet disable 'For a test' --json --user deploy --identity ${KEY} keyless root@web3`,
  );
  expect(overruled.json.hosts.map(({ disabled }) => [disabled.by, disabled.reason])).toEqual([
    ['deploy', 'For a test'],
    ['root', 'For a test'],
  ]);
  expect(await sshFolder()).toBe(before);
  expect(await machine.processes(/ssh .*-W/)).toEqual([]);
});

test('it lets in what ssh lets in, refuses what ssh refuses, and starts no ssh for a plain host', async () => {
  await hosts.up('web1');
  await machine.sh(`mkdir -p /tmp/gate/k /tmp/gate/bin; mkdir -m 700 /root/.ssh; cd /tmp/gate/k
    for key in host me signed ca other; do ssh-keygen -q -t ed25519 -N '' -f $key; done
    ssh-keygen -q -t rsa -b 1024 -N '' -f small; cat me.pub small.pub >allowed; install -m 644 me loose
    ssh-keygen -q -s ca -I ann -n root signed.pub; ssh-keygen -q -s ca -I web1 -h -n web1 host.pub
    ssh-keygen -q -k -f krl host.pub
    echo "* $(cat host.pub)" >known; echo "@cert-authority * $(cat ca.pub)" >authority
    echo "@revoked * $(cat host.pub)" >marked; echo "* $(cat other.pub)" >changed; cp known 'my hosts'
    { echo "outranked,commanded $(cat host.pub)"; echo "rebuilt $(cat other.pub)"; } | install -D /dev/stdin ${OWN_KEYS}
    printf '#!/bin/sh\\necho "$*" >>/tmp/gate/started; exec /usr/bin/ssh "$@"' | install /dev/stdin ../bin/ssh`);
  await hosts.sh(
    'web1',
    `cd /tmp/gate/k
    # From 9.8, sshd shuts out an address that it has refused a few times.
    /usr/sbin/sshd -T -f /dev/null -h host | sed -n 's/^\\(persourcepenalties\\) .*/\\1 no/Ip' >sshd_config
    serve() { /usr/sbin/sshd -f $PWD/sshd_config -h $PWD/host -o ListenAddress=127.0.0.2:"$@" -o UsePAM=no \
      -o StrictModes=no -o PidFile=none -o AuthorizedKeysFile=$PWD/allowed -o TrustedUserCAKeys=$PWD/ca.pub; }
    serve 2301; serve 2302 -o KexAlgorithms=sntrup761x25519-sha512@openssh.com
    serve 2303 -o HostCertificate=$PWD/host-cert.pub; serve 2304 -o Ciphers=aes256-gcm@openssh.com`,
  );
  const cases = {
    plain: [true],
    'new-exchange': [true, 'Port 2302'],
    'user-certificate': [true, 'IdentityFile K/signed'],
    'host-certificate': [true, 'Port 2303', 'UserKnownHostsFile K/authority'],
    'rsa-key': [true, 'IdentityFile K/small'],
    master: [true, 'IdentityFile K/other', 'ControlPath K/socket'],
    'would-be-master': [true, 'ControlMaster auto', 'ControlPersist 1', 'ControlPath ~/.ssh/socket'],
    'accepts-new': [true, 'UserKnownHostsFile ~/.ssh/new', 'StrictHostKeyChecking accept-new', 'HostKeyAlias new'],
    rebuilt: [true, 'UserKnownHostsFile /dev/null', 'StrictHostKeyChecking no', 'HostKeyAlias rebuilt'],
    relative: [true, 'UserKnownHostsFile K/missing known', 'IdentityFile K/small'],
    spaced: [true, 'UserKnownHostsFile "K/my hosts" missing', 'IdentityFile K/small'],
    outranked: [false, 'UserKnownHostsFile K/changed', 'HostKeyAlias outranked'],
    commanded: [false, 'UserKnownHostsFile none', 'KnownHostsCommand /bin/cat K/changed', 'HostKeyAlias commanded'],
    'revocation-list': [false, 'RevokedHostKeys K/krl'],
    'revoked-line': [false, 'UserKnownHostsFile K/known K/marked'],
    changed: [false, 'UserKnownHostsFile K/changed'],
    'wrong-principal': [false, 'Port 2303', 'UserKnownHostsFile K/authority', 'HostKeyAlias db1'],
    'no-cipher': [false, 'Port 2304', 'Ciphers aes128-ctr'],
    'no-key-type': [false, 'HostKeyAlgorithms rsa-sha2-512'],
    'small-key': [false, 'IdentityFile K/small', 'RequiredRSASize 2048'],
    'loose-key': [false, 'IdentityFile K/loose'],
    'no-keys': [false, 'PubkeyAuthentication no'],
  };
  const config = Object.entries(cases).map(([name, [, ...lines]]) => {
    const key = lines.join().includes('IdentityFile') ? [] : ['IdentityFile K/me'];
    return [`Host ${name}`, ...lines, ...key, 'HostName web1', 'Port 2301', 'UserKnownHostsFile K/known'].join('\n');
  });
  await machine.write('/root/.ssh/config', `${config.join('\n').replaceAll('K/', '/tmp/gate/k/')}\n`, '600');
  await machine.sh('ssh -fNM -S /tmp/gate/k/socket plain </dev/null &>/dev/null');
  const names = Object.keys(cases);
  const expected = names.map((name) => [name, cases[name][0]]);
  const before = await sshFolder();

  const inKeys = 'cd /tmp/gate/k; PATH=/tmp/gate/bin:$PATH';
  const json = JSON.parse((await machine.try(`${inKeys} papply fleet status --json ${names.join(' ')}`)).stdout);
  expect(json.hosts.map(({ host, outcome }) => [host, outcome !== 'unreachable'])).toEqual(expected);
  expect(Object.fromEntries(json.hosts.map(({ host, error }) => [host, error?.message]))).toMatchObject({
    'revocation-list': 'Its host key is revoked in /tmp/gate/k/krl.',
    outranked: 'Its host key has changed.',
    commanded: 'Its host key has changed.',
    'wrong-principal': expect.stringContaining('not a listed principal'),
    'no-cipher': expect.stringContaining('no matching cipher'),
  });
  const started = await machine.read('/tmp/gate/started');
  expect(names.filter((name) => !started.includes(`-- ${name} sh -c`))).toEqual(['plain']);
  expect(await machine.read(OWN_KEYS)).not.toMatch(/rebuilt.*rebuilt/s);
  expect(await sshFolder()).toBe(before);

  const only = (key) => status(`--identity /tmp/gate/k/${key} new-exchange revocation-list`).then(outcomes);
  expect(await only('signed')).toEqual({ 'new-exchange': 'never-ran', 'revocation-list': 'unreachable' });
  expect(await only('other')).toMatchObject({ 'new-exchange': 'unreachable' });

  const bySsh = names.map(async (name) => [
    name,
    (await machine.try(`${inKeys} ssh -oBatchMode=yes ${name} true`)).code === 0,
  ]);
  expect(await Promise.all(bySsh)).toEqual(expected);
});

test('a new host key is recorded only on request, and a changed one is always refused', async () => {
  await hosts.up('web1', 'web2');
  await machine.write('/root/.ssh/config', 'GlobalKnownHostsFile /dev/null\nHost web2\n  ProxyJump web1\n', '600');
  const before = await sshFolder();

  expect(errors(await status('web1 web2'))).toEqual([
    expect.stringMatching(/^Its host key is not known.*--accept-new-host-keys/),
    expect.stringMatching(/^The host key of web1 is not known.*--accept-new-host-keys/),
  ]);
  expect(await machine.exists(OWN_KEYS)).toBe(false);

  const first = await status('--accept-new-host-keys web2');
  const fingerprint = await machine.sh('ssh-keygen -lf /run/hosts/web2.key.pub | cut -d" " -f2');
  expect([first.code, first.stderr]).toEqual([0, expect.stringContaining(`${fingerprint}) is now in ${OWN_KEYS}`)]);
  expect((await status('web1 web2')).code).toBe(0);
  expect(await sshFolder()).toBe(before);

  // Of another type, which must not pass for a key that is merely new.
  await hosts.sh('web2', `rm /etc/ssh/host_key; ssh-keygen -q -t ecdsa -N '' -f /etc/ssh/host_key`);
  await hosts.sh('web2', 'kill -HUP $(cat /run/sshd.pid)');
  await until(async () => (await machine.try('ssh-keyscan -t ecdsa web2')).stdout);
  await machine.sh(`echo "@revoked web1 $(cat /run/hosts/web1.key.pub)" >/tmp/gate/revoked`);
  await machine.sh(`sed -i '1i StrictHostKeyChecking no' /root/.ssh/config`);
  const recorded = await machine.read(OWN_KEYS);
  const changed = await machine.papply('fleet disable --json --accept-new-host-keys --connect-wait 1h web2');
  expect(errors(changed)).toEqual([expect.stringMatching(/host key has changed.*ssh-keygen -R web2 -f \/root/s)]);
  expect(await machine.read(OWN_KEYS)).toBe(recorded);
  expect(JSON.parse(await hosts.sh('web2', 'papply status --json')).disabled).toBeNull();

  await machine.sh('cp /tmp/gate/revoked /root/.ssh/known_hosts');
  expect(errors(await status('web1'))).toEqual([expect.stringContaining('Its host key is revoked in known_hosts')]);
});

test('a host key is also found without the port or by a command, and a new machine id replaces it once', async () => {
  await hosts.up('web1');
  await hosts.sh(
    'web1',
    `/usr/sbin/sshd -f /dev/null -h /etc/ssh/host_key -o ListenAddress=127.0.0.2:2222 -o UsePAM=no \
      -o AuthorizedKeysFile=/etc/ssh/authorized_keys -o PidFile=none`,
  );
  await machine.write('/srv/out/keys', `#!/bin/sh\necho "$@" >>/srv/out/asked; cat ${KNOWN_HOSTS}\n`, '755');
  await machine.write(
    '/root/.ssh/config',
    `Host asked broken
      HostName web1
      IdentityFile ${KEY}
      GlobalKnownHostsFile /dev/null
    Host asked
      KnownHostsCommand /srv/out/keys "for %H" %I %t
    Host broken
      KnownHostsCommand /bin/false
    `,
    '600',
  );
  expect(errors(await status('web1:2222 asked broken'))).toEqual([
    null,
    null,
    expect.stringMatching(/KnownHostsCommand.* failed/),
  ]);
  const asked = await machine.read('/srv/out/asked');
  await machine.sh('rm /srv/out/asked; ssh -o UpdateHostKeys=no asked true');
  expect(asked).toBe(await machine.read('/srv/out/asked'));

  const rebuild = async (type) => {
    await hosts.sh(
      'web1',
      `rm /etc/ssh/host_key; ssh-keygen -q -t ${type} -N '' -f /etc/ssh/host_key; kill -HUP $(cat /run/sshd.pid)`,
    );
    await until(async () => (await machine.try(`ssh-keyscan -t ${type} web1`)).stdout);
  };
  const as = async (id) => errors(await status(`--accept-new-host-keys --machine-id ${id} web1`))[0];
  await rebuild('ecdsa');
  expect(await as('i-1'), "the user's own files are never overruled").toContain('has changed');
  await machine.write('/root/.ssh/config', 'GlobalKnownHostsFile /dev/null\n', '600');
  expect(await as('i-1')).toBeNull();
  await rebuild('ed25519');
  expect(await as('i-1')).toContain('has changed');
  expect(await as('i-2')).toBeNull();
  expect(errors(await status('web1'))).toEqual([null]);
  await machine.sh('echo KnownHostsCommand /bin/true >>/root/.ssh/config');
  expect(await as('i-2'), 'a command that has no key for it outranks nothing').toBeNull();
  await rebuild('ecdsa');
  expect(await as('i-1')).toContain('has changed');
});

test('no dead, stalled, resetting or unruly host stops the rest, or reaches the terminal', async () => {
  await hosts.up('web1', 'web2', 'web3', 'web4');
  const bad = await machine.start('node /opt/checkout/test/support/bad-hosts.mjs');
  await machine.waitForPort(2204);
  await machine.write('/root/.ssh/config', 'Host localhost\n  ConnectTimeout 2\n', '600');
  const replace = (host, script) =>
    hosts.sh(
      host,
      `rm /usr/local/bin/papply; printf '#!/bin/sh\\n%s\\n' '${script}' | install /dev/stdin /usr/local/bin/papply`,
    );
  await Promise.all([
    hosts.sh('web1', `papply disable "$(printf 'caf\\303\\251 \\033]0;title\\007\\033[31mred\\302\\233')"`),
    hosts.sh('web2', 'rm /usr/local/bin/papply'),
    replace('web3', 'printf "\\033[2Jbroken \\a" >&2; exit 3'),
    replace('web4', 'exec sleep 1000'),
  ]);
  const names = 'localhost:2201 localhost:2202 localhost:2203 localhost:2204 web6 nowhere.example.test web2 web3';

  const [result, stalled] = await Promise.all([
    machine.papply(`fleet status --max-parallel 4 ${names} web1`),
    status('--host-timeout 3 web4'),
  ]);

  expect(result.code).toBe(1);
  expect(result.stdout).toContain('9 hosts: 8 unreachable, 1 never ran.');
  for (const cause of [
    'localhost:2201\n  It gave no answer within 2 s.',
    'The connection broke before the login',
    'web6\n  It refused the connection on port 22.',
    'The name nowhere.example.test does not resolve.',
    'web2\n  papply is not installed on it.',
    '(exit 3), and said: broken',
    'Disabled: café red (',
  ]) {
    expect(result.stdout).toContain(cause);
  }
  expect(result.output).not.toMatch(/[^\P{Cc}\n]/u);
  expect(stalled.json.hosts).toMatchObject([
    {
      host: 'web4',
      outcome: 'unreachable',
      run: null,
      error: { stage: 'connect', message: 'It did not finish within 3s.', hint: expect.any(String) },
    },
  ]);

  const screen = await machine.try(`script -qec 'stty cols 80; papply fleet status web1 web6' /dev/null`, {
    env: { TERM: 'xterm' },
  });
  expect(screen.stdout).toContain('0 of 2 done; now on web1');
  expect(screen.stdout).toContain('\u001b[31munreachable');
  await bad.stop();
});

test('--connect-wait waits for a machine to boot, and for its bootstrap', async () => {
  await hosts.up('web2');
  await site.push('master', motd('booted'));
  // A user with no rights here, on a host that does not let them in yet.
  await machine.sh(`install -o guest -m 600 ${KEY} /tmp/gate/key`);
  await hosts.sh(
    'web2',
    `mv /etc/ssh/authorized_keys /usr/local/bin/papply /etc/papply/config.yaml /root/
    mkdir /run/cloud-init; touch /run/cloud-init/status.json`,
  );
  const job = await machine.start(`setpriv --reuid guest --regid guest --clear-groups env HOME=/home/guest \
    papply fleet run --user root --identity /tmp/gate/key --connect-wait 5m web1 web2`);
  const said = (text) => until(async () => (await job.output()).includes(text));

  await said('web1: waiting: It refused the connection');
  await hosts.up('web1');
  await said('web2: waiting: It accepted no key');
  await hosts.sh('web2', 'mv /root/authorized_keys /etc/ssh/');
  await said('web2: waiting: cloud-init has not finished');
  await hosts.sh('web2', 'touch /run/cloud-init/result.json');
  await said('web2: waiting: papply is not installed');
  await hosts.sh('web2', 'mv /root/papply /usr/local/bin/');
  await said('web2: waiting: papply is not configured');
  await hosts.sh('web2', 'mv /root/config.yaml /etc/papply/');

  const { code, output } = await job.ended();
  expect(code, output).toBe(0);
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['booted', 'booted']);
});

test('a bad command line or host list is refused before any host is touched', async () => {
  await hosts.up('web1');
  const refusals = {
    'disable web1 -- -oProxyCommand=id': 'it begins with "-"',
    "disable web1 'web2;id'": 'is not a host',
    'disable web1 --user=-l': 'is not a user name',
    'disable web1 --identity /tmp/gate/none': 'there is no file',
    'disable web1 --hosts /tmp/gate/none': 'Cannot read the host list',
    'disable web1 --hosts /dev/zero': 'over 10 MB',
    "disable --hosts <(seq -f 'web%g' 10001)": 'the limit is 10,000',
    'disable web1 --max-parallel 0': '--max-parallel',
    'disable web1 web2 --accept-new-host-keys --machine-id a': 'one host',
    'run web1 --branch=-x': 'is not a name that git allows',
    'pin web1': 'Give a branch, tag or commit',
    status: 'No hosts were given',
  };
  for (const [args, message] of Object.entries(refusals)) {
    const { code, json } = await machine.papply(`fleet ${args.replace(/^\w+/, '$& --json')}`);
    expect([code, json.hosts, json.error.message], args).toEqual([64, [], expect.stringContaining(message)]);
  }
  expect(await machine.read('/run/hosts/web1/log')).not.toContain('Accepted');

  const terraform = { db: { sensitive: false, type: 'string', value: 'db1' } };
  const web = { sensitive: false, type: ['map', 'string'], value: { a: '127.0.0.2' } };
  const input = Buffer.from(`\ufeff${JSON.stringify({ ...terraform, web })}\r\n`, 'utf16le');
  expect(outcomes(await status('--hosts - --output web', { input }))).toEqual({ '127.0.0.2': 'never-ran' });
});
