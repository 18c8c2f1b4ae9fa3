import { expect, test } from 'vitest';
import { outcomes, useFleet } from '../support/fleet.js';
import { motd } from '../support/site.js';

const CHECK = 'grep -v bad /srv/out/motd';
const { site, machine, hosts } = useFleet();

test('a rollout stops at a canary that goes back, and a rollback takes back the host that got the commit', async () => {
  await hosts.up('web1', 'web2');
  const settings = `health-check: ${CHECK}\nhealth-wait: 0\nauto-rollback: true`;
  await hosts.sh('web1', `echo '${settings}' >>/etc/papply/config.yaml`);
  // Going back restarts sshd on web2, and drops the connection.
  const drop = `exec { 'restart sshd':
    command => '/bin/sh -c "rm /srv/out/drop; kill $(pgrep -P $(cat /run/sshd.pid)) $(cat /run/sshd.pid)"',
    onlyif  => '/usr/bin/test -e /srv/out/drop',
  }`;
  const good = (await site.push('master', motd('good', drop))).slice(0, 7);
  await Promise.all(['web1', 'web2'].map((host) => hosts.sh(host, 'papply run')));
  const bad = (await site.push('master', motd('bad', "file { '/srv/out/stray': content => '' }"))).slice(0, 7);

  const rollout = await machine.papply('fleet run --branch master --canary 1 web1 web2');
  expect(rollout.code).toBe(1);
  expect(rollout.stdout).toMatch(new RegExp(`^web1 +rolled back +master +${good} .*\\nweb2 +not-started`, 'm'));
  expect(rollout.stdout).toContain(`web1\n  Health check failed: ${CHECK}`);
  expect(rollout.stdout).toContain('they stay as it left them:\n    File[/srv/out/stray]');
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['good', 'good']);

  // A scheduled run waits for no canary.
  const [again] = await Promise.all([
    machine.papply('fleet run --json --branch master --canary 1 web1 web2'),
    hosts.sh('web2', 'papply run; touch /srv/out/drop'),
  ]);
  expect([again.code, outcomes(again)]).toEqual([1, { web1: 'held-back', web2: 'not-started' }]);
  expect(again.json.hosts[0].error.message).toContain('rejected by auto-rollback');
  expect(await hosts.motd('web2')).toBe('bad');

  await site.stopGit();
  const back = await machine.papply(`fleet rollback ${bad} --reason='--it $broke "so"' web1 web2`);
  expect(back.code, back.output).toBe(0);
  expect(back.stderr).toContain('web2: the connection was lost');
  expect(back.stdout).toMatch(new RegExp(`^web1 +stayed +master +${good} .*\\nweb2 +went-back +master +${good}`, 'm'));
  expect(await hosts.motd('web2')).toBe('good');

  const status = await machine.papply('fleet status web1 web2');
  expect(status.code).toBe(0);
  expect(status.stdout).toMatch(/^web1 +unchanged .* held back\nweb2 +rolled back .* held back$/m);
  expect(status.stdout).toContain('Reason: --it $broke "so"');
  expect(status.stdout).toContain('; 2 behind');

  await machine.sh('papply fleet status web1 web2 --html /srv/fleet.html');
  const page = await machine.read('/srv/fleet.html');
  expect(page).toMatch(new RegExp(`Rolled back from <code[^>]*>${bad}</code>.*?on 2 machines`, 's'));
  expect(page).not.toContain(CHECK);

  const history = await machine.papply("fleet history --resource /srv/out/stray --since 1h --events 'web[1-2]'");
  expect(history.code, history.output).toBe(0);
  expect(history.stdout).toMatch(new RegExp(`^web1\\n.* rejected ${bad}, by auto-rollback\\n.*\\n.* rolled back `));
  expect(history.stdout).toMatch(/^web2\n.* by fleet \(root\)\n +--it \$broke "so"$/m);
  expect(history.stdout).toContain('/srv/out/stray changed or failed on 2 hosts: web1, web2.');
  const [, id] = /run (\w{4}) +rolled back/.exec(history.stdout);
  const shown = await machine.papply(`fleet show web1 ${id}`);
  expect(shown.stdout).toMatch(/^Started by +fleet \(root\)$.*^Rest of the log\n.*Applied catalog/ms);
  expect(shown.stdout).toContain('papply fleet run --ignore-rejected web1');

  const lift = async (...names) => outcomes(await machine.papply(`fleet lift ${bad} --json ${names.join(' ')}`));
  expect([await lift('web1'), await lift('web1', 'web2')]).toEqual([
    { web1: 'changed' },
    { web1: 'unchanged', web2: 'changed' },
  ]);
});
