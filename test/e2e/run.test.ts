import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { motd, PUPPET_STATE, REPORT, SERVED, STATE, SUMMARY, useSite } from '../support/site.js';

const { site, machine } = useSite();

test('one command configures a machine from the files that a site already serves', async () => {
  await machine.sh('rm /etc/papply/config.yaml');
  await site.push('master', motd('master'));
  const commit = await site.push('canary', {
    'manifests/site.pp': 'node default { include motd }',
    'modules/motd/manifests/init.pp': `class motd {
      file { '/srv/out/motd': content => "\${environment} \${facts['papply']['branch']} \${facts['papply']['commit']}" }
      exec { '/usr/bin/find /run/papply -name "key*" > /srv/out/keys': }
    }`,
  });

  const { code, json, stderr } =
    await machine.papply(`run --json --branch canary --repo gitlab:puppet.git --allow-http \
    --ssh-config ${SERVED}/puppet_ssh.config --ssh-key ${SERVED}/puppet_readonly_id_rsa`);

  expect(code).toBe(0);
  expect(await machine.read('/srv/out/motd')).toBe(`canary canary ${commit}`);
  expect(json).toMatchObject({
    outcome: 'changed',
    exitCode: 0,
    branch: 'canary',
    branchFrom: 'flag',
    environment: 'canary',
    commit,
  });
  expect(json).toMatchObject({ noop: false, fallback: false, error: null, resources: { changed: 2, failed: 0 } });
  expect(json.id).toMatch(/^\d{8}T\d{6}Z-[0-9a-f]{4}$/);
  expect(json.changes[0]).toMatchObject({ resource: 'File[/srv/out/motd]', property: 'ensure', status: 'success' });
  expect(stderr).toMatch(/First contact with autoserver.*SHA256:/);

  expect(await machine.read('/srv/out/keys')).toBe('');
  expect(await machine.exists('/root/.ssh')).toBe(false);
  expect(await machine.read(`${PUPPET_STATE}/classes.txt`)).toContain('motd');
  expect(await machine.read(`${PUPPET_STATE}/resources.txt`)).toContain('file[/srv/out/motd]');
  expect(parse(await machine.read(SUMMARY)).version.config).toBe(commit);
  expect(await machine.read(REPORT)).toContain('status: changed');
  expect(await machine.sh('find /var/cache/puppet/reports -type f 2>/dev/null || true')).toBe('');
  expect(await machine.processes(/ssh.*gitlab|\[mux\]/)).toEqual([]);
});

test('every flag and every argument after -- reaches Puppet', async () => {
  await site.push('master', {
    'manifests/site.pp': `file { '/srv/out/a': content => "\${facts['role']}|\${facts['odd']}|\${facts['os']['release']['major']}|\${facts['os']['name']}", tag => 'wanted' }
      file { '/srv/out/b': content => 'b', tag => ['wanted', 'slow'] }
      file { '/srv/out/c': content => 'c' }
      class base {} class tried {}
      include base
      if $facts['role'] { include tried }`,
  });
  const status = async () => (await machine.papply('status --json')).json;

  // Tags in the config make a whole run, and one that leaves out everything proves nothing.
  await site.configure({ tags: ['mistyped'] });
  await machine.sh('papply run');
  const idle = await status();
  expect(idle).toMatchObject({ lastWholeRun: { outcome: 'unchanged' }, evidence: { good: null } });
  expect(idle.lastWholeRun.resources.skipped).toBe(idle.lastWholeRun.resources.total);
  expect(idle.classes).toContain('base');
  await site.configure();

  const preview = await machine.papply('run --json --no-noop -- --verbose --noop');
  expect(preview.json).toMatchObject({
    outcome: 'pending',
    exitCode: 0,
    noop: true,
    resources: { pending: 3, changed: 0 },
  });
  expect(preview.stderr).toContain('Info: ');
  expect(await machine.sh('ls /srv/out')).toBe('');

  const real = await machine.papply(
    `run --tags wanted --skip-tags slow --fact role=web --fact os.release.major=99 --fact odd='-x $(id),a=b' --detailed-exitcodes`,
  );
  expect(real.code).toBe(2);
  expect(await machine.sh('ls /srv/out')).toBe('a');
  expect(await machine.read('/srv/out/a')).toBe('web|-x $(id),a=b|99|Debian');
  expect(await machine.read(`${PUPPET_STATE}/classes.txt`)).toContain('tried');
  expect((await status()).classes).toEqual(idle.classes);
});

test('a restart that failed counts against its commit until a run starts the service', async () => {
  const service = `~> service { 'web': ensure => running, provider => base, hasstatus => true,
    status => '/bin/test -e /srv/out/up', start => '/bin/touch /srv/out/up', restart => '/bin/rm /srv/out/up /srv/none' }`;
  const commit = await site.push('master', motd('hello', service));
  const statusAfterRun = async () =>
    JSON.parse(await machine.sh('papply run &>/dev/null || true; papply status --json'));
  await machine.sh('touch /srv/out/up');
  expect(await statusAfterRun()).toMatchObject({
    failedRefreshes: [{ commit, resources: ['Service[web]'] }],
    evidence: { good: null },
  });
  expect(await statusAfterRun()).toMatchObject({ failedRefreshes: [], evidence: { good: { commit }, failedOn: [] } });
});

const FAILING_SERVICE = `service { 'web':
  ensure => running, provider => base, hasstatus => true, status => '/bin/false', start => '/srv/start-web' }`;

