import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { routeTo } from '../../../src/operator/fleet/ssh/route.js';
import { scratchDir } from '../../support/scratch.js';

test('a route is the same, however ssh spells the names of its options', async () => {
  const dir = scratchDir();
  writeFileSync(`${dir}/ssh`, "#!/bin/sh\nprintf 'HostName db1\\nPort 2222\\nProxyJump Gate\\n'", { mode: 0o755 });
  vi.stubEnv('PATH', dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  const route = await routeTo({ name: 'db', address: 'db' }, new AbortController().signal);
  expect(route).toMatchObject({ keyName: '[db1]:2222', jumps: ['Gate'] });
});
