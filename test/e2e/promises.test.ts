import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FIXTURES, stored } from '../support/freeze.js';
import { CHECK_IN, STORE } from '../support/interface.js';
import { STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();

/** What 1.0.0 did not keep. */
async function expectRejectionsAndCheckIn(version) {
  const { current, rejected, evidence, pin, checkIn, lastRun } = JSON.parse(stored(version, 'status.json'));
  expect((await machine.papply('status --json')).json).toMatchObject({ current, rejected, evidence, pin, checkIn });
  const events = JSON.parse(stored(version, 'events.json'));
  expect((await machine.papply('history --events --json')).json).toMatchObject(events);

  await machine.write(CHECK_IN, stored(version, 'check-in.json'));
  const { id, commit } = lastRun;
  expect((await machine.papply(`fleet status --from ${STORE} --json`)).json.hosts).toMatchObject([
    { outcome: 'changed', run: { id, commit, health: { ok: true } }, rejected: [{ commit: rejected[0].commit }] },
  ]);
  const [{ history }] = (await machine.papply(`fleet history --from ${STORE} --json`)).json.hosts;
  expect(history.runs).toMatchObject([{ id }, { rolledBack: { from: rejected[0].commit } }, { outcome: 'changed' }]);
}

test.each(readdirSync(FIXTURES))('the config file and state directory of %s open whole', async (version) => {
  const dir = `/opt/checkout/${FIXTURES}/${version}`;
  await machine.sh(
    `mkdir -p ${STATE} ${STORE}; tar -xz -C ${STATE} -f ${dir}/state.tar.gz; install -m 600 ${dir}/config.yaml /etc/papply`,
  );
  const history = JSON.parse(stored(version, 'history.json'));
  expect((await machine.papply('history --json')).json).toMatchObject(history);
  expect((await machine.papply('status --json')).json).toMatchObject({ lastRun: history[0], pin: { ref: 'master' } });
  expect((await machine.papply('show')).stdout).toContain('Applied catalog');
  if (version !== '1.0.0') await expectRejectionsAndCheckIn(version);

  await site.stopGit();
  expect((await machine.papply('run --json')).json).toMatchObject({ fallback: true, commit: history[0].commit });
  expect(await machine.read('/srv/out/motd')).toBe('current production web');
  await machine.papply('pin --previous');
  expect((await machine.papply('run --json')).json).toMatchObject({ exitCode: 0, commit: history[1].commit });
});
