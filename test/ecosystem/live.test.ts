import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { NEEDRESTART } from '../../src/setup/schedule/systemd.js';
import { parseDuration } from '../../src/system/time/duration.js';
import { closeGate, gated, openGate, reachGate } from '../support/gate.js';
import { REPO, useLiveMachine } from '../support/live.js';
import { until } from '../support/machine.js';
import { debOf, needRelease } from '../support/old-releases.js';

const machine = useLiveMachine();

const MOTD = "file { '/srv/out/motd': content => 'applied' }";
/** A process that Puppet leaves in its own unit's cgroup. */
const SERVICE = `exec { '/usr/bin/setsid -f sleep 601 >/dev/null 2>&1': provider => shell, unless => 'pgrep -fx "sleep 601"' }`;
/** cron goes by the clock, and is least likely to come to this line during a test. */
const RARELY = '--interval 7d --no-splay';

const serviceLives = async () => (await machine.processes(/ sleep 601$/)).length === 1;
const outcomes = (runs) => runs.map(({ outcome }) => outcome);
const journal = (args = '') => machine.sh(`journalctl --no-pager --output=cat ${args}`);
const unitIsIdle = () =>
  until(async () => (await machine.sh('systemctl show --value -p MainPID papply.service')) === '0');

async function bootstrap(flags) {
  const { code, output } = await machine.papply(`bootstrap ${REPO} ${flags}`);
  expect(code, output).toBe(0);
  return output;
}

/** A resource for a package whose install waits half way, until the test opens the gate. */
async function slowPackage(name) {
  const control = `Package: ${name}\nVersion: 1\nArchitecture: all\nMaintainer: Nobody\nDescription: Slow\n`;
  const postinst = `#!/bin/sh\ntouch /srv/out/waiting\nuntil test -e /srv/out/go; do sleep 0.1; done\n`;
  await machine.write(`/srv/${name}/DEBIAN/control`, control);
  await machine.write(`/srv/${name}/DEBIAN/postinst`, postinst, '755');
  await machine.sh(`dpkg-deb --build /srv/${name}`);
  return `package { '${name}': source => '/srv/${name}.deb' }`;
}

/** Lets the install go on, once the run has been asked to stop and has had the time to do that the hard way. */
async function finishInstallLate() {
  await until(() => machine.exists('/run/papply/work/stop'));
  await delay(4000);
  await openGate(machine);
}

async function expectWholeDpkg(name) {
  expect(await machine.sh(`dpkg --audit; dpkg-query -W -f '\${db:Status-Status}' ${name}`)).toBe('installed');
}

async function expectCleanPurge() {
  await machine.sh('dpkg --purge papply');
  expect(await machine.sh("find /etc /run/systemd/system -name '*papply*'")).toBe('/etc/papply');
  await until(
    async () => (await machine.sh("systemctl list-units --all --state=loaded,failed --no-legend 'papply*'")) === '',
    10,
  );
  expect(await machine.sh('systemctl is-system-running --wait || systemctl --failed')).toBe('running');
  await machine.sh('test -s /etc/papply/config.yaml && test -s /var/lib/papply/applied.json');
}

