import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BROKEN, QuickMachine, says } from '../support/quick.js';

function edit(machine, files) {
  for (const [path, text] of Object.entries(files)) machine.write(join('work', path), text);
}

test('a tried folder is never what the machine is judged by, or goes back to', async () => {
  const machine = new QuickMachine();
  const commit = machine.push('master', says('pushed'));
  const dir = join(machine.home, 'work');
  await machine.run();
  edit(machine, says('tried', { fails: true }));

  const tried = await machine.papply('run --dir work --json');
  const marks = { dir, dirty: true, trial: true, commit: null, wantedCommit: null, environment: 'master' };
  expect(tried.json).toMatchObject({ ...marks, outcome: 'failed' });
  expect(tried.stderr).toContain('Scheduled runs will go back to master.');
  expect(await machine.status()).toMatchObject({
    current: { dir, tried: true, good: false, commit: null, snapshot: tried.json.snapshot },
    lastWholeRun: { commit, outcome: 'changed' },
  });

  edit(machine, BROKEN);
  expect(await machine.run('--dir work')).toMatchObject({ ...marks, fallback: false, snapshot: null });
  edit(machine, says('killed', { waitsIn: 'apply' }));
  await machine.killRun('--dir work');
  expect(machine.motd).toBe('killed');

  // Even with the ledger lost, and git down.
  machine.remove(join(machine.state, 'applied.json'));
  machine.stopGit();
  expect(await machine.run('--polling --if-changed')).toMatchObject({ fallback: true, commit, dir: null });
  expect(machine.motd).toBe('pushed');
});

test('--if-changed goes back from a tried folder, and its snapshot stays as long as the link leads there', async () => {
  const machine = new QuickMachine({});
  machine.push('master', says('pushed'));
  await machine.run();
  edit(machine, says('tried'));
  expect((await machine.run('--dir work')).environment).toBe('master');
  edit(machine, says('other'));
  await machine.run('--dir work --environment other');
  expect(machine.read(join(machine.state, 'environments/master/manifests/site.pp'))).toContain('tried');
  expect((await machine.run('--if-changed')).outcome).toBe('changed');
  expect(readdirSync(join(machine.state, 'environments'))).toEqual(['master']);
  expect(readdirSync(join(machine.state, 'releases'))).toHaveLength(2);
});

test('a folder in the config file is the usual source', async () => {
  const machine = new QuickMachine({ repo: undefined, dir: '../../work' });
  edit(machine, says('one'));
  const first = await machine.run();
  expect(first).toMatchObject({ outcome: 'changed', trial: false, environment: 'production' });
  edit(machine, says('one'));
  expect(await machine.run('--if-changed')).toMatchObject({ outcome: 'skipped', snapshot: first.snapshot });
  edit(machine, says('two'));
  const { snapshot } = await machine.run('--if-changed');
  edit(machine, says('three'));
  chmodSync(join(machine.home, 'work/manifests'), 0o777);
  expect(await machine.run()).toMatchObject({ fallback: true, snapshot, error: { stage: 'verify' } });
  expect(machine.motd).toBe('two');
  chmodSync(join(machine.home, 'work'), 0o777);
  expect((await machine.run()).error.hint).toMatch(/chmod -R go-w \S+\/work$/);
});

test('with no other source, a folder that a flag names counts as a whole run, but has no fallback', async () => {
  const machine = new QuickMachine({ repo: undefined });
  edit(machine, says('one'));
  expect(await machine.run('--dir work')).toMatchObject({ outcome: 'changed', trial: false, dirty: true });
  edit(machine, BROKEN);
  expect(await machine.run('--dir work')).toMatchObject({ outcome: 'failed', fallback: false, snapshot: null });
});
