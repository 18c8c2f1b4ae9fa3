import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../../src/system/process/process.js';
import { allProcesses, isRunning, processId, stopTree } from '../../../src/system/process/table.js';

test('a stop spares a process that only has the pid of the one that was meant', async () => {
  const child = start('sleep', ['60'], { stdio: ['ignore', 'ignore', 'ignore'] });
  onTestFinished(() => child.stop());
  const id = processId(child.process.pid);

  await stopTree({ pid: id.pid, started: 'earlier' });
  expect(isRunning(id)).toBe(true);

  await child.stop();
  expect(await child.exited).toBe(128 + 15);
});

test('a stop reaches a process that was forked as its parent ended', async () => {
  const script = 'trap "sleep 60 & exit" TERM; echo ready; while :; do :; done';
  const child = start('sh', ['-c', script], { stdio: ['ignore', 'pipe', 'ignore'] });
  await once(child.process.stdout, 'data');

  await child.stop();
  expect(allProcesses().filter(({ session }) => session === child.process.pid)).toEqual([]);
});

test('a stop after the end signals nothing, since the pid may have been given out again', async () => {
  const child = start('sh', ['-c', 'sleep 60 & echo $!'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const [[pid]] = await Promise.all([once(child.process.stdout, 'data'), child.exited]);
  const other = processId(Number(pid));
  onTestFinished(() => stopTree(other));

  await child.stop();
  expect(isRunning(other)).toBe(true);
});
