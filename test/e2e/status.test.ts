import { expect, test } from 'vitest';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const asNobody = (command) => machine.try(`setpriv --reuid nobody --regid nogroup --clear-groups ${command}`);

test('status works before the first run', async () => {
  expect((await machine.papply('status --json')).json).toMatchObject({
    lastRun: null,
    running: null,
    disabled: null,
    pin: null,
  });
  expect((await machine.papply('status')).stdout).toMatch(/has not run yet\nSchedule +none found$/m);
  await machine.write('/etc/cron.d/puppet', '*/30 * * * * root /usr/local/bin/papply run --quiet\n');
  expect((await machine.papply('status')).stdout).toMatch(/^Schedule +\/etc\/cron.d\/puppet$/m);
  await machine.sh('rm /etc/cron.d/puppet');
  expect(await machine.papply('status --check')).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/^PAPPLY UNKNOWN - /),
  });
  expect((await machine.papply('status --check --warn-age soon')).code).toBe(3);
  expect((await machine.papply('history --json')).json).toEqual([]);
  expect((await machine.papply('show')).code).toBe(1);
});

test('people, Nagios and Prometheus see the last real run, however many attempts follow it', async () => {
  const commit = await site.push('master', motd('hello'), { message: 'Greet everyone' });
  const { id } = (await machine.papply('run --json')).json;
  await machine.papply('run --if-changed');
  await machine.sh('papply disable "Lunch | break"; for i in $(seq 22); do papply run --quiet || true; done');

  expect((await machine.papply('status')).stdout).toMatch(
    new RegExp(
      `Last run +changed, .* ago.*\nCode +master at ${commit.slice(0, 7)} "Greet everyone"[\\s\\S]*Disabled +Lunch`,
    ),
  );
  expect((await machine.papply('history --json')).json.map((record) => record.id)).toEqual([id]);
  expect((await machine.papply('history --all --json')).json).toHaveLength(21);
  expect((await machine.papply('history')).stdout).toMatch(new RegExp(`^RUN .*\n${id} +changed +master`));
  const { stdout: shown } = await machine.papply(`show ${id.slice(-4)}`);
  expect(shown).toMatch(/Changes\n {2}File\[\/srv\/out\/motd\]\/ensure: defined content as '\{sha256\}\w{10}…'\n/);
  expect(shown).toMatch(/Rest of the log\nFetched master[\s\S]*\nNotice: Compiled .*\nNotice: Applied .*\n$/);
  expect((await machine.papply('show --json')).json.log).toMatch(/ensure: defined content as '\{sha256\}\w{64}'/);

  const warning = await machine.papply('status --check');
  expect(warning.code).toBe(1);
  expect(warning.stdout).toMatch(
    /^PAPPLY WARNING - disabled: Lunch +break \| age=\d+s;7200;86400;0 duration=[\d.]+s;;;0 .*failed=0[^\n]*\n$/,
  );
  await machine.papply('enable');
  expect((await machine.papply('status --check')).code).toBe(0);
  expect((await machine.papply('status --check --critical-age 1s')).code).toBe(2);

  await machine.sh('dpkg-deb -x $(ls /opt/checkout/.cache/debs/prometheus_*.deb | tail -1) /tmp/prometheus');
  const metrics = await machine.sh(
    'papply status --prometheus | /tmp/prometheus/usr/bin/promtool check metrics; papply status --prometheus',
  );
  expect(metrics).toContain('papply_last_run_success 1');
  expect(metrics).toContain(`commit="${commit}"`);
});

test('a monitoring user gets the status, but can read no secret and block no run', async () => {
  await site.configure({ 'state-dir': '/var/lib/elsewhere' });
  const commit = await site.push('master', motd('hello', "exec { '/bin/false s3cret': }"), {
    message: 'Mention s3cret',
  });
  await machine.papply('run');
  await machine.papply('pin master');

  const check = await asNobody('papply status --check');
  const code = `on master at ${commit.slice(0, 7)} |`;
  expect(check).toMatchObject({ code: 2, stderr: '', stdout: expect.stringContaining(`at stage apply; ${code}`) });
  expect((await machine.papply('status --check')).stdout).toContain(
    `; failing: Exec[/bin/false … at manifests/site.pp:2]; ${code}`,
  );
  const { stdout } = await asNobody('papply status --json');
  expect(JSON.parse(stdout)).toMatchObject({
    lastRun: { outcome: 'failed', branch: 'master' },
    pin: { ref: 'master' },
  });
  expect(stdout).not.toContain('s3cret');
  expect((await asNobody('papply show')).code).toBe(77);

  const everything = await machine.sh('find /var/lib/elsewhere /run/papply -type f -not -path "*/bytecode/*"');
  const readable = await asNobody(
    `sh -c 'for file; do test -r $file && echo $file; done' - ${everything.replaceAll('\n', ' ')}`,
  );
  expect(readable.stdout.trim().split('\n').sort()).toEqual([
    '/run/papply/status.json',
    '/var/lib/elsewhere/format',
    '/var/lib/elsewhere/status.json',
  ]);
  expect((await asNobody('flock /run/papply/lock true')).stderr).toContain('Permission denied');
});

test('a config file or state directory that others can write to is refused', async () => {
  await site.push('master', motd('hello'));
  await machine.sh('install -d -m 777 /srv/open; install -d -o nobody /srv/theirs');
  for (const [args, cure] of [
    ['--state-dir /srv/open', 'chmod go-w /srv/open'],
    ['--state-dir /srv/theirs/state', 'chown root /srv/theirs'],
  ]) {
    expect(await machine.papply(`run ${args}`)).toMatchObject({ code: 64, stderr: expect.stringContaining(cure) });
  }
  expect(await machine.sh('find /srv/open /srv/theirs -mindepth 1')).toBe('');

  await machine.sh('chmod 666 /etc/papply/config.yaml');
  expect(await machine.papply('run')).toMatchObject({
    code: 64,
    stderr: expect.stringContaining('chmod go-w /etc/papply/config.yaml'),
  });
  expect(await machine.exists('/srv/out/motd')).toBe(false);
});

test('a state directory of a newer format is refused untouched', async () => {
  await machine.write(`${STATE}/format`, '2\n');
  const snapshot = () => machine.sh(`find ${STATE} -printf '%p %C@\\n'`);
  const before = await snapshot();
  for (const command of ['run', 'fetch', 'plan', 'status', 'history', 'pin master', 'disable', 'daemon']) {
    expect(await machine.papply(command), command).toMatchObject({
      code: 64,
      stderr: expect.stringContaining('from a newer papply'),
    });
  }
  expect(await snapshot()).toBe(before);
});

test('the quick forms of status and --version say what the full commands do', async () => {
  await machine.papply('disable Lunch');
  for (const form of ['', '--json', '--check', '--prometheus']) {
    expect(await machine.papply(`status ${form}`), form).toEqual(await machine.papply(`status ${form} --no-debug`));
  }
  expect(await machine.sh('papply --version')).toBe(await machine.sh('papply --version --'));
  expect(await machine.papply('statsu')).toMatchObject({
    code: 64,
    stderr: expect.stringContaining('Did you mean "status"?'),
  });

  // The short way gives up without a word, so only this shows that it still serves once there is a run to tell of.
  await site.push('master', motd('hello'));
  await machine.sh('papply enable; papply run');
  const loadsMain = async (args) => (await machine.sh(`NODE_DEBUG=esm papply ${args} 2>&1`)).includes('dist/main.js');
  expect(await Promise.all(['status', 'fetch', 'status --no-debug'].map(loadsMain))).toEqual([false, false, true]);
});
