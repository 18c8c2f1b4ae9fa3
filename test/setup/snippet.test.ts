import { expect, test } from 'vitest';
import { snippet } from '../../src/setup/snippet/snippet.js';

const made = async (kind, ...flags) => {
  const job = { program: ['/usr/bin/papply'], flags, passthrough: [], interval: 1800, splay: true };
  return (await snippet(kind, { job, options: {}, fleetSettings: ['noop'] })).text;
};

test("the daemon's unit takes a flag that only the daemon has, and no secret", async () => {
  expect(await made('daemon', '--poll=1m')).toContain('ExecStart=/usr/bin/papply daemon --splay --poll=1m\n');
  await expect(made('daemon', '--https-proxy=http://ann:hunter2@proxy')).rejects.toThrow('holds a secret');
});

test('the Terraform snippet names the settings that it leaves out', async () => {
  const text = await made('terraform', '--no-noop', '--no-fallback', '--no-proxy=a.test');
  expect(text).toContain('papply_run = "papply fleet run --no-noop"');
  expect(text).toContain('in its config file: fallback, no-proxy\n');
});
