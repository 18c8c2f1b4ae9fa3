import { expect, test } from 'vitest';
import { REPO, useLiveMachine } from '../support/live.js';
import { until } from '../support/machine.js';

const machine = useLiveMachine();

test("bootstrap starts cronie, and doctor names just the jobs that it runs, which Debian's cron would not", async () => {
  await machine.push('');
  await machine.sh('systemctl disable --now cronie; rm /run/cron.reboot');
  for (const name of ['old.disabled', 'old.rpmsave', 'old~'])
    await machine.write(`/etc/cron.d/${name}`, `-@reboot root echo puppet agent >/srv/out/${name}\n`);

  const { code, output } = await machine.papply(`bootstrap ${REPO} --schedule cron --interval 7d --no-run`);

  expect(code, output).toBe(0);
  expect(output).toContain('Started cronie.service');
  await until(() => machine.exists('/srv/out/old.disabled'));
  await machine.sh('systemctl stop cronie');
  const { stdout } = await machine.papply('doctor');
  expect(stdout.match(/cron\.d\/old[^,]*/g)).toEqual(['cron.d/old.disabled']);
  expect(stdout).toContain('systemctl enable --now cronie.service');
  expect(await machine.sh('ls /srv/out')).toBe('old.disabled');
});
