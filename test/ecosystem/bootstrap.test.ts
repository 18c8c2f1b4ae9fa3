import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { FILE, outcomes, TIMER, UNITS, useBootstrap } from '../support/bootstrap.js';
import { until } from '../support/machine.js';
import { CONFIG, motd } from '../support/site.js';

const { site, machine, scheduleFiles, verify } = useBootstrap();

test('changing the schedule removes the old one, and naming none keeps the one in place', async () => {
  await site.push('master', motd('master'));
  const change = async (flags) => {
    const { code, output } = await machine.papply(`bootstrap --no-run ${flags}`);
    expect(code, output).toBe(0);
    return scheduleFiles();
  };

  // As under Anaconda, which mounts its own /run into the new system.
  const installer = await machine.sh(`mkdir -p /run/systemd/system; trap 'rmdir /run/systemd/system' EXIT
    SYSTEMD_OFFLINE=1 papply bootstrap --no-run --schedule systemd 2>&1`);
  expect(installer).toContain('The first scheduled run is at the next boot.');
  expect(await scheduleFiles()).toEqual(TIMER);
  const noCron = await machine.without('/usr/sbin/cron', () =>
    machine.papply('bootstrap --no-run --no-install --schedule cron'),
  );
  expect([noCron.stderr, await scheduleFiles()]).toEqual([
    expect.stringContaining('The systemd schedule stays'),
    TIMER,
  ]);
  expect(await change('--schedule daemon --poll 1m')).toEqual([
    `${UNITS}/multi-user.target.wants/papply-daemon.service`,
    `${UNITS}/papply-daemon.service`,
  ]);
  expect(await verify('papply-daemon.service')).toBe('');
  expect(await change('--schedule cron')).toEqual(['/etc/cron.d/papply']);
  expect(await change('--interval 2h --no-splay')).toEqual(['/etc/cron.d/papply']);
  expect(await machine.read('/etc/cron.d/papply')).toMatch(/^0 \*\/2 \* \* \* root .* --no-splay$/m);
  await site.stopGit();
  await machine.sh(`echo 'brnach: x' >>${FILE}`);
  expect(await change('--schedule none')).toEqual([]);
  expect(await machine.exists('/srv/out/motd')).toBe(false);
});

test('it applies as localhost only when --certname says so, and one-off flags stay out of the config', async () => {
  const commit = await site.push('master', motd("${trusted['certname']}"));
  await machine.sh('hostname localhost.localdomain');

  const refused = await machine.papply('bootstrap --json');
  expect(refused.json).toMatchObject({ exitCode: 64, runs: [], schedule: null });
  expect(refused.stderr).toMatch(/called localhost.*--certname/s);
  expect(await scheduleFiles()).toEqual([]);

  const meant = await machine.papply(`bootstrap --certname localhost --noop --ref ${commit} --json`);
  expect(outcomes(meant.json)).toEqual(['pending']);
  expect(meant.stderr).toContain('Scheduled runs will apply without --noop, --ref');
  expect(parse(await machine.read(FILE))).toEqual({ ...CONFIG, certname: 'localhost' });
});

test('it waits for the servers, but only within its bound, and stops at --max-runs', async () => {
  await site.push('master', motd('late', "exec { '/bin/true': }"));
  await Promise.all([site.stopGit(), site.stopWeb()]);

  const gaveUp = await machine.papply('bootstrap --no-run --max-wait 1s --json');
  expect(gaveUp.json).toMatchObject({ exitCode: 1, fetched: null, schedule: { kind: 'systemd' } });
  expect(gaveUp.json.error.hint).toContain('Gave up after 1s');

  const waiting = await machine.start('papply bootstrap --max-runs 2');
  await until(async () => (await waiting.output()).includes('Trying again for up to 5m'));
  await site.startWeb();
  await site.startGit();
  const { code, output } = await waiting.ended();

  expect(code).toBe(0);
  expect(output).toContain('Still changing after 2 runs');
  expect((await machine.papply('history --json')).json.map(({ outcome }) => outcome)).toEqual(['changed', 'changed']);
});

test('a working config stays until the new settings have proved their access', async () => {
  await site.push('master', motd('master'));
  await site.push('canary', motd('canary'));
  const before = await machine.read(FILE);

  await machine.write('/srv/enc', '#!/bin/sh\necho environment: master', '755');
  const typo = await machine.papply('bootstrap --branch canry --enc /srv/enc --schedule cron');
  expect(typo).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/"canary"\?\n.*config.yaml and the schedule are unchanged/),
  });
  expect([await machine.read(FILE), await scheduleFiles()]).toEqual([before, []]);

  // This proxy is not needed, so it is not saved.
  await machine.sh('https_proxy=autoserver:1 papply bootstrap --branch canary --no-run --schedule none');
  expect(parse(await machine.read(FILE))).toEqual({ ...CONFIG, branch: 'canary' });

  const env = { GIT_SSH_COMMAND: 'ssh -i /srv/site/readonly' };
  await machine.write(FILE, 'repo: /srv/site/work/puppet\n');
  const borrowed = await machine.papply('bootstrap --repo gitolite3@autoserver:puppet.git --no-run --schedule none', {
    env,
  });
  expect(borrowed).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("will not have this shell's GIT_SSH_COMMAND"),
  });
});
