import { beforeAll, beforeEach, expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { motd, PUPPET_STATE, SERVED, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();

const UUIDS = ['0b6e4a1c-9d2f-4c1e-8a57-3f9a5d7c2e10', '7c1d2e3f-0a4b-4c5d-9e6f-1a2b3c4d5e6f'];
const SERVED_FILES = '/srv/site/www/d-i/bin';
const CRON_JOB = '# Runs papply every 30m\n*/30 * * * * root /usr/local/bin/papply run --quiet --splay\n';
const EYAML = {
  'hiera.yaml': `version: 5
hierarchy:
  - name: secrets
    lookup_key: eyaml_lookup_key
    path: secrets.eyaml
    options: { pkcs7_private_key: /srv/out/private.pem, pkcs7_public_key: /srv/out/public.pem }`,
};
const makeKeys = (key, cert, days = 365) =>
  machine.sh(
    `cd /srv/out; openssl req -x509 -newkey rsa:2048 -nodes -days ${days} -subj /CN=test -keyout ${key} -out ${cert}`,
  );

/** Every file that papply or Puppet could have touched. The site's own servers keep logs. */
const snapshot = () =>
  machine.sh(`find /etc /root/.ssh /home /run/papply /var/cache/puppet /var/lib/puppet /var/tmp ${STATE} \
    ! -type d -printf '%p %m %s %T@\\n' -o -printf '%p %m\\n' 2>/dev/null | sort || true`);

/** Runs the doctor. `about(check)` gives that check's findings, each as "result: message hint". */
async function doctor(args = '', options?) {
  const { code, json } = await machine.papply(`doctor --json ${args}`, options);
  expect(code).toBe(json.exitCode);
  const problems = json.findings.filter(({ result }) => result === 'failed' || result === 'warning');
  for (const finding of problems) expect(finding.hint, finding.message).toBeTruthy();
  const about = (name) =>
    json.findings
      .filter(({ check }) => check === name)
      .map(({ result, message, hint }) => `${result}: ${message} ${hint ?? ''}`);
  return { code, problems, about, cures: problems.flatMap(({ commands }) => commands) };
}

const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

beforeAll(() => machine.install('cron', 'systemd'));
beforeEach(() => machine.sh('rm -rf /etc/cron.d/* /etc/systemd/system/papply* /etc/systemd/system/*/p{app,upp}*'));

test('a sound machine passes, and nothing on it changes, before its first run or after', async () => {
  await site.push('master', motd('master'));
  const canary = await site.push('feature/x', {
    ...motd('x'),
    ...EYAML,
    'bin/enc': '#!/bin/sh\necho "environment: feature_x"',
  });
  await site.configure({ branch: 'feature/x', enc: 'bin/enc', 'report-url': 'http://autoserver/status/405' });
  await makeKeys('private.pem', 'public.pem');
  await machine.write('/etc/cron.d/papply', CRON_JOB);
  const cron = await machine.start('cron -f');

  const fresh = await snapshot();
  const first = await doctor();
  expect(await snapshot()).toBe(fresh);
  expect(first.code).toBe(0);
  expect(first.problems.map(({ message }) => message)).toEqual(like(/host key of autoserver .*SHA256:.* not on file/));

  expect((await machine.papply('run')).code).toBe(0);
  await machine.sh(': >/srv/site/web.log');
  const used = await snapshot();
  const { code, stdout, stderr } = await machine.papply('doctor');
  expect(await snapshot()).toBe(used);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.trim().split('\n')).toEqual(
    like(
      /^ok +config +\/etc\/papply\/config.yaml is valid$/,
      /^ok +puppet +Puppet [789]\./,
      /^ok +git +git 2\./,
      /^ok +credentials +ssh-config http:/,
      /^ok +credentials +ssh-key http:/,
      /^ok +remote +gitlab:puppet.git answers, and has 2 branches$/,
      /^ok +classifier +bin\/enc answers, and names the environment feature_x$/,
      `^ok +branch +feature/x at ${canary.slice(0, 7)} is the environment feature_x .from the classifier.$`,
      /^ok +eyaml +Puppet's Ruby has hiera-eyaml$/,
      /^ok +eyaml +The key \/srv\/out\/private.pem, for the repository's hiera.yaml$/,
      /^ok +eyaml +Each secret in this machine's catalog can be decrypted$/,
      /^ok +health +No checks are set$/,
      /^ok +reports /,
      /^ok +modes /,
      /^ok +space +[\d.]+ [MG]B free/,
      /^ok +schedule +\/etc\/cron.d\/papply runs papply every 30m$/,
      /^ok +agent /,
      /^ok +old-script /,
      /^$/,
      /^All is well\.$/,
    ),
  );
  expect(await machine.read('/srv/site/web.log')).not.toContain('POST');
  expect(await machine.processes(/ssh.*gitlab|\[mux\]/)).toEqual([]);
  await cron.kill();
});

test('one bad credential, setting or program does not hide the next', async () => {
  await makeKeys('client.key', 'client.pem');
  await makeKeys('other.key', 'ca.pem', 2);
  await machine.sh(`ssh-keygen -q -t ed25519 -N secret -f /srv/out/key; chmod 644 /srv/out/key`);
  await site.configure({
    'ssh-config': `${SERVED}/gone`,
    'ssh-key': '/srv/out/key',
    'known-hosts': '/etc/passwd',
    'ca-file': '/srv/out/ca.pem',
    'client-cert': '/srv/out/client.pem',
    'client-key': '/srv/out/other.key',
    'allowed-signers': '/srv/out/signers',
    enc: '/bin/false',
    puppet: '/opt/none/puppet',
    'report-url': 'http://user:hunter2@autoserver/status/503',
    brnach: 'master',
  });
  await machine.sh('chmod 644 /etc/papply/config.yaml');
  await machine.write('/etc/cron.d/papply', CRON_JOB.replace('/usr/local', '/gone').trim());
  await machine.sh('mkdir /srv/out/small; mount -t tmpfs -o size=1m,mode=755 tmpfs /srv/out/small');

  const { code, about, cures, problems } = await doctor('--state-dir /srv/out/small/state');
  await machine.sh('umount /srv/out/small');

  expect(code).toBe(1);
  expect(about('config')).toEqual(like(/^failed: .*line \d+: there is no setting "brnach".* Did you mean "branch"/));
  expect(about('puppet')).toEqual(like(/^failed: There is no Puppet executable/));
  expect(about('credentials')).toEqual(
    like(
      /^failed: .*gone answered 404/,
      /^failed: .*has a passphrase/,
      /^failed: \/etc\/passwd is not a known_hosts file/,
      /^warning: ca-file .* expires on/,
      /^failed: \/srv\/out\/other.key does not hold the key of client-cert/,
      /^failed: .*signers: there is no such file/,
    ),
  );
  expect([...about('remote'), ...about('branch'), ...about('eyaml')]).toEqual(like(/^skip/, /^skip/, /^skip/));
  expect(about('classifier')).toEqual(like(/^failed: .*\/bin\/false exited with code 1/));
  expect(about('reports')).toEqual(like(/^failed: .* answers 503/));
  expect(about('modes')).toEqual(like(/^failed: The config file .* open to all/, /^failed: The SSH key .*mode 644/));
  expect(about('space')).toEqual(like(/^failed: Only 1 MB is free for \/srv\/out\/small\/state/));
  expect(about('schedule')).toEqual(
    like(/^failed: .*does not end in a newline/, /^failed: .*starts \/gone\/bin\/papply/),
  );
  expect(cures).toContain('chmod go-rwx /srv/out/key');
  expect(JSON.stringify(problems)).not.toContain('hunter2');
});

test('it tells a wrong branch, a missing eyaml key and a changed host key apart', async () => {
  await site.push('master', { ...motd('master'), ...EYAML });
  await machine.sh('papply fetch');
  const gems = await machine.sh('ls -d /usr/share/rubygems-integration/all/specifications/hiera-eyaml*');
  await machine.sh(`mv ${gems} /srv/out/`);
  const keyless = await doctor('--puppetdb https://autoserver:8081');
  await machine.sh(`mv /srv/out/hiera-eyaml* ${gems}`);
  expect(keyless.about('eyaml')).toEqual(
    like(/^failed: .*has no hiera-eyaml/, /^failed: This machine lacks \/srv\/out\/private.pem/),
  );
  expect(keyless.cures).toContain('apt-get install hiera-eyaml');
  expect(keyless.about('reports').at(-1)).toMatch(/^failed: PuppetDB needs .* there is no .*node1.example.test.pem/);
  expect(keyless.about('schedule')).toEqual(like(/^warning: Nothing starts papply/));

  await machine.sh('papply pin master');
  await site.startHttps(8081);
  await machine.write('/srv/site/www/pdb/meta/v1/version', '{ "version" : "7.12.1" }');
  const tls = '--ca-file /srv/site/ca.pem --client-cert /srv/site/ca.pem --client-key /srv/site/ca.key';
  await machine.write('/etc/cron.d/own', CRON_JOB);
  const env = { GIT_SSH_COMMAND: 'ssh -4', http_proxy: 'autoserver:80' };
  const typo = await doctor(`--branch mastr --window 02:00-02:20 --puppetdb https://autoserver:8081 ${tls}`, { env });
  expect(typo.about('schedule')).toEqual(
    like(
      /^ok/,
      /^warning: Runs are 30m apart, but no window is open for more than 20m/,
      /^warning: Scheduled runs will not have this shell's GIT_SSH_COMMAND/,
      /^warning: This shell has a proxy.* set http-proxy in/,
    ),
  );
  expect(typo.about('remote')).toEqual(like(/^ok/));
  expect(typo.about('branch')).toEqual(like(/^failed: .*no branch "mastr". Did you mean "master"/));
  expect(typo.about('reports').at(-1)).toMatch(/^ok: PuppetDB 7.12.1/);

  await machine.sh(`echo autoserver $(cut -d' ' -f1,2 /srv/site/admin.pub) >${STATE}/known_hosts`);
  const { code, stdout } = await machine.papply('doctor --quiet');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^failed +remote +The host key of autoserver has changed.*\n.*\n\n1 failure\.\n$/);
  expect(stdout).toContain(`ssh-keygen -R autoserver -f ${STATE}/known_hosts`);
});

