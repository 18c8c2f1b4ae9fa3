import { expect, test } from 'vitest';
import { gated, openGate, reachGate } from '../support/gate.js';
import { watchRecovery } from '../support/recovery.js';
import { motd, PUPPET_STATE, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const lastRun = async () => (await machine.papply('status --json')).json.lastRun;

test('a state directory that is deleted during a run is made again', async () => {
  const expectRecovery = await watchRecovery(site, machine);
  const { 'manifests/site.pp': manifest } = gated();
  await site.push('master', {
    'manifests/site.pp': `${manifest} file { '/srv/out/copy': source => 'puppet:///modules/m/file', require => Exec['gate'] }`,
    'modules/m/files/file': '',
  });
  const run = await machine.start('papply run');
  await reachGate(machine);
  await machine.sh(`rm -r ${STATE}`);
  await openGate(machine);
  expect((await run.ended()).code).toBe(4);
  expect((await lastRun()).outcome).toBe('failed');
  await expectRecovery();
});

test("a damaged git cache is rebuilt, and git's stale locks are cleared", async () => {
  await site.push('master', motd('first'));
  const damage = {
    'stale locks': 'touch refs/heads/master.lock packed-refs.lock config.lock shallow.lock',
    'a pack cut short': 'truncate -s 40 objects/pack/*.pack',
    'no objects': 'rm -r objects/pack/*',
    'an empty ref': ': > refs/heads/master',
    'a lost list of shallow commits': 'rm shallow',
    'an empty HEAD': ': > HEAD',
    'an empty config': ': > config',
    'a config that is noise': 'echo "[[[" > config',
  };
  for (const [name, script] of Object.entries(damage)) {
    await machine.papply('fetch');
    await machine.sh(`cd ${STATE}/git/*.git; ${script}`);
    const commit = await site.git(
      `echo "# ${name}" >> manifests/site.pp; git commit -qam Next; git push -q origin HEAD:master; git rev-parse HEAD`,
    );
    const { json, output } = await machine.papply('fetch --json');
    expect(json.commit, `${name}\n${output}`).toBe(commit);
  }
});

test.each([
  ['empty', 'truncate -s 0'],
  ['cut short', 'truncate -s -9'],
])('state files that are all %s do not stop the next run', async (_, spoil) => {
  const expectRecovery = await watchRecovery(site, machine);
  await expectRecovery();
  await machine.sh(`cd ${STATE}; cp status.json running.json; cp status.json /run/papply/holder.json; echo 1 > ${PUPPET_STATE}/agent_catalog_run.lock
    find . /run/papply ${PUPPET_STATE} -type f -not -path './releases/*/*' -not -path './git/*' -exec ${spoil} {} +`);
  for (const command of ['status', 'history']) expect((await machine.papply(command)).code).toBe(0);
  await expectRecovery();
});

test('a manifest that prints 200 MB goes through a small heap, and its stored log is capped', async () => {
  await site.push('master', {
    ...motd('after the flood', 'flood()'),
    'modules/m/lib/puppet/functions/flood.rb': `Puppet::Functions.create_function(:flood) do
      def flood
        100_000.times { puts 'x' * 1000 }
        100.times { print 'y' * 1_000_000 }
        puts
      end
    end`,
  });
  const printed = await machine.sh('NODE_OPTIONS=--max-old-space-size=48 papply run | wc -c');
  expect(Number(printed)).toBeGreaterThan(200_000_000);
  expect(await machine.read('/srv/out/motd')).toBe('after the flood');
  expect(Number(await machine.sh(`cat ${STATE}/history/*.log | wc -c`))).toBeLessThan(1_000_000);
  expect(await machine.sh('papply show | tail -3')).toContain('Applied catalog');
});

test('a clock that jumps either way hides no run and skips none', async () => {
  const expectRecovery = await watchRecovery(site, machine);
  for (const jump of ['+400d', '-400d']) {
    await site.push('master', motd(jump, "exec { '/bin/false': }"));
    const env = { FAKETIME_DONT_FAKE_MONOTONIC: '1', NO_FAKE_STAT: '1' };
    expect((await machine.try(`faketime -f ${jump} papply run`, { env })).code).toBe(4);
    expect((await lastRun()).outcome).toBe('failed');
    await expectRecovery(jump);
    expect((await machine.papply('status --check')).code).toBe(0);
  }
});
