import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serving } from '../support/check-ins.js';
import { QuickMachine, says } from '../support/quick.js';

function checkingIn(settings = {}) {
  const machine = new QuickMachine();
  const store = join(machine.home, 'store');
  machine.write('store/README', '');
  machine.configure({ branch: 'master', 'check-in': store, ...settings });
  const story = () => JSON.parse(machine.read('store/node1.json'));
  return { machine, store, story };
}

/** A machine checks in after runs and holds, with names and no messages, and a poll only with news. */
async function withGoodStore() {
  const check = 'test -e ~/out/well || { echo SECRET-OUTPUT; exit 1; } # SECRET-ARGUMENT';
  const { machine, store, story } = checkingIn({ 'health-check': check, 'health-wait': 0, 'auto-rollback': true });
  machine.write('out/well', '');
  const good = machine.push('master', says('one', { files: { 'out/conf': 'SECRET-VALUE' } }), 'Add the conf');
  await machine.run();
  const first = story();
  expect(first).toMatchObject({
    format: 1,
    certname: 'node1',
    versions: { papply: expect.stringMatching(/^\d+\./), puppet: '8.0.0' },
    status: { interval: 1800, lastWholeRun: { commit: good, health: { ok: true } } },
    runs: [{ outcome: 'changed', subject: 'Add the conf', changed: ['File[out/conf]'] }],
  });

  expect((await machine.run('--if-changed')).outcome).toBe('skipped');
  expect(story().at).toBe(first.at);
  expect((await machine.run('--if-changed --interval 1s')).outcome).toBe('skipped');
  expect(story().status.lastCheckAt).not.toBeNull();

  machine.remove('out/well');
  await machine.run();
  expect(story().runs[0]).toMatchObject({ outcome: 'failed', cause: 'health check failed: test …' });
  expect(machine.read('store/node1.json')).not.toContain('SECRET');

  // It keeps its name through a typo.
  const config = machine.read(machine.configFile);
  machine.write(machine.configFile, config.replace('certname', 'certnme'));
  await machine.papply('disable Looking');
  const disabled = story();
  expect(disabled.status.disabled.reason).toBe('Looking');
  await machine.run();
  expect(story().at > disabled.at).toBe(true);
  machine.write(machine.configFile, config);
  // It leaves no node2.json.
  await machine.run('--noop --certname node2');
  await machine.papply('pin --current');
  expect(story().status.pin.commit).toBe(good);
  await machine.papply('rollback 1234567 --reason Ahead');
  expect(story().status.rejected).toMatchObject([{ commit: '1234567', reason: 'Ahead' }]);

  const seen = await machine.papply(`fleet status --json --from ${store}`);
  expect([seen.code, seen.json.hosts[0].conditions]).toEqual([1, ['failing', 'disabled', 'pinned']]);
  expect(readdirSync(store).sort()).toEqual(['README', `node1.${first.installation.id}.installation`, 'node1.json']);
  expect(machine.read(`store/node1.${first.installation.id}.installation`)).toBe(machine.read('store/node1.json'));
}

/** A store that stalls or is gone costs a warning, shows in the status, and is told all by the next poll. */
async function withBadStore() {
  const requests = [];
  const url = await serving((request) => requests.push([request.method, request.url, request.headers.authorization]));
  const { machine, store, story } = checkingIn();
  machine.write('token', 'node1:pass word\r\n');
  machine.push('master', says('one'));

  const stalled = await machine.papply(`run --check-in ${url} --check-in-token-file token`);
  expect(stalled.code).toBe(0);
  expect(stalled.stderr).toMatch(/Warning: Could not check in\. .*node1\.json stalled: timed out after [1-9] s/);
  // One as it begins the new commit, and one at the end.
  expect(requests).toEqual(Array(2).fill(['PUT', '/dav/node1.json', `Basic ${btoa('node1:pass word')}`]));
  expect((await machine.papply('status')).stdout).toMatch(/Check-in +failed .*; none has arrived yet\n.*stalled/);

  machine.remove(store);
  const bootstrap = await machine.papply('bootstrap --json --schedule none');
  expect(bootstrap.json).toMatchObject({ exitCode: 1, runs: [{ exitCode: 0 }] });
  expect(bootstrap.json.error.message).toMatch(/has never checked in.*there is no such folder/s);
  expect((await machine.papply('status --check')).stdout).toContain('WARNING - no check-in has ever arrived');
  expect((await machine.papply('status --prometheus')).stdout).toContain('last_check_in_timestamp_seconds 0\n');
  expect((await machine.papply('run --if-changed')).stderr).toContain('there is no such folder');
  machine.write('store/README', '');
  await machine.run('--if-changed');
  expect(story().runs).toMatchObject([{ outcome: 'changed' }]);
  expect((await machine.status()).checkIn).toMatchObject({ store, error: null });

  // From now on, the fleet's own check would miss it. That of another name or store would not.
  machine.remove(store);
  await machine.run();
  expect(await machine.nagios()).toBe('OK');
  machine.configure({ branch: 'master', 'check-in': store, certname: 'renamed' });
  await machine.run();
  expect(await machine.nagios()).toBe('WARNING');
  machine.write('store/README', '');
  await machine.run();
  expect(await machine.nagios()).toBe('OK');
  await machine.run(`--check-in ${store}-new`);
  expect(await machine.nagios()).toBe('WARNING');
}

// Side by side, since the second spends most of its time waiting for the stall to end.
test('a machine tells a good store its story, and a bad store costs it only a warning', async () => {
  await Promise.all([withGoodStore(), withBadStore()]);
});