test('the commands that it prints undo what the old script and a former agent left', async () => {
  const [first, second] = UUIDS;
  await site.push('master', motd('master'));
  await machine.sh(`papply fetch
    for unit in service timer; do echo "[Install]\nWantedBy=timers.target" >/etc/systemd/system/papply.$unit; done
    # Killed twice as root, and once under sudo, after which the user began a new config.
    useradd -m -d '/home/a b' ada; mkdir -p ~/.ssh '/home/a b/.ssh' /var/tmp/puppet/{${first},${second},mine}/.git
    cd ~/.ssh; cp ${SERVED_FILES}/puppet_readonly_id_rsa .; echo 'Host mine' >${first}.config
    cp ${SERVED_FILES}/puppet_ssh.config config; cp config ${second}.config
    cd '/home/a b/.ssh'; echo 'User old' >${first}.config; echo 'Host new' >config; chown -R ada .

    systemctl enable puppet.service
    mkdir -p ${PUPPET_STATE}; echo '{"disabled_message":"Disabled by default"}' >${PUPPET_STATE}/agent_disabled.lock
    printf '[main]\\ntags = web\\n[agent]\\nnoop = true\\nskip_tags = risky\\nserver = localhost\\n' >/etc/puppet/puppet.conf
    echo '@daily root puppet agent --onetime' >/etc/cron.d/agent`);
  const agent = await machine.start('puppet agent --no-daemonize --ssldir /srv/out/ssl');
  await until(async () => (await machine.processes(/ruby.* agent/)).length > 0);

  const before = await doctor();
  expect(before.code).toBe(1);
  expect(before.about('schedule')).toEqual(like(/^failed: papply.timer is not enabled/));
  expect(before.about('agent')).toEqual(
    like(
      /^failed: .*puppet.service is enabled/,
      `^failed: A Puppet agent is running .pid ${agent.pid}`,
      /^failed: \/etc\/cron.d\/agent, line 1, runs Puppet/,
      /^failed: .*stops every run: Disabled by default/,
      /^warning: .*"noop = true" in \[agent\]: runs change nothing/,
      /^warning: .*"tags = web" in \[main\]/,
      /^warning: .*"skip_tags = risky" in \[agent\]/,
    ),
  );
  expect(before.about('old-script')).toEqual(
    like(/config of root is stranded/, /1 spare SSH config/, /deploy key/, /config of ada is stranded/, /2 clones/),
  );

  await machine.sh([...before.cures, 'rm /etc/cron.d/agent'].join('\n'));
  await agent.ended();
  expect(await machine.sh('cd ~/.ssh; ls; cat config')).toBe('config\nHost mine');
  expect(await machine.sh("cd '/home/a b/.ssh'; ls; cat config")).toBe('config\nHost new\n\nHost *\nUser old');
  expect(await machine.sh('ls /var/tmp/puppet')).toBe('mine');
  const after = await doctor();
  expect(after.problems.map(({ message }) => message)).toEqual(like(/enabled, but systemd is not running/));
  expect(after.code).toBe(0);
});

