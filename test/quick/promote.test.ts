import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { Site, statesOf } from '../support/promotion-site.js';
import { BROKEN, says } from '../support/quick.js';

test("a machine's own runs prove a commit, and a bad one waits for its fix", async () => {
  const site = new Site();
  site.configure({ branch: 'canary', 'check-in': site.store });
  site.push('canary', BROKEN);
  await site.run();
  const blocked = await site.promote('--soak 0 --tolerate 9 --quiet');
  expect([blocked.code, blocked.stdout]).toEqual([1, expect.stringContaining('Failed on it: node1')]);

  const fix = site.push('canary', says('two'));
  await site.run();
  // More than a second has passed by the time of the verdict, and that alone proves nothing.
  const soaking = await site.promote('--soak 1s');
  expect([soaking.code, soaking.stdout]).toEqual([75, expect.stringContaining('Soaking: node1 (0s of 1s)')]);
  expect(site.tips).toEqual([fix, site.base]);

  await until(() => Date.now() > Date.parse(JSON.parse(site.read('store/node1.json')).at) + 1000);
  // The evidence is made again from the history.
  site.remove(join(site.state, 'evidence.json'));
  await site.run();
  expect((await site.promote('--soak 1s --json')).json.steps).toMatchObject([
    { from: 'canary', to: 'production', commit: fix, state: 'promoted', hosts: [{ host: 'node1' }] },
  ]);
  expect(site.tips).toEqual([fix, fix]);
});

test('one call moves each commit one stage, and names the machines that hold it up', async () => {
  const site = new Site(['canary', 'staging', 'production']);
  const one = site.push('canary', says('two'));
  site.git(['update-ref', 'refs/heads/staging', one]);
  const two = site.push('canary', says('three'), `Raise the ${'very '.repeat(20)}old limit`);
  site.checkIn('web1', two);
  site.checkIn('stage1', one, { branch: 'staging' });
  site.checkIn('lab1', 'f'.repeat(40), { repo: '/srv/lab.git' });
  site.write('store/web2.json', '{');
  site.write('store/package.json', '{"name": "page"}');
  const missing = Array.from({ length: 8 }, (_, index) => `database${index}.example.com`);
  site.write('hosts', missing.join('\n'));

  // A file that is damaged may tell of a failure, so it takes more than --tolerate.
  const stuck = await site.promote('--hosts hosts --tolerate 9 --dry-run --quiet');
  expect([stuck.code, stuck.stdout]).toEqual([75, expect.stringContaining('canary → staging: stuck')]);
  const dry = await site.papply(/^ +papply (promote .*)/m.exec(stuck.stdout)[1]);
  expect(dry.stdout).toContain(`canary → staging: would promote ${two.slice(0, 7)} "Raise the very`);
  expect(dry.stdout).toContain(`Never checked in (excused): ${missing.join(', ')}\n`);
  expect(dry.stdout).toContain(
    'Left out, by --ignore-host: web2\nLeft out, since they are not check-ins: package.json',
  );
  expect(dry.stdout).toContain('Left out, since they use another repository: lab1');
  expect([dry.code, ...site.tips]).toEqual([0, two, one, site.base]);

  site.remove('store/web2.json');
  expect(statesOf(await site.promote('--json'))).toEqual([0, 'promoted', 'promoted']);
  expect(site.tips).toEqual([two, two, one]);
});

test('a change that went wrong blocks the pushes on top of it, also once its machine is gone', async () => {
  const site = new Site();
  site.configure({ branch: 'canary', environment: 'production', 'check-in': site.store });
  await site.run();
  const typo = says('typo', { reload: 'fails' });
  const bad = site.push('canary', typo);
  await site.run();
  await site.run();
  // The commit is reworded, so that only the server still has the one that failed.
  site.git(['update-ref', 'refs/heads/canary', site.base]);
  site.push('canary', typo, 'Better words');
  site.checkIn('web2', site.push('canary', { ...typo, 'README.md': 'new' }));
  const { code, stdout } = await site.promote('--soak 0 --tolerate 1');
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining(`With ${bad.slice(0, 7)}, Exec[reload] failed to refresh on node1.`),
  ]);
  expect(stdout).toMatch(/changes manifests\/site.pp, or has "Fixes: .*papply fleet lift \w+ node1/s);

  await site.papply(`lift ${bad}`);
  await site.run();
  expect(await site.promote('--soak 0 --quiet')).toMatchObject({ code: 0, stdout: '' });

  // While the store takes no writes, a rollback says that it is not heard, and the proof ends as the check-in ages.
  site.remove('store/web2.json');
  site.push('canary', says('newer'));
  await site.run();
  renameSync(site.store, `${site.store}.away`);
  const rollback = await site.papply('rollback --quiet');
  renameSync(`${site.store}.away`, site.store);
  expect(rollback.stdout).toContain('This has not reached the store');
  await until(() => Date.now() > Date.parse(JSON.parse(site.read('store/node1.json')).at) + 1000);
  expect((await site.promote('--soak 0 --stale 1s --tolerate 1')).code).not.toBe(0);
});

