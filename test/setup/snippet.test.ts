import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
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

test('cloud-init hands bootstrap the package source as it was given', async () => {
  const source = `/srv/it's $(id) #1.repo`;
  const { text } = await snippet('cloud-init', {
    job: {},
    everything: { flags: [], passthrough: [] },
    settings: { repo: 'git:a.git' },
    options: { program: '/bin/echo', 'package-source': source },
  });
  const printed = execFileSync('sh', ['-c', parse(text).runcmd[0]], { encoding: 'utf8' });
  expect(printed).toBe(`bootstrap --package-source=${source}\n`);
});
