import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../../src/system/process/process.js';
import { isRunning, processId, stopTree } from '../../../src/system/process/table.js';

test('a stop spares a process that only has the pid of the one that was meant', async () => {
  const child = start('sleep', ['60'], { stdio: ['ignore', 'ignore', 'ignore'] });
  onTestFinished(() => child.stop());
  const id = processId(child.process.pid);

  await stopTree({ pid: id.pid, started: 'earlier' });
  expect(isRunning(id)).toBe(true);

  await child.stop();
  expect(await child.exited).toBe(128 + 15);
});
