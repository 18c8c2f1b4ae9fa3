import { expect, test } from 'vitest';
import { closeGate, gated, openGate, reachGate } from '../support/gate.js';
import { until } from '../support/machine.js';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const PID_FILE = '/run/puppet/agent.pid';
const count = async (shelf) => Number(await machine.sh(`ls ${STATE}/${shelf} 2>/dev/null | grep -c json || true`));
const runsReach = (runs) => until(async () => (await count('history')) >= runs, 120);
const motdBecomes = (text) => until(async () => (await machine.read('/srv/out/motd')) === text, 120);

async function twoMorePolls() {
  await machine.sh(`rm -rf ${STATE}/attempts`);
  await until(async () => (await count('attempts')) >= 2, 120);
}

async function stop(daemon) {
  expect((await daemon.stop()).code).toBe(0);
  // A run that has only just been started does not have its name yet.
  await until(async () => (await machine.processes(/puppet-papply|bin\/run\.js/)).length === 0);
}

test('a poll lands a push, and retries neither a commit that failed nor an outage', async () => {
  await site.push('master', motd('one'));
  const daemon = await machine.start('papply daemon --interval 1h --poll 1s');
  await motdBecomes('one');
  await daemon.kill('STOP');
  await machine.papply('show --wait');
  await site.push('master', motd('two'));
  await machine.papply('run --noop --wait');
  await daemon.kill('CONT');
  await motdBecomes('two');

  await site.push('master', { 'manifests/site.pp': 'include broken' });
  await runsReach(4);
  await twoMorePolls();
  expect(await count('history')).toBe(4);

  await site.push('master', motd('three'));
  await runsReach(5);
  await site.stopGit();
  await runsReach(6);
  await twoMorePolls();
  expect(await count('history')).toBe(6);
  await site.startGit();
  await runsReach(7);
  expect((await machine.papply('status --check')).code).toBe(0);
  await stop(daemon);
});

test('it is the only daemon, runs on SIGUSR1, and leaves a run to finish on SIGTERM', async () => {
  await site.push('master', gated());
  const daemon = await machine.start('papply daemon --interval 1h');
  await reachGate(machine);
  expect(await machine.read(PID_FILE)).toBe(String(daemon.pid));
  expect(await machine.papply('daemon')).toMatchObject({
    code: 75,
    stderr: expect.stringContaining(`pid ${daemon.pid}`),
  });

  // Several signals during a run ask for one more.
  await daemon.kill('USR1');
  await daemon.kill('USR1');
  await openGate(machine);
  await runsReach(2);

  await closeGate(machine);
  await site.push('master', gated('after the daemon'));
  await daemon.kill('USR1');
  await reachGate(machine);
  expect((await daemon.stop('TERM')).code).toBe(0);
  expect(await machine.exists(PID_FILE)).toBe(false);
  await openGate(machine);
  expect((await machine.papply('show --wait --json')).json.outcome).toBe('changed');
  expect(await machine.read('/srv/out/motd')).toBe('after the daemon');
  const runs = (await machine.papply('history --json')).json;
  expect(runs.map(({ startedBy }) => startedBy.trigger)).toEqual(['signal', 'signal', 'schedule']);
});

test('SIGHUP reads the config again, and keeps the old one if the new is bad', async () => {
  await site.push('master', motd('${facts[role]}'));
  await site.configure({ interval: '1h', fact: { role: 'old' } });
  const daemon = await machine.start('papply daemon');
  await runsReach(1);

  await machine.write('/etc/papply/config.yaml', '', '600');
  await daemon.kill('HUP');
  await until(async () => (await daemon.output()).includes('Keeping the old config'));
  await machine.sh('rm /srv/out/motd');
  await daemon.kill('USR1');
  await motdBecomes('old');

  await site.configure({ interval: '1s', fact: { role: 'new' } });
  await daemon.kill('HUP');
  await motdBecomes('new');
  await stop(daemon);
});