test("it offers no command that removes the key that papply's own runs use", async () => {
  await site.push('master', motd('master'));
  await site.configure({ 'ssh-config': undefined, 'ssh-key': undefined });
  await machine.sh(`mkdir ~/.ssh; cd ~/.ssh; install -m 600 ${SERVED_FILES}/puppet_readonly_id_rsa .
    cp ${SERVED_FILES}/puppet_ssh.config config; echo 'Host mine' >${UUIDS[0]}.config`);

  const { about, problems } = await doctor();
  expect(about('old-script')).toEqual(like(/^failed: .*stranded/, /^warning: .*deploy key.* papply may be using it/));
  await machine.sh(problems.flatMap(({ check, commands }) => (check === 'old-script' ? commands : [])).join('\n'));
  expect(await machine.read('/root/.ssh/config')).toContain('Host mine');
  expect((await machine.papply('fetch')).code).toBe(0);
});

test('it needs root, or --rootless', async () => {
  await machine.sh('useradd -m bob');
  const refused = await machine.try('runuser -u bob -- papply doctor');
  expect(refused.code).toBe(77);

  const { code, stdout } = await machine.try('runuser -u bob -- papply doctor --rootless');
  expect(code).toBe(1);
  expect(stdout).toMatch(/^failed +config +No control repository is set.\n +Give --repo/m);
  expect(stdout).toMatch(/^1 failure, 1 warning\.$/m);
  // Any start of Puppet makes its own folder.
  expect(await machine.sh('find /home/bob -mindepth 1 -name ".puppet*" -prune -o -type d -print')).toBe('');
});