test.each(['systemd', 'daemon', 'cron'])(
  'the %s schedule waits after --noop, runs at boot, holds up a shutdown for dpkg, and goes with a purge',
  async (kind) => {
    await machine.push(`${await slowPackage('slow')} -> ${MOTD} -> ${SERVICE}`);

    const said = await bootstrap(`--noop --schedule ${kind} ${RARELY}`);
    expect(said).toMatch(/The first scheduled run is in \w+, at \d{4}-\d\d-\d\d \d\d:\d\d/);
    if (kind === 'cron') expect(said).toContain('Installed cron');
    await machine.sh('systemctl daemon-reload');
    await delay(4000);
    expect((await machine.papply('status --json')).json.running).toBeNull();
    expect(outcomes(await machine.runs(1))).toEqual(['pending']);
    const { stdout } = await machine.papply('status');
    const [promised, shown] = [
      /scheduled run is in (\w+)/.exec(said),
      /^Schedule +.+, every \w+; next run in (\w+)$/m.exec(stdout),
    ];
    expect(Math.abs(parseDuration(shown?.[1]) - parseDuration(promised[1])), stdout).toBeLessThanOrEqual(3600);

    await machine.reboot();
    await reachGate(machine);
    await machine.reboot(finishInstallLate);

    const [, stopped, next] = await machine.runs(3);
    expect(stopped).toMatchObject({ outcome: 'failed', exitCode: 143 });
    expect(stopped.changes).toMatchObject([{ resource: 'Package[slow]', status: 'success' }]);
    expect(next).toMatchObject({ outcome: 'changed', resources: { changed: 2, failed: 0 } });
    await expectWholeDpkg('slow');

    await expectCleanPurge();
    expect(await serviceLives()).toBe(true);
  },
);

test('after --no-run, the timer and then the daemon each wait one interval, and fire from then on', async () => {
  await machine.push(MOTD);
  for (const kind of ['systemd', 'daemon']) {
    const [, promised] = /first scheduled run is in 8s, at ([\d: -]+)/.exec(
      await bootstrap(`--no-run --schedule ${kind} --interval 8s --no-splay`),
    );
    const due = Number(await machine.sh(`date +%s -d '${promised}'`));
    if (kind === 'daemon') await unitIsIdle();
    const count = (await machine.runs(0)).length;
    const [first] = (await machine.runs(count + 2)).slice(count);
    expect(Date.parse(first.startedAt) / 1000).toBeGreaterThanOrEqual(due - 1);
    expect(first.startedBy).toEqual({ trigger: 'schedule', user: null });
  }
  expect(await machine.sh("find /etc/systemd -name 'papply*' -type f")).toBe(
    '/etc/systemd/system/papply-daemon.service',
  );
  expect((await machine.try('systemctl is-active papply.timer')).stdout).toBe('inactive\n');
  expect(await bootstrap('--no-run')).toMatch(/Already scheduled.*keeps its pace/s);
});

test('the wait for the first run ends within an interval that the manifests have shortened', async () => {
  const dueIn = async (): Promise<number | undefined> => {
    const { stdout } = await machine.papply('status');
    return parseDuration(/^Schedule +.+; next run in (\w+)$/m.exec(stdout)?.[1] ?? '');
  };
  const files = '/etc/papply/config.yaml /etc/systemd/system/papply.timer';
  await machine.push(`exec { '/bin/sed -i s/7d/1h/ ${files} && systemctl daemon-reload': provider => shell }`);
  await bootstrap(`--no-run ${RARELY}`);
  expect(await bootstrap('--max-runs 1')).toContain('The first scheduled run is in 1h');
  expect(await dueIn()).toBeLessThanOrEqual(3600);

  // With no bootstrap to put it right.
  await addExampleModule();
  await machine.push(
    "class { 'papply': repo => 'git://localhost/puppet', settings => { 'allow-http' => true }, minutes => 5 }",
  );
  expect((await machine.papply('run')).code).toBe(0);
  await until(async () => ((await dueIn()) ?? Number.POSITIVE_INFINITY) <= 330);
});

test('bootstrap starts a cron that is off, which fires on the minute, and at boot waits for the network', async () => {
  await machine.push(MOTD);
  // As Red Hat's package leaves it: never started since the boot.
  await machine.sh(`apt-get update; apt-get install -y cron; systemctl disable --now cron; rm /run/crond.reboot`);
  expect(await bootstrap('--no-run --schedule cron --interval 1m --no-splay')).toContain('Started cron.service');
  expect(await machine.runs(1)).toMatchObject([{ outcome: 'changed', startedBy: { trigger: 'schedule' } }]);

  await bootstrap(`--no-run ${RARELY}`);
  await machine.sh('touch /srv/out/offline; rm /srv/out/motd');
  await machine.reboot();
  await until(async () => (await machine.processes(/puppet-papply/)).length > 0);
  await delay(4000);
  await machine.sh('rm /srv/out/offline; systemctl start git.service');
  expect((await machine.runs(2)).at(-1)).toMatchObject({ outcome: 'changed', fallback: false });
});