test('a failed resource is told once, and exits 4, or 6 with detailed exit codes and a change', async () => {
  await machine.write('/srv/start-web', '#!/bin/sh\necho no port; echo second line; exit 1', '755');
  await site.push('master', motd('hello', FAILING_SERVICE));
  const first = await machine.papply('run --detailed-exitcodes');
  expect(first.code).toBe(6);
  expect(first.stderr).toContain('Error: 1 resource failed: Service[web].\n');
  const { stdout: shown } = await machine.papply('show');
  expect(shown).toMatch(/Failures\n {2}Service\[web\]\/ensure: .*: no port\n {4}second line\n/);
  for (const text of [first.output, shown]) expect(text.match(/no port|second line/g), text).toHaveLength(2);
  const narrow = await machine.sh("script -qec 'stty cols 80; papply status' /dev/null");
  expect(narrow).toMatch(/^Error +1 resource failed\. Service\[web\]: .*\r\n {11}\S/m);
  expect(narrow).not.toMatch(/.{81}/);

  const { code, json } = await machine.papply('run --json');
  expect(code).toBe(4);
  expect(json).toMatchObject({
    outcome: 'failed',
    fallback: false,
    resources: { failed: 1 },
    error: { stage: 'apply' },
  });
  expect(json.error.message).toMatch(/^1 resource failed. Service\[web\]: .*no port/);
});

test("it works in cron's bare environment, with any umask, and --quiet speaks only of failure", async () => {
  const files = {
    'manifests/site.pp': `file { '/srv/out/motd': content => template('motd/motd.erb') }
      exec { '/bin/sh -c "env > /srv/out/env; umask > /srv/out/umask"': }`,
    'modules/motd/templates/motd.erb': 'Grüße <%= "✓" %>',
  };
  await site.push('master', files);
  const bare = 'umask 077; env -i PATH=/usr/bin:/bin PAPPLY_QUIET=yes /usr/local/bin/papply run </dev/null';

  expect(await machine.try(bare)).toMatchObject({ code: 0, output: '' });
  expect(await machine.read('/srv/out/motd')).toBe('Grüße ✓');
  expect(await machine.sh('stat -c %a /srv/out/motd; cat /srv/out/umask')).toBe('644\n0022');
  expect(await machine.read('/srv/out/env')).not.toMatch(/PAPPLY|GIT_|FACTER|RUBY/);

  await site.push('master', motd('x', "exec { '/bin/false': }"));
  const failed = await machine.try(bare);
  expect(failed.code).toBe(4);
  expect(failed.output).toContain("'/bin/false' returned 1");
});

test("--logdest takes papply's own lines too, and --vardir moves all of Puppet's state", async () => {
  await site.push('master', motd('hello'));
  const { code, output } = await machine.papply('run --logdest /srv/out/log --vardir /srv/out/var');
  expect({ code, output }).toEqual({ code: 0, output: '' });
  expect(await machine.read('/srv/out/log')).toMatch(
    /Fetched master at[\s\S]*File\[\/srv\/out\/motd\][\s\S]*Applied master: 1 changed/,
  );
  expect(
    await machine.sh(
      'cd /srv/out/var; ls state/{classes.txt,resources.txt,last_run_report.yaml} public/last_run_summary.yaml | wc -l',
    ),
  ).toBe('4');
  expect(await machine.exists(SUMMARY)).toBe(false);
});

test('--logdest syslog sends each line with its priority', async () => {
  await site.push('master', motd('hello', "warning('mind this')"));
  const listener =
    "require 'socket'; s = Socket.new(:UNIX, :DGRAM); s.bind(Socket.sockaddr_un('/dev/log')); $stdout.sync = true; loop { puts s.recv(9999) }";
  const syslog = await machine.start(`ruby -e "${listener.replace('$', '\\$')}"`);
  await expect.poll(() => machine.exists('/dev/log'), { timeout: 30_000 }).toBe(true);

  expect(await machine.papply('run --logdest syslog')).toMatchObject({ code: 0, output: '' });
  await expect.poll(syslog.output, { timeout: 30_000 }).toMatch(/<29>.* papply: Applied master/);
  expect(await syslog.output()).toMatch(/<28>.* papply: Warning: .*mind this/);
  await syslog.stop();
  await machine.sh('rm /dev/log');
});

test('a repository with no manifest is an error, not an empty success', async () => {
  await site.push('master', { 'README.md': 'Nothing here', 'puppet/site.pp': '' });
  const { code, json } = await machine.papply('run --json');
  expect(code).toBe(1);
  expect(json.error).toMatchObject({ stage: 'release', message: expect.stringContaining('no manifest') });
  expect(json.error.hint).toContain('README.md, puppet');
});

test('another user gets exit 77, or with --rootless a run in their own folders', async () => {
  await site.push('master', { 'manifests/site.pp': "file { '/home/dev/motd': content => 'mine' }" });
  await machine.sh('useradd -m dev; git clone -q /srv/site/work/puppet /home/dev/control; chown -R dev: /home/dev');
  const asDev = (args) =>
    machine.try(`setpriv --reuid dev --regid dev --clear-groups env HOME=/home/dev papply ${args}`);

  const refused = await asDev('run --repo /home/dev/control');
  expect(refused.code).toBe(77);
  expect(refused.stderr).toContain('--rootless');

  expect((await asDev('run --rootless --repo /home/dev/control')).code).toBe(0);
  expect(await machine.read('/home/dev/motd')).toBe('mine');
  expect(await machine.exists('/home/dev/.local/state/papply/environments/master')).toBe(true);
  expect(await machine.exists(`${STATE}/environments`)).toBe(false);
  expect((await asDev('status --rootless')).stdout).toMatch(/Last run +changed/);
});
