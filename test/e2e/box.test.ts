import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Machine } from '../support/machine.js';

const WRITTEN_TO = ['/etc', '/var', '/root', '/home', '/opt', '/srv', '/usr', '/tmp', '/run', '/dev/shm'];

test('what a throwaway machine writes never reaches the real one', async () => {
  const paths = WRITTEN_TO.map((dir) => `${dir}/papply-test-${randomUUID()}`);
  const machine = await Machine.boot();
  onTestFinished(async () => {
    await machine.destroy();
    for (const path of paths) rmSync(path, { force: true });
  });

  await machine.sh(`touch ${paths.join(' ')}`);
  expect(paths.filter((path) => existsSync(path))).toEqual([]);
});