/** Sets the machine up with a real earlier release, in place of this version. */
async function bootstrapWith(release, flags = '') {
  await machine.write('/srv/old.deb', readFileSync(debOf(release)));
  await machine.sh(`dpkg --purge papply; dpkg -i /srv/old.deb; papply --version | grep papply/${release}`);
  await bootstrap(`--no-run ${RARELY} ${flags}`);
}

/** Puts the module papply into the next commit. */
const addExampleModule = () =>
  machine.sh('mkdir -p /srv/git/puppet/modules; tar -x -C /srv/git/puppet/modules', {
    input: execFileSync('tar', ['-c', '-C', 'examples', 'papply']),
  });

const motdOf = (text) => MOTD.replace('applied', text);

test("a machine of 1.0.0's is upgraded during a run, and keeps its history, pin, fallback and timer", async (context) => {
  needRelease('1.0.0', context);
  const scheduledRun = async () => {
    await machine.try('systemctl start papply.service');
    return (await machine.runs(0)).at(-1);
  };
  const one = await machine.push(motdOf('one'));
  // 1.0.0's timer fires as soon as it is started.
  await bootstrapWith('1.0.0');
  await machine.runs(1);
  await unitIsIdle();
  const two = await machine.push(gated('two')['manifests/site.pp']);
  await machine.sh(`papply pin ${two} --for 1d`);
  await machine.push(motdOf('three'));
  const kept = 'cat /etc/papply/* /etc/systemd/system/papply.*; systemctl show -p ActiveEnterTimestamp papply.timer';
  const before = { files: await machine.sh(kept), runs: await machine.runs(1) };
  const { pin } = (await machine.papply('status --json')).json;

  await machine.sh('systemctl start --no-block papply.service');
  await reachGate(machine);
  await machine.sh('dpkg -i /srv/packages/*.deb; ! papply --version | grep papply/1.0.0');
  expect((await machine.papply('status --json')).json).toMatchObject({ pin, running: { command: 'run' } });
  await openGate(machine);
  await unitIsIdle();

  expect(await machine.runs(2)).toMatchObject([...before.runs, { outcome: 'changed', exitCode: 0, commit: two }]);
  expect(await machine.sh(kept)).toBe(before.files);
  await machine.sh('systemctl is-enabled papply.timer; systemctl is-active papply.timer');
  expect(await machine.read(NEEDRESTART.path)).toBe(NEEDRESTART.content);
  expect((await machine.papply('doctor')).stdout).toMatch(
    /from the pin.\nwarning +branch +This machine is pinned.*\n1 warning/s,
  );

  await machine.sh('papply unpin; systemctl stop git.service; rm /srv/out/motd');
  expect(await scheduledRun()).toMatchObject({ fallback: true, commit: two, startedBy: { trigger: 'schedule' } });
  expect(await machine.read('/srv/out/motd')).toBe('two');

  const { json, output } = await machine.papply('rollback --json --health-check "grep one /srv/out/motd"');
  expect(json, output).toMatchObject({ exitCode: 0, rolledBack: { from: two, to: one }, health: { ok: true } });
  await machine.sh(`systemctl start git.service; git -C /srv/git/puppet reset --hard ${two}`);
  expect((await machine.papply('doctor')).stdout).toMatch(/^warning +branch +master at \w+ is held back/m);
});

