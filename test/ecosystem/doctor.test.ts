import { expect, test } from 'vitest';
import { CRON_JOB, EYAML, like, useDoctor } from '../support/doctor.js';
import { until } from '../support/machine.js';
import { motd, PUPPET_STATE, STATE } from '../support/site.js';

const { site, machine, doctor } = useDoctor();

const UUIDS = ['0b6e4a1c-9d2f-4c1e-8a57-3f9a5d7c2e10', '7c1d2e3f-0a4b-4c5d-9e6f-1a2b3c4d5e6f'];
const SERVED_FILES = '/srv/site/www/d-i/bin';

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
    like(
      /config of root was left behind/,
      /1 spare SSH config/,
      /deploy key/,
      /config of ada was left behind/,
      /2 clones/,
    ),
  );

  await machine.sh('mv /etc/systemd/system/papply.{service,timer} /srv/out');
  const unscheduled = await doctor();
  await machine.sh('mv /srv/out/papply.{service,timer} /etc/systemd/system');
  expect(unscheduled.about('schedule')).toEqual(like(/^warning: Nothing starts papply.*while the Puppet agent is on/));
  expect(unscheduled.cures.join()).not.toContain('bootstrap');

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
  expect(about('old-script')).toEqual(
    like(/^failed: .*left behind/, /^warning: .*deploy key.* papply may be using it/),
  );
  await machine.sh(problems.flatMap(({ check, commands }) => (check === 'old-script' ? commands : [])).join('\n'));
  expect(await machine.read('/root/.ssh/config')).toContain('Host mine');
  expect((await machine.papply('fetch')).code).toBe(0);
});
