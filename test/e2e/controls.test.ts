import { expect, test } from 'vitest';
import { gated, openGate, reachGate } from '../support/gate.js';
import { until } from '../support/machine.js';
import { motd, PUPPET_STATE, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const run = async (args = '') => (await machine.papply(`run --json ${args}`)).json;
const status = async () => (await machine.papply('status --json')).json;
const DISABLE_LOCK = `${PUPPET_STATE}/agent_disabled.lock`;

test('papply and the Puppet agent disable each other', async () => {
  await site.push('master', motd('hello'));
  const said = await machine.papply('disable Debugging nginx --for 2h', { env: { SUDO_USER: 'ops' } });
  expect(said.stdout).toMatch(/Debugging nginx \(by ops at .* UTC, until .* UTC\)/);
  const agent = await machine.try('puppet agent --test --server localhost --waitforcert 0');
  expect(agent.output).toContain('Debugging nginx');
  expect(await run()).toMatchObject({ outcome: 'disabled', exitCode: 75 });
  expect(await machine.papply('run --quiet')).toMatchObject({ code: 75, output: '' });

  expect((await run('--ignore-disabled')).outcome).toBe('changed');
  expect((await status()).disabled).toMatchObject({ reason: 'Debugging nginx', by: 'ops' });
  expect((await machine.papply('enable')).stdout).toContain('Debugging nginx');

  await machine.sh('puppet agent --disable "By the agent"');
  expect((await machine.papply('run')).stderr).toContain('Runs are disabled: By the agent');
  await machine.write(DISABLE_LOCK, '{"disabled_mess');
  expect((await machine.papply('run')).stderr).toContain('is damaged');

  await machine.papply('disable --for 1s');
  await until(async () => (await status()).disabled === null);
  expect((await run()).outcome).toBe('unchanged');
  expect(await machine.exists(DISABLE_LOCK)).toBe(false);
});

test('a disable that arrives during a wait or a splay is honoured, and says that a run is still applying', async () => {
  await site.push('master', gated());
  const first = await machine.start('papply run');
  await reachGate(machine);
  const waiting = await machine.start('papply run --wait');
  await until(async () => (await waiting.output()).includes('Waiting for'));
  expect((await machine.papply('disable')).stdout).toContain('A run is still in progress');
  await openGate(machine);
  expect((await first.ended()).code).toBe(0);
  expect((await waiting.ended()).code).toBe(75);

  await machine.papply('enable');
  await machine.write('/etc/machine-id', 'fixed\n');
  const splaying = await machine.start('papply run --splay --splaylimit 20');
  await until(async () => (await splaying.output()).includes('Sleeping for'));
  await splaying.kill('STOP');
  expect((await machine.papply('fetch')).code).toBe(0);
  await machine.papply('disable');
  await splaying.kill('CONT');
  expect((await splaying.ended()).code).toBe(75);
});

test('pin --previous rolls back with no network, and a damaged pin fails safe', async () => {
  const good = await site.push('master', motd('good'));
  await run();
  expect((await machine.papply('pin --previous')).stderr).toContain('no earlier commit');
  await site.push('master', motd('regretted'));
  await run();
  await Promise.all([site.stopGit(), site.stopWeb()]);

  expect((await machine.papply('pin --previous --json')).json.pin.ref).toBe(good);
  expect(await run()).toMatchObject({ exitCode: 0, commit: good, environment: 'master', branchFrom: 'pin' });
  expect(await machine.read('/srv/out/motd')).toBe('good');

  await Promise.all([site.startGit(), site.startWeb(), machine.sh(`truncate -s 9 ${STATE}/pin.json`)]);
  expect(await run()).toMatchObject({
    exitCode: 1,
    commit: null,
    error: { message: expect.stringContaining('is damaged') },
  });
  expect(await machine.read('/srv/out/motd')).toBe('good');
});

test("no-op is never lost: not in puppet.conf's [agent], and not to a weaker source", async () => {
  await site.push('master', motd('hello', "file { '/srv/out/other': ensure => file, tag => 'risky' }"));
  await machine.write('/etc/puppet/puppet.conf', '[agent]\nnoop = True\nskip_tags = risky\n');
  expect(await run('--logdest /no/such/folder/log')).toMatchObject({ noop: true, resources: { pending: 1 } });
  await site.configure({ 'puppet-args': ['--no-noop'] });
  expect((await run('--noop')).noop).toBe(true);
  expect(await machine.sh('ls /srv/out')).toBe('');
});