test("1.0.0's daemon installs the new package with a setting that only that knows, and its next run has it", async (context) => {
  needRelease('1.0.0', context);
  await machine.push(`exec { 'dpkg -i /srv/packages/*.deb && echo "health-check: cat /srv/out/motd" >>/etc/papply/config.yaml':
    provider => shell, creates => '/srv/out/motd' } -> ${MOTD}`);
  await bootstrapWith('1.0.0', '--schedule daemon');

  expect(await machine.runs(2)).toMatchObject([
    { outcome: 'changed', exitCode: 0, health: null },
    { outcome: 'unchanged', health: { ok: true } },
  ]);
  const daemon = async () =>
    (await machine.papply('doctor --json')).json.findings.filter(({ check }) => check === 'schedule');
  expect(await daemon()).toMatchObject([{ result: 'ok' }]);
  // A tarball's upgrade restarts nothing.
  await machine.sh('touch /usr/lib/papply/bin/run.js');
  expect(await daemon()).toMatchObject([{ result: 'ok' }, { commands: ['systemctl restart papply-daemon.service'] }]);
});

test("1.1.0's timer installs this version, whose next run has the history, pin, rejection and check-in", async (context) => {
  needRelease('1.1.0', context);
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const json = async (command) => (await machine.papply(`${command} --json`)).json;
  await machine.sh('mkdir /srv/store');
  await machine.push(motdOf('good'));
  const watched = '--auto-rollback --health-check "grep good /srv/out/motd" --health-wait 0';
  await bootstrapWith('1.1.0', `--check-in /srv/store ${watched}`);
  await machine.papply('run');
  const bad = await machine.push(motdOf('bad'));
  await machine.papply('run');
  await machine.sh('papply pin master');
  const [{ pin, rejected }, { runs, events }] = [await json('status'), await json('history --events')];
  expect([pin, rejected]).toMatchObject([{ ref: 'master' }, [{ commit: bad }]]);

  const [sha256, deb] = (await machine.sh('sha256sum /srv/packages/*.deb')).split(/ +/);
  await addExampleModule();
  const commit = await machine.push(`${motdOf('good again')}
    class { 'papply': adopt => true, source => { url => '${deb}', sha256 => '${sha256}' } }`);
  await bootstrap('--no-run --interval 10s --no-splay');
  const after = await machine.runs(4);
  await machine.sh('systemctl stop papply.timer');
  await unitIsIdle();

  const scheduled = { exitCode: 0, commit, health: { ok: true }, startedBy: { trigger: 'schedule' } };
  expect(after.slice(0, 4)).toMatchObject([
    ...runs.toReversed(),
    { ...scheduled, outcome: 'changed' },
    { ...scheduled, result: 'good' },
  ]);
  expect(after[2].changes.map(({ resource }) => resource)).toContain('Package[papply]');
  expect(await journal('--priority=warning --identifier=papply')).toBe('');
  expect(await json('status')).toMatchObject({ pin, rejected, checkIn: { error: null } });
  expect((await json('history --events')).events).toEqual(events);
  expect((await json('fleet status --from /srv/store')).hosts).toMatchObject([
    { versions: { papply: version }, facts: { 'papply.version': version }, pin, check: { state: 'OK' } },
  ]);

  await machine.sh(`git -C /srv/git/puppet reset --hard ${bad}`);
  expect(await json('run')).toMatchObject({ exitCode: 0, commit, heldBack: 'rejected' });
});

