import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LiveMachine } from '../support/live.js';
import { SEALS } from '../support/sealed.js';

const machine = new LiveMachine();
beforeAll(() => machine.powerOn('examples'));
afterAll(() => machine.destroy());

describe('a machine with a live systemd', () => {
  test.each(Object.entries(SEALS))('%s', (_, check) => check(machine));
});

test('it starts every unit', async () => {
  expect(await machine.sh('systemctl is-system-running --wait || systemctl --failed')).toBe('running');
});

test('a reboot keeps its disk, and leaves it as sealed', async () => {
  const checkSeals = async () => {
    for (const check of Object.values(SEALS)) await check(machine);
  };
  await checkSeals();
  await machine.sh('touch /srv/out/kept /run/lost');
  await machine.reboot();
  expect([await machine.exists('/srv/out/kept'), await machine.exists('/run/lost')]).toEqual([true, false]);
  await checkSeals();
});
