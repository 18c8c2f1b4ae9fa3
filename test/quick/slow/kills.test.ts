// Moments at which the soak once found a fault, and which a short soak would hardly ever hit.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../../support/machine.js';
import { LIST, QuickList } from '../../support/node-list.js';
import { Site } from '../../support/promotion-site.js';
import { QuickMachine, says } from '../../support/quick.js';
import { webhook } from '../../support/webhook.js';

/** The variables with which a command dies just before it changes a path that matches. */
const dyingAt = (pattern: RegExp, count = 1) => ({
  NODE_OPTIONS: `--require ${JSON.stringify(resolve('test/support/die-at-write.cjs'))}`,
  DIE_AT: String(count),
  DIE_ON: pattern.source,
});
const holding = (text, dir) => execFileSync('sh', ['-c', `grep -rl -D skip ${text} "$0" || true`, dir]).toString();

test('a run removes the copy of its key that a killed one left', async () => {
  const machine = new QuickMachine();
  const keyFile = join(machine.home, 'keys/key');
  machine.configure({ branch: 'master', nodes: LIST, 'key-file': keyFile });
  machine.push('master', says('one'));
  // The link is the first change, and the removal of the copy is the second.
  await machine.papply('run', dyingAt(/keys\/key\..*tmp$/, 2));
  const key = machine.read(keyFile);
  expect(readdirSync(join(machine.home, 'keys'))).toHaveLength(2);
  await machine.run();
  expect([holding('AGE-SECRET-KEY', machine.home), machine.read(keyFile)]).toEqual([`${keyFile}\n`, key]);
});

test('the next change of a secret clears up after a killed one, wherever that got to', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('one'));
  const list = new QuickList(machine);
  await list.nodes('init --group all=*');
  machine.write('data/secrets.yaml', `pw: ${await list.encrypt('all', 'old')}\n`);
  machine.write('editor', '#!/bin/sh\necho "$1" >~/edited; cp "$1" "$1.swp"; echo new$$ >"$1"\n');
  const edit = (env = {}) =>
    machine.papply(`secret edit pw --file data/secrets.yaml --repo ${machine.repo}`, {
      EDITOR: join(machine.home, 'editor'),
      ...env,
    });

  await edit(dyingAt(/\/secret\.swp$/));
  const swapFile = `${machine.read('edited').trim()}.swp`;
  expect(machine.read(swapFile)).toBe('old');
  await edit(dyingAt(/secrets\.yaml\.\d+\.tmp$/));
  expect([machine.exists(swapFile), readdirSync(join(machine.home, 'data')).length]).toEqual([false, 3]);
  expect([(await edit()).code, readdirSync(join(machine.home, 'data'))]).toEqual([0, ['secrets.yaml']]);
});

test('a promotion that is killed in its push is told by the next run, though a newer commit has come', async () => {
  const [site, hook] = [new Site(), await webhook()];
  const tip = site.push('canary', says('two'));
  site.checkIn('web1', tip);
  site.write('puppet.git/hooks/post-receive', '#!/bin/sh\ntouch ~/pushed; until [ -e ~/go ]; do sleep 0.05; done\n');
  const { child, ended } = site.startPromote(`--notify ${hook.url}`);
  await until(() => site.exists('pushed'));
  child.kill('SIGKILL');
  await ended;
  site.write('go', '');

  const newer = site.push('canary', says('three'));
  site.checkIn('web1', newer);
  await site.promote(`--notify ${hook.url}`);
  await site.promote(`--notify ${hook.url}`);
  expect(hook.take().flatMap(({ events }) => events)).toMatchObject([
    { kind: 'promoted', commit: tip, subject: 'Change canary' },
    { kind: 'promoted', commit: newer },
  ]);
});
