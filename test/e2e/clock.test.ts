import { expect, test } from 'vitest';
import { motd, PUPPET_STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const env = { FAKETIME_DONT_FAKE_MONOTONIC: '1', NO_FAKE_STAT: '1' };

test('a window is open when `date` says so, however the zone was set, and after an update of tzdata', async () => {
  await site.push('master', motd('first'));
  await machine.papply('run');
  await site.push('master', motd('second'));
  const hours = (from, to) => `$(date -d '${from} min' +%H:%M)-$(date -d '${to} min' +%H:%M)`;
  // A poll that is skipped says how long the commit waits, and starts no Puppet.
  const waits = async (window) => (await machine.papply(`run --if-changed --json --window "${window}"`)).json;

  // As with a container's bind mount, the link still has the name UTC.
  await machine.sh(
    'ln -sfn /usr/share/zoneinfo/Etc/UTC /etc/localtime; cp /usr/share/zoneinfo/Asia/Tokyo /etc/localtime',
  );
  const minutesUntilOpen = async (window) => (Date.parse((await waits(window)).heldUntil) - Date.now()) / 60_000;
  expect(await minutesUntilOpen(hours(200, 220))).toBeCloseTo(200, -1);

  await machine.sh(`echo 'Zone Asia/Tokyo 11:00 - JST' | zic -d /usr/share/zoneinfo -
    ln -sfn /usr/share/zoneinfo/Asia/Tokyo /etc/localtime`);
  for (const zone of ['', 'Asia/Tokyo', 'asia/tokyo'])
    expect(await minutesUntilOpen(`${hours(200, 220)} ${zone}`)).toBeCloseTo(200, -1);
  expect((await machine.papply('disable --until 2099-01-01 --json')).json.disabled.until).toMatch('2098-12-31T13:00');
  await machine.papply('enable');

  await machine.sh('rm /usr/share/zoneinfo/Asia/Kathmandu /usr/share/zoneinfo/Asia/Katmandu -f');
  const withoutTzdata = await machine.papply('disable --until "2099-01-01 Asia/Kathmandu" --json');
  expect(withoutTzdata.json.disabled.until).toMatch('2098-12-31T18:15');
});

test('one run with the clock a month ahead gets through no disable and no freeze', async () => {
  const runAhead = (by) => machine.try(`faketime -f ${by} papply run --if-changed`, { env });
  await site.push('master', motd('frozen'));
  await machine.sh('papply run; papply pin --current --for 3d; papply disable --for 1d');
  await site.push('master', motd('new'));

  expect(await runAhead('+30d')).toMatchObject({
    code: 75,
    stderr: expect.stringContaining('so the disable still applies'),
  });
  const status = await machine.try('faketime -f +30d papply status', { env });
  expect(status.output).toContain('correcting it brings the disable back');
  expect((await runAhead('-30d')).stderr).toMatch(/before the disable was set.*papply enable/s);
  // A clock that is only a little ahead cannot be told from a right one.
  expect((await runAhead('+2d')).code).toBe(0);
  expect((await machine.papply('run')).code).toBe(75);
  expect(await machine.exists(`${PUPPET_STATE}/agent_disabled.lock`)).toBe(true);

  await machine.papply('enable');
  expect(await runAhead('+90d')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('so the pin still applies'),
  });
  expect(await machine.read('/srv/out/motd')).toBe('frozen');
});

test('a clock that jumps ahead ends no soak, and putting it right loses none', async () => {
  await site.push('production', motd('old'));
  await site.push('canary', motd('new'));
  await site.configure({ branch: 'canary', certname: 'node1', 'check-in': '/srv/out' });
  const repo = await site.git('git remote get-url origin');
  await machine.sh('papply run');
  /** A poll confirms the commit, and then promote judges it, both with that clock. */
  const judgedAt = async (clock, soak) => {
    const promote = `promote canary production --repo ${repo} --from /srv/out --soak ${soak} --dry-run --json`;
    const { stdout } = await machine.try(
      `faketime -f ${clock} sh -c 'papply run --if-changed >&2; papply ${promote}'`,
      { env: { ...env, GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' } },
    );
    return JSON.parse(stdout).steps[0];
  };

  await machine.sh('sleep 1');
  const ahead = await judgedAt('+2h', '1h');
  expect(ahead).toMatchObject({ state: 'waiting', hosts: [{ standing: 'soaking' }] });
  const { soaked } = ahead.hosts[0];
  expect(soaked).toBeGreaterThanOrEqual(1);
  expect(await judgedAt('+0', `${soaked}s`)).toMatchObject({ state: 'promoted' });
});
