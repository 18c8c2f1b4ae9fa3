import { expect, test } from 'vitest';
import { gated, openGate, reachGate } from '../support/gate.js';
import { until } from '../support/machine.js';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();

test('a plan shows values and diffs, hides secrets, and leaves every trace of the last run alone', async () => {
  const files = (word, more = '') =>
    motd(
      `same\\n${word}\\n`,
      `file { '/srv/out/secret': content => Sensitive('s3cret-${word}') }
      file { '/srv/out/quiet': content => 's3cret-${word}', show_diff => false, mode => '${word === 'old' ? '0644' : '0600'}' }
      ${more}`,
    );
  await site.configure({ 'report-url': 'http://autoserver/reports', noop: false });
  await site.push('master', files('old'));
  await machine.papply('run');
  await machine.papply('disable');
  await site.push(
    'master',
    files('new', "class extra { file { '/srv/out/fresh': content => 'x', noop => false } } include extra"),
  );
  const traces = () =>
    machine.sh(
      `find /srv/out /srv/site/reports /var/cache/puppet/{state,public} ${STATE}/{history,environments,applied.json,status.json} ! -type d -printf '%p %l %C@\\n'`,
    );
  const before = await traces();

  const { code, stdout, output } = await machine.papply('plan --detailed-exitcodes');
  expect(code).toBe(2);
  expect(stdout).toMatch(/~ File\[\/srv\/out\/motd\] would be changed\n +content:\n +@@.*\n +same\n +-old\n +\+new\n/);
  expect(stdout).toContain('mode: 0644 → 0600');
  expect(stdout).toContain('+ File[/srv/out/fresh] would be created');
  expect(stdout).toMatch(/Plan for master at \w{7} "Change master": 4 to change, 0 failing/);
  expect(output).not.toContain('s3cret');

  const plain = await machine.papply('plan --json -- --no-noop');
  expect(plain.json).toMatchObject({ outcome: 'pending', exitCode: 0, noop: true, resources: { pending: 4 } });
  expect(plain.output).not.toContain('+new');
  const withDiffs = await machine.papply('plan --json --diff');
  expect(withDiffs.json.changes[0].diff).toContain('+new');
  expect(withDiffs.output).not.toContain('s3cret');

  await site.push('master', { 'manifests/site.pp': 'include broken' });
  expect((await machine.papply('plan --json')).json).toMatchObject({
    exitCode: 1,
    fallback: false,
    error: { stage: 'compile' },
  });
  expect(await traces()).toBe(before);
  expect(await machine.exists(`${STATE}/environments/master/manifests/site.pp`)).toBe(true);
});

test('a plan waits for a run in progress, and takes the branch that it is asked for', async () => {
  await site.push('canary', motd('canary'));
  await site.push('master', gated());
  await machine.papply('pin master');
  const run = await machine.start('papply run');
  await reachGate(machine);
  const plan = await machine.start('papply plan --branch canary');
  await until(async () => (await plan.output()).includes('Waiting for'));
  await openGate(machine);
  await run.ended();
  expect(await plan.ended()).toMatchObject({ code: 0, output: expect.stringMatching(/-finished[\s\S]*\+canary/) });
});