test('a canary checks in as it begins a commit, so that it is not excused if it hangs', async () => {
  const site = new Site();
  site.configure({ branch: 'canary', 'check-in': site.store });
  await site.run();
  site.checkIn('web2', site.push('canary', says('two', { waitsIn: 'apply' })));
  const { ended } = await site.runToGate();
  const { code, stdout } = await site.promote('--tolerate 1');
  site.openGate();
  await ended;
  expect([code, stdout]).toEqual([75, expect.stringContaining('Soaking: node1 (applying it now)')]);
});

test('a promotion says what no canary has tried, and level branches say who fails', async () => {
  const site = new Site();
  site.configure({ branch: 'canary', 'check-in': site.store });
  const tip = site.push('canary', says('two', { classes: ['role::web', 'nginx'] }));
  await site.run();
  const production = { branch: 'production' };
  site.checkIn('db1', site.base, production, { classes: ['mysql', 'role::db'] });
  site.checkIn('web1', site.base, production, { classes: ['role::web'] });
  const { code, stdout } = await site.promote('--soak 0 --quiet');
  expect([code, ...site.tips]).toEqual([0, tip, tip]);
  expect(stdout).toContain('Warning: No canary compiles under the environment production');
  expect(stdout).toContain('No canary has these roles of production: role::db.');

  site.checkIn('db1', tip, production, { evidence: { follows: 'production', good: null, failedOn: [tip] } });
  expect((await site.promote()).stdout).toMatch(/up to date at .* 1 machine of production: db1.\n.*fleet show db1/s);
});

test('--wait follows a commit to the last stage, in the one that overtakes it', async () => {
  const site = new Site(['canary', 'staging', 'production']);
  const one = site.push('canary', says('two'));
  site.checkIn('web1', one);
  const { ended, soFar } = site.startPromote('--wait');
  await until(() => soFar.stdout.includes(`canary → staging: promoted ${one.slice(0, 7)}`));
  expect(site.tips).toEqual([one, one, site.base]);

  const two = site.push('canary', says('three'));
  site.checkIn('web1', two);
  site.checkIn('stage1', two, { branch: 'staging' });
  const { code, stdout } = await ended;
  expect([code, ...site.tips]).toEqual([0, two, two, two]);
  expect(stdout).toContain(`staging → production: promoted ${two.slice(0, 7)}`);
});

test('--wait goes on when its commit reaches a stage where the one before is blocked', async () => {
  const site = new Site(['canary', 'staging', 'production']);
  const bad = site.push('canary', says('bad'));
  site.git(['update-ref', 'refs/heads/staging', bad]);
  site.checkIn(
    'stage1',
    site.base,
    { branch: 'staging' },
    { rejected: [{ commit: bad, reason: null, by: null, at: '' }] },
  );
  site.checkIn('web1', site.push('canary', says('fix')));
  expect(statesOf(await site.promote('--wait 0 --json'))).toEqual([75, 'promoted', 'blocked']);
});

test('a wait that runs out exits 75, and Ctrl-C leaves nothing behind', async () => {
  const site = new Site();
  site.push('canary', says('two'));
  const { child, ended, soFar } = site.startPromote('--wait 1h --json');
  expect(statesOf(await site.promote('--wait 0 --json'))).toEqual([75, 'waiting']);
  await until(() => soFar.stderr.includes('No machine follows canary'));
  child.kill('SIGINT');
  expect(statesOf(await ended)).toEqual([130, 'waiting']);
  expect(readdirSync(site.scratch)).toEqual([]);
});

test('level branches need no machine, and each mistake names its cure', async () => {
  const site = new Site();
  const promote = async (args) => {
    const { code, stdout, stderr } = await site.papply(`promote ${args} --from nowhere`);
    return `${code} ${stdout}${stderr}`;
  };
  const repo = `--repo ${site.repo}`;
  expect(await promote(`canary production ${repo}`)).toMatch(
    /^0 canary → production: up to date at \w+\nWarning: papply cannot tell how the machines are/,
  );
  expect(await promote(`canary prodution ${repo}`)).toMatch(/^1 .*no branch "prodution".*Did you mean "production"/s);
  expect(await promote(`canary live ${repo}`)).toMatch(/^1 .*git push origin COMMIT:refs\/heads\/live/s);
  expect(await promote('canary production')).toMatch(/^64 .*Run this in a checkout .* or give --repo/s);
});
