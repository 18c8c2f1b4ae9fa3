import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

test('a record from a later version is read whole, and one that is damaged is no success', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('hello'));
  await machine.run();
  const record = await machine.run();
  const file = `${machine.state}/history/${readdirSync(`${machine.state}/history`).at(-2)}`;
  const later = { ...record, outcome: 'healed', branchFrom: 'oracle', novel: [1] };

  machine.write(file, JSON.stringify({ ...later, resources: { ...record.resources, odd: 'a b' } }));
  expect((await machine.status()).lastRun).toMatchObject({ ...later, resources: { odd: 'a b' } });
  expect((await machine.papply('status --check')).stdout).toMatch(
    /^PAPPLY OK - master at \w+ healed.*skipped=0;;;0\n$/,
  );

  machine.write(file, JSON.stringify({ ...later, exitCode: 9, error: { stage: 'moon', message: 'Far', hint: null } }));
  expect((await machine.papply('status --check')).stdout).toMatch(/^PAPPLY CRITICAL - .*stage moon/);

  machine.write(file, '');
  expect(await machine.nagios()).toBe('CRITICAL');
  expect((await machine.papply('history --json')).json).toMatchObject([
    { id: record.id, outcome: 'failed', error: { message: expect.stringContaining('is damaged') } },
    { outcome: 'changed' },
  ]);
});
