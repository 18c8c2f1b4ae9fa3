import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

test('the saved branch keeps the saved environment, and another says that it removes it', async () => {
  const machine = new QuickMachine({ branch: 'main', environment: 'production' });
  for (const branch of ['main', 'next']) machine.push(branch, says(branch));
  const bootstrap = (flags: string): ReturnType<QuickMachine['papply']> =>
    machine.papply(`bootstrap --json --schedule none ${flags}`);

  await bootstrap('--no-run');
  const same = await bootstrap('--branch main --max-runs 1');
  expect(same.json, same.stderr).toMatchObject({
    config: { changed: false },
    runs: [{ branch: 'main', environment: 'production' }],
  });
  expect((await bootstrap('--environment production --no-run')).json.config.changed).toBe(false);

  const other = await bootstrap('--branch next --no-run');
  expect(other.stderr).toMatch(/Warning: Removed "environment: production" from .* with --environment production\n/);
  expect(machine.read(machine.configFile)).not.toContain('environment');

  machine.write('code/manifests/site.pp', '{}');
  const folder = await bootstrap('--dir code --no-run');
  expect(folder.stderr).toMatch(/Removed "branch: next" .*a folder\.\n.*Removed "repo: /);
});