test('dpkg outlives needrestart and systemctl stop, and a killed dpkg gets advice', async () => {
  await machine.push(MOTD);
  await bootstrap(`--no-run ${RARELY}`);
  await machine.sh(`rm ${NEEDRESTART.path}`);
  expect((await machine.papply('doctor')).stdout).toContain('needrestart may restart a run');
  // As a bootstrap leaves the timer if it is killed during its runs.
  await machine.sh("sed -i 's/7d/6d/' /etc/systemd/system/papply.timer");
  await bootstrap('--no-run --interval 6d');
  expect(await machine.sh('systemctl show -p Description papply.timer')).toContain('every 6d');
  const startRun = () => machine.sh('systemctl start --no-block papply.service');

  const upgrade = 'for lib in /usr/lib/*/libstdc++.so.6.*; do cp $lib /usr/lib/new; mv /usr/lib/new $lib; done';
  const needrestart = `exec { '/bin/true; ${upgrade}; needrestart -r a >/srv/out/needrestart 2>&1': provider => shell }`;
  await machine.push(`${needrestart} -> ${await slowPackage('slow')} -> ${MOTD}`);
  await startRun();
  await reachGate(machine);
  expect(await machine.read('/srv/out/needrestart')).toMatch(/being deferred:[^:]*papply\.service/);
  await Promise.all([machine.sh('systemctl stop papply.service'), finishInstallLate()]);
  await expectWholeDpkg('slow');
  expect(await machine.exists('/srv/out/motd')).toBe(false);
  expect((await machine.papply('status --check')).code).toBe(2);
  expect(await journal('--priority=err --identifier=papply')).toBe('Error: Stopped by SIGTERM.');

  // By hand, a signal still ends the command in hand.
  await closeGate(machine);
  await machine.push(`${await slowPackage('slower')} -> ${MOTD}`);
  const byHand = await machine.start('papply run');
  await reachGate(machine);
  expect(await byHand.stop()).toMatchObject({ code: 143, output: expect.stringContaining('dpkg was interrupted') });
  await openGate(machine);
  const { error } = (await machine.papply('run --json')).json;
  const [, cure] = /^dpkg was interrupted.* Run: (.*)/.exec(error.hint);
  expect((await machine.papply('doctor')).stdout).toContain(cure);
  await machine.sh(cure);
  await startRun();
  expect(outcomes(await machine.runs(4))).toEqual(['failed', 'failed', 'failed', 'changed']);
});

/** Boots with the cloud-init snippet as the user data, and returns the number of that boot. */
async function firstBoot() {
  await machine.sh(`mkdir -p /var/lib/cloud/seed/nocloud; cd /var/lib/cloud/seed/nocloud
    papply snippet cloud-init --program /usr/bin/papply ${REPO} ${RARELY} >user-data
    echo 'instance-id: node1' >meta-data; rm /etc/cloud/cloud-init.disabled`);
  await machine.reboot();
  return machine.boots;
}

const cloudInitEnds = async () => (await machine.try('timeout 150 cloud-init status --wait')).stdout;

test('at a first boot, cloud-init waits for the runs and reports a failed one', async () => {
  await machine.push(`${MOTD} -> exec { '/bin/false': }`);
  await firstBoot();
  expect(await cloudInitEnds()).toContain('status: error');
  expect(outcomes(await machine.runs(0))).toEqual(['failed', 'failed']);
  await machine.sh('systemctl is-active papply.timer');
});

test('a manifest that reboots the machine in its first boot is applied to the end in the second', async () => {
  const reboot = 'touch /srv/out/rebooted; systemctl reboot; sleep 2';
  await machine.push(`exec { '/bin/sh -c "${reboot}"': creates => '/srv/out/rebooted' } -> ${MOTD}`);
  await machine.bootAfter(await firstBoot());
  expect(await machine.runs(2)).toMatchObject([{ exitCode: 143 }, { outcome: 'changed', exitCode: 0 }]);
  expect(await machine.read('/srv/out/motd')).toBe('applied');
});

