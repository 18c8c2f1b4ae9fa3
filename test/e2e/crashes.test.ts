import { expect, test } from 'vitest';
import { watchRecovery } from '../support/recovery.js';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();

/** Shell that tells the test where the run is, and gives it time to be killed there. */
const PAUSE = 'touch /srv/out/there; sleep 2';

/** Makes a program pause when its arguments hold `word`. */
const pausing = (program, word) =>
  machine.write(
    `/usr/local/bin/${program}`,
    `#!/bin/sh\ncase "$*" in *${word}*) ${PAUSE};; esac\nexec /usr/bin/${program} "$@"`,
    '755',
  );

const STAGES = {
  classify: async () => {
    await machine.write('/usr/local/bin/enc', `#!/bin/sh\n${PAUSE}; echo {}`, '755');
    await site.configure({ enc: '/usr/local/bin/enc', certname: 'node1' });
  },
  fetch: () => pausing('git', '--progress'),
  verify: async () => {
    await pausing('git', 'cat-file');
    await site.configure({ 'allowed-signers': '/etc/hostname' });
  },
  release: () => pausing('git', '--detach'),
  compile: () => site.push('master', motd('x', `generate('/bin/sh', '-c', '${PAUSE}')`)),
  apply: () => site.push('master', motd('x', `exec { '/bin/sh -c "${PAUSE}"': }`)),
};

test.each(Object.keys(STAGES))('kill -9 at the stage %s shows in status, and needs no clean-up', async (stage) => {
  const expectRecovery = await watchRecovery(site, machine);
  for (const what of ['alone', 'tree']) {
    await site.push('master', motd(what));
    await STAGES[stage]();
    await machine.try(`/opt/checkout/test/support/kill-run.sh /srv/out/there 0 ${what} run`);
    expect((await machine.papply('status --json')).json.lastRun).toMatchObject({
      outcome: 'failed',
      error: { message: expect.stringContaining('was killed') },
    });
    expect((await machine.try('setpriv --reuid nobody papply status --check')).code).toBe(2);
    await Promise.all([machine.sh('rm -f /usr/local/bin/{git,enc} /srv/out/there'), site.configure()]);
    await expectRecovery(what);
  }
});

test("a killed doctor's key, connection and scratch folder go with the next run, even a disabled one", async () => {
  await site.push('master', motd('x'));
  await machine.papply('disable');
  await pausing('git', '--progress');
  await machine.sh(`papply doctor &>/dev/null &
    until [[ -e /srv/out/there ]]; do sleep 0.02; done; kill -KILL $!; rm /usr/local/bin/git /srv/out/there`);
  const debris = () => machine.sh("find /run/papply /var/tmp -name key0 -o -name 'papply-scratch-*'");
  expect((await debris()).split('\n')).toHaveLength(2);
  expect(await machine.processes(/\[mux\]/)).toHaveLength(1);

  expect((await machine.papply('run')).code).toBe(75);
  expect(await debris()).toBe('');
  await expect.poll(() => machine.processes(/\[mux\]/), { timeout: 2000 }).toEqual([]);
  await machine.papply('enable');
});
