import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { gated, openGate, reachGate } from '../support/gate.js';
import { until } from '../support/machine.js';
import { motd, PUPPET_STATE, REPORT, SUMMARY, useSite } from '../support/site.js';

const { site, machine } = useSite();
const status = async () => (await machine.papply('status --json')).json;
const AGENT_LOCK = `${PUPPET_STATE}/agent_catalog_run.lock`;
/** An agent with no certificate never gets as far as its lock, so this asks the code that it would use. */
const agentSeesLock = () =>
  machine.sh(
    `ruby -rpuppet -rpuppet/util/pidlock -e 'Puppet.initialize_settings; p Puppet::Util::Pidlock.new("${AGENT_LOCK}").locked?'`,
  );

test('a second run exits 75 and names the first, or with --wait runs after it', async () => {
  await site.push('master', gated());
  const first = await machine.start('papply run');
  await reachGate(machine);
  expect(await first.output()).toContain('Compiled catalog');
  const { running } = await status();
  expect(running.pid).toBe(first.pid);

  const second = await machine.papply('run --json');
  expect(second.json).toMatchObject({ outcome: 'busy', exitCode: 75 });
  expect(second.stderr).toContain(`${running.id} (pid ${first.pid})`);
  expect(await machine.papply('run --quiet')).toMatchObject({ code: 75, output: '' });
  expect((await machine.papply('run --wait 1s')).code).toBe(75);
  expect((await machine.papply('run --background')).code).toBe(75);
  expect(await agentSeesLock()).toBe('true');

  const waiting = await machine.start('papply run --wait --json');
  await until(async () => (await waiting.output()).includes('Waiting for'));
  await openGate(machine);
  expect((await first.ended()).code).toBe(0);
  expect((await waiting.ended()).code).toBe(0);
  expect((await machine.papply('history --json')).json).toHaveLength(2);
  expect(await machine.exists(AGENT_LOCK)).toBe(false);
});

test("a real agent's run lock is honoured, and a dead one's is not", async () => {
  await site.push('master', motd('hello'));
  await machine.sh(`mkdir -p ${PUPPET_STATE}`);
  const agent = await machine.start(`ruby -e 'require "puppet"; require "puppet/util/pidlock"
    Puppet::Util::Pidlock.new("${AGENT_LOCK}").lock; sleep'`);
  await until(() => machine.read(AGENT_LOCK));
  const busy = await machine.papply('run');
  expect(busy.code).toBe(75);
  expect(busy.stderr).toContain(`a Puppet agent (pid ${agent.pid})`);

  await agent.stop('KILL');
  expect((await machine.papply('run')).code).toBe(0);
});

test('--background returns once the run holds the lock, and show --wait follows it', async () => {
  await site.push('master', gated());
  const { code, stdout } = await machine.papply('run --background');
  const id = stdout.trim();
  expect(code).toBe(0);
  expect((await status()).running.id).toBe(id);
  expect((await machine.papply(`show ${id} --json`)).json).toMatchObject({ id, running: true, outcome: null });

  await openGate(machine);
  const { json } = await machine.papply(`show ${id} --wait --json`);
  expect(json).toMatchObject({
    id,
    outcome: 'changed',
    running: false,
    log: expect.stringContaining('File[/srv/out/motd]'),
  });
});

test.each([
  ['SIGTERM', 143],
  ['SIGINT', 130],
  ['--timeout', 1],
])('%s stops Puppet and its commands, and leaves no green summary', async (how, exitCode) => {
  await site.push('master', gated());
  const run = await machine.start(`papply run ${how === '--timeout' ? '--timeout 15' : ''}`);
  if (how !== '--timeout') {
    await reachGate(machine);
    await run.kill(how);
  }
  expect((await run.ended()).code).toBe(exitCode);
  expect(await machine.processes(/srv\/out\/go|puppet apply/)).toEqual([]);
  expect(await machine.exists('/srv/out/motd')).toBe(false);
  expect((await status()).lastRun).toMatchObject({ outcome: 'failed', exitCode, error: { stage: 'apply' } });
  expect(parse(await machine.read(SUMMARY))).toMatchObject({ version: { config: null }, resources: { total: 0 } });
  expect(await machine.read(REPORT)).toMatch(/^status: failed/m);
});

test('a Puppet that outlives a killed papply counts as running, and goes on to its end', async () => {
  await site.push('master', gated());
  const run = await machine.start('papply run');
  await reachGate(machine);
  await run.stop('KILL');

  expect((await machine.papply('run')).code).toBe(75);
  expect(await status()).toMatchObject({ running: { command: 'run' }, lastRun: { outcome: 'failed' } });
  expect(await agentSeesLock()).toBe('true');
  await openGate(machine);
  expect((await machine.papply('run --wait --json')).json.changes.map(({ resource }) => resource)).toEqual([
    'Exec[gate]',
  ]);
  expect((await machine.papply('history --json')).json[1].error.message).toContain('was killed');
});

test('a service that Puppet started neither keeps papply waiting nor holds its lock', async () => {
  await site.push('master', {
    ...motd('hello', 'exec { \'/bin/sh -c "setsid sleep 601 >/dev/null 2>&1 &"\': }'),
    // Ruby code passes on Puppet's own output and every open descriptor, which an exec does not.
    'modules/rude/lib/facter/rude.rb': "Process.detach(spawn('setsid', 'sleep', '602', close_others: false))",
  });
  expect((await machine.try('papply run | cat')).code).toBe(0);
  expect((await machine.processes(/sleep 60[12]$/)).length).toBeGreaterThanOrEqual(2);
  expect((await machine.papply('fetch')).code).toBe(0);
});

test('a closed stdout or a lost terminal does not break off a run', async () => {
  await site.push('master', gated());
  const run = await machine.start("bash -c 'exec papply run --verbose > >(head -1) 2>&1'");
  await reachGate(machine);
  await run.kill('HUP');
  await openGate(machine);
  expect((await run.ended()).code).toBe(0);
  expect(await machine.read('/srv/out/motd')).toBe('finished');
});