test('a manifest that starts a unit ordered after cloud-final does not hang the first boot', async () => {
  const unit = '[Unit]\nAfter=cloud-final.service\n[Service]\nExecStart=/bin/sleep infinity\n';
  await machine.write('/etc/systemd/system/late.service', unit);
  await machine.push(`service { 'late': ensure => running } -> ${MOTD}`);
  await firstBoot();
  expect(await cloudInitEnds()).toContain('status: done');
  expect(outcomes(await machine.runs(2))).toEqual(['changed', 'unchanged']);
  await until(async () => (await machine.try('systemctl is-active papply.timer')).code === 0);
  await machine.sh('systemctl is-active late.service');
  expect(await machine.read('/var/log/cloud-init-output.log')).toMatch(/start.* late" waits for cloud-init.*Applied/s);
});

test('the example class keeps the timer where cron is missing, and its removal spares what Puppet started', async () => {
  await addExampleModule();
  const settings = "repo => 'git://localhost/puppet', settings => { 'allow-http' => true }";
  await machine.push(`${SERVICE} -> class { 'papply': ${settings}, scheduler => 'cron' }`);
  await bootstrap(`--no-run ${RARELY}`);

  await machine.try('systemctl start papply.service');
  expect((await machine.runs(1))[0].exitCode).toBe(4);
  expect(await journal()).toContain('cron is not installed or not running');
  expect(await journal()).not.toContain('metaparam');
  await machine.sh('systemctl is-active papply.timer; systemctl is-enabled papply.timer');

  await machine.sh('apt-get update; apt-get install -y cron; systemctl start --no-block papply.service');
  expect((await machine.runs(2))[1]).toMatchObject({ outcome: 'changed', exitCode: 0 });
  await unitIsIdle();
  expect(await machine.sh("find /etc/cron.d /etc/systemd -name 'papply*'")).toBe('/etc/cron.d/papply');
  expect(await serviceLives()).toBe(true);
});

test('a commit that breaks a service, and one that cuts off the git server, are undone, also across a reboot', async () => {
  const site = (program, cuts = false) => `
    file { '/etc/systemd/system/shop.service': content => "[Service]\nExecStart=${program}\n" }
    ~> exec { '/usr/bin/systemctl daemon-reload': refreshonly => true }
    ~> service { 'shop': ensure => running }
    file { '/etc/papply/health.d': ensure => directory }
    file { '/etc/papply/health.d/shop': mode => '0755', content => "#!/bin/sh\nsleep 0.5; systemctl is-active shop" }
    exec { 'route': provider => shell, command => 'ip rule ${cuts ? 'add' : 'del'} pref 1 to 127.0.0.1 dport 9418 prohibit',
      ${cuts ? 'unless' : 'onlyif'} => 'ip rule | grep prohibit' }`;
  // The rule for local addresses must not come first.
  await machine.sh('ip rule add pref 2 lookup local; ip rule del pref 0');
  await machine.push(site('/bin/sleep 602'));
  await bootstrap('--schedule none --max-runs 1 --auto-rollback --health-wait 2s');
  const good = (await machine.papply('status --json')).json.current.commit;

  await machine.push(site('/bin/sleep 602', true));
  const cut = await machine.papply('run --json');
  expect(cut.json, cut.output).toMatchObject({ exitCode: 1, commit: good, heldBack: 'rejected', health: { ok: true } });
  expect(cut.json.error.message).toContain('Health check failed: access to the repository');
  expect(await machine.sh('grep ^status: /var/cache/puppet/state/last_run_report.yaml')).toBe('status: failed');

  await machine.push(`${site('/bin/false')} file { '/srv/out/stray': content => '' }`);
  await machine.sh('systemd-run --unit=by-hand papply run --health-wait 1m');
  await until(() => machine.exists('/srv/out/stray'));
  await until(async () => (await machine.processes(/health\.d\/shop/)).length > 0);
  await machine.reboot();
  expect((await machine.papply('status --json')).json.rejected).toHaveLength(1);

  const { json, output } = await machine.papply('run --json');
  expect(json, output).toMatchObject({ exitCode: 1, rolledBack: { to: good, leftovers: ['File[/srv/out/stray]'] } });
  expect(await machine.sh('systemctl is-active shop')).toBe('active');
  const { findings } = (await machine.papply('doctor --json --health-check bin/healthy')).json;
  expect(findings.filter(({ check }) => check === 'health')).toMatchObject([
    { result: 'failed', message: expect.stringContaining('bin/healthy cannot be started') },
    { result: 'ok', message: 'shop passes' },
  ]);
});
