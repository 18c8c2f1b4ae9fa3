import { expect, test } from 'vitest';
import { useFleet } from '../support/fleet.js';
import { quote } from '../support/machine.js';
import { motd } from '../support/site.js';

const { site, machine, hosts } = useFleet();

test('each host gets the commit of its own branch, and only those that got a bad one go back', async () => {
  await hosts.up('web1', 'web2');
  const stable = await site.push('stable', motd('stable'));
  const good = await site.push('master', motd('good'));
  const configure = (host, line) => hosts.sh(host, `echo ${quote(line)} >>/etc/papply/config.yaml`);
  await configure('web1', 'environments: {production: master}');
  await configure('web2', 'environments: {production: stable}\nbranch: master');

  const mapped = await machine.papply('fleet run --json --environment production --canary 1 web1 web2');
  expect(mapped.json.hosts).toMatchObject([
    { run: { commit: good } },
    { run: { commit: stable }, notes: [expect.stringMatching(/^Scheduled runs will go back to master\./)] },
  ]);

  await hosts.sh('web2', 'papply run');
  await site.push('master', motd('bad'));
  await hosts.sh('web1', 'papply run');
  // The first pin loses its answer, and is applied before the controller can reconnect.
  const real = (await hosts.sh('web1', 'command -v papply')).trim();
  const flaky = `#!/bin/sh
    if [ "$1" = pin ] && mkdir /tmp/gate/dropped; then
      ${real}.real "$@" >/dev/null; ${real}.real run >/dev/null 2>&1; kill $(pgrep -P $(cat /run/sshd.pid)); exit 255
    fi
    echo "$1" >>/tmp/gate/asked; exec ${real}.real "$@"`;
  await hosts.sh('web1', `mv ${real} ${real}.real; echo ${quote(flaky)} >${real}; chmod +x ${real}`);

  const back = await machine.papply('fleet pin --previous web1 web2');
  expect(back.code, back.output).toBe(0);
  expect(back.stderr).toContain('web1: the connection was lost');
  expect(await machine.read('/tmp/gate/asked')).not.toContain('pin');
  expect(back.stdout).toMatch(new RegExp(`^web1\\n  Its next run rolls it back from \\w+ to ${good.slice(0, 7)}`, 'm'));
  expect(back.stdout).toMatch(/^web2\n {2}It is not on .* so it is pinned where it is/m);
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['good', 'good']);

  const again = await machine.papply('fleet pin --previous --json web1 web2 web5');
  const kept = { outcome: 'unchanged', pin: { ref: good }, was: { ref: good } };
  expect(again.json.hosts).toMatchObject([kept, kept, { outcome: 'unreachable' }]);
});

test('a manifest that restarts sshd and drops the connection does not lose the result', async () => {
  await hosts.up('web1');
  const restart = `exec { 'restart sshd':
    command => '/bin/sh -c "kill $(pgrep -P $(cat /run/sshd.pid)) $(cat /run/sshd.pid)"',
    before  => File['/srv/out/motd'],
  }`;
  await site.push('master', motd('survived', restart));

  const { code, json, stderr } = await machine.papply('fleet run --json web1');

  expect(stderr).toContain('web1: the connection was lost; reconnecting');
  expect([code, json.hosts[0].run.resources.changed]).toEqual([0, 2]);
  expect(await hosts.motd('web1')).toBe('survived');
  expect((await hosts.sh('web1', 'papply history --json')).match(/"startedAt"/g)).toHaveLength(1);
});
