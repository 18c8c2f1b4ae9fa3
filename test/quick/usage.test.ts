import { expect, test } from 'vitest';
import { QuickMachine } from '../support/quick.js';

test.each(['run canary', 'run --noop canary'])('"papply %s" is told of --branch', async (line) => {
  expect(await new QuickMachine().papply(line)).toMatchObject({
    code: 64,
    stderr: 'Error: "papply run" takes no argument "canary".\nTo choose a branch, write --branch canary.\n',
  });
});
