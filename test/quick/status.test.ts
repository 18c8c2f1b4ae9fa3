import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { BROKEN, QuickMachine, says } from '../support/quick.js';

test('a no-op or tagged run neither clears an alarm nor raises one', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('bad', { fails: true }));
  const failed = await machine.run();
  await machine.run('--noop');
  const tagged = await machine.run('--tags motd');
  expect(tagged).toMatchObject({ exitCode: 0, trial: true });
  expect(await machine.status()).toMatchObject({ lastRun: { id: tagged.id }, lastWholeRun: { id: failed.id } });
  expect(await machine.nagios()).toBe('CRITICAL');
  expect((await machine.papply('status --prometheus')).stdout).toContain('papply_last_run_success 0');
  expect((await machine.papply('status')).stdout).toMatch(/^Regular run +failed[\s\S]*^Last run +trial/m);

  machine.push('master', says('fine'));
  await machine.run();
  machine.push('fix', BROKEN);
  expect((await machine.run('--branch fix -- --noop')).outcome).toBe('failed');

  machine.write(`${machine.state}/running.json`, '{"process":');
  expect(await machine.nagios()).toBe('CRITICAL');
});

test('a machine whose config or schedule holds its runs back is judged by those runs', async () => {
  const machine = new QuickMachine({ branch: 'master', noop: true, 'skip-tags': ['slow'] });
  machine.push('master', says('hello'));
  expect((await machine.run('--tags motd')).trial).toBe(true);
  expect(await machine.nagios()).toBe('UNKNOWN');
  expect(await machine.run()).toMatchObject({ outcome: 'pending', trial: false });
  const tip = machine.git(['rev-parse', 'master']);
  expect((await machine.run(`--branch master --ref ${tip}`)).trial).toBe(false);
  expect(await machine.run('--branch typo')).toMatchObject({ outcome: 'failed', trial: true });
  expect(await machine.nagios()).toBe('OK');

  machine.configure();
  machine.push('master', BROKEN);
  await machine.run('--noop --scheduled');
  expect(await machine.nagios()).toBe('CRITICAL');
  expect((await machine.papply('snippet cron --noop')).stdout).toMatch(/ --scheduled .*--noop/);
});

test('a failure before the lock is recorded, but a mistyped command line is not', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('hello'));
  await machine.run();
  expect((await machine.run('--config typo.yaml')).exitCode).toBe(64);
  expect(await machine.nagios()).toBe('OK');

  machine.remove(machine.configFile);
  expect((await machine.run()).error.message).toContain('config.yaml is gone');
  expect(await machine.nagios()).toBe('CRITICAL');

  machine.configure();
  await machine.run();
  machine.remove(`${machine.runDir}/lock`);
  machine.write(`${machine.runDir}/lock/in-the-way`, '');
  expect((await machine.run()).error.message).toContain('EISDIR');
  expect(await machine.nagios()).toBe('CRITICAL');
});

test('config --check refuses a file that no run could use', async () => {
  const machine = new QuickMachine();
  machine.write('empty.yaml', '');
  expect(await machine.papply('config --check empty.yaml')).toMatchObject({
    code: 64,
    stderr: expect.stringContaining('sets no repo'),
  });
  expect((await machine.papply('config --check empty.yaml --repo puppet.git')).code).toBe(0);
});

test('a daemon that cannot start a run says so, and so do the status and the store', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('hello'));
  for (const name of ['bin', 'dist', 'package.json', 'oclif.manifest.json'])
    cpSync(name, `${machine.home}/copy/${name}`, { recursive: true });
  const statusText = async () => (await machine.papply('status')).stdout;
  const daemon = machine.start(
    `daemon --interval 1h --check-in ${machine.home}/out`,
    {},
    `${machine.home}/copy/bin/run.js`,
  );
  try {
    await until(() => daemon.soFar.stderr.includes('Applied master'));
    await until(async () => /^Schedule +papply daemon, every 1h; next run in 5\dm/m.test(await statusText()));
    machine.remove('copy/bin');
    daemon.child.kill('SIGUSR1');
    await until(() => machine.read('out/node1.json')?.includes('"outcome":"failed"'), 30);
    expect(await machine.nagios()).toBe('CRITICAL');
    expect(daemon.soFar.stderr).toMatch(/Error: The daemon could not start a run: .*run\.js is gone/);
  } finally {
    daemon.child.kill();
    await daemon.ended;
  }
  expect(await statusText()).toMatch(/^Schedule +none/m);
});

test('a daemon whose config file is gone goes on with a copy, and the status warns until the file is back', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('hello'));
  const daemon = machine.start('daemon --interval 1h --poll 1s');
  const runsReach = (count) => until(() => daemon.soFar.stderr.split('Applied master').length > count, 30);
  try {
    await runsReach(1);
    machine.remove(machine.configFile);
    await runsReach(2);
    expect((await machine.papply('status --check')).stdout).toMatch(
      /^PAPPLY WARNING - the config file is missing or invalid/,
    );
    machine.configure({ branch: 'master' });
    await runsReach(3);
    expect(await machine.nagios()).toBe('OK');
  } finally {
    daemon.child.kill();
    await daemon.ended;
  }
});

test('--debug shows an error that was ignored', async () => {
  const machine = new QuickMachine();
  machine.write(`${machine.runDir}/holder.json`, '{');
  expect((await machine.papply('status')).stderr).toBe('');
  expect((await machine.papply('status --debug')).stderr).toMatch(/^Debug: Ignored: .*JSON/);
});

test('a one-off run with a flag that shapes the catalog changes neither the alarm nor the evidence', async () => {
  const machine = new QuickMachine({ branch: 'master', 'health-check': 'test -e ~/out/motd' });
  const judged = () => {
    const { lastWholeRun, current, evidence } = JSON.parse(machine.read(`${machine.state}/status.json`));
    return { id: lastWholeRun.id, good: current.good, evidence };
  };
  const more = { 'debug/look.pp': '', 'hiera.yaml': '', 'lib/README': '' };
  machine.write('other.yaml', machine.read(machine.configFile));
  machine.push('master', { ...says('fine'), ...more });
  cpSync(machine.repo, `${machine.home}/fork.git`, { recursive: true });
  await machine.run();
  const before = judged();
  expect(before).toMatchObject({ good: true, evidence: { good: { branch: 'master' } } });

  const oneOffs = [
    '--manifest debug/look.pp',
    '--manifest typo.pp',
    '--fact role=db',
    '--certname other',
    '--modulepath lib',
    '--hiera-config hiera.yaml',
    '--enc /bin/false',
    '--branch master --environment debug',
    '--config other.yaml',
    '--repo typo.git',
    '--repo fork.git',
    '--puppetfile never',
    '--environment production --environments production=typo',
    '-- --strict=error',
    '--branch mastre',
    '--environment mastre',
    '--ref v9',
    '--health-check true',
    '--ca-file typo.pem --ssh-key typo',
  ];
  for (const flags of oneOffs) {
    expect((await machine.run(flags)).trial, flags).toBe(true);
    expect(judged(), flags).toEqual(before);
  }
  expect((await machine.papply('run --fact role=db')).stderr).toContain('is a trial, because of --fact.');
  expect((await machine.papply('run --json', { PAPPLY_FACT: 'role=db' })).json.trial).toBe(true);
  expect((await machine.papply('run --json', { FACTER_role: 'db' })).json.trial).toBe(true);
  expect(
    (await machine.run('--certname node1 --branch master -- --show_diff --color false --log_level=info')).trial,
  ).toBe(false);
  expect(await machine.run('--branch mastre --scheduled')).toMatchObject({ outcome: 'failed', trial: false });
});

test('a machine with no config file has the flags of its schedule as its usual ones', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('hello'));
  machine.remove(machine.configFile);
  const isTrial = async (flags) => (await machine.run(`--repo ${machine.repo} --branch master ${flags}`)).trial;
  expect([await isTrial('--fact role=db'), await isTrial('--fact role=web')]).toEqual([false, false]);
  expect(await isTrial('--fact role=web --started-by schedule')).toBe(false);
  expect([await isTrial('--fact role=web'), await isTrial('--fact role=db')]).toEqual([false, true]);
  expect(machine.read(`${machine.state}/status.json`)).not.toContain('overrides');

  machine.push('master', says('bad'));
  await isTrial('--fact role=web');
  expect((await machine.papply(`rollback --json --repo ${machine.repo}`)).json).toMatchObject({ trial: false });

  machine.git(['update-ref', '-d', 'refs/heads/master']);
  expect(await isTrial('--fact role=web')).toBe(false);
  expect(await machine.nagios()).toBe('CRITICAL');
});

test('a trial of another repository leaves the fallback and the tip alone, and a skipped one is no sign of life', async () => {
  const machine = new QuickMachine();
  const usual = machine.push('master', says('usual'));
  await machine.run();
  expect(await machine.run('--noop --if-changed')).toMatchObject({ outcome: 'skipped', trial: true });
  machine.push('master', says('fork'));
  cpSync(machine.repo, `${machine.home}/fork.git`, { recursive: true });
  machine.stopGit();

  await machine.run('--repo fork.git');
  expect(machine.motd).toBe('fork');
  expect(await machine.status()).toMatchObject({ lastCheckAt: null, lastSeen: { commit: usual } });
  expect(await machine.run()).toMatchObject({ fallback: true, commit: usual });

  machine.startGit();
  const { commit } = await machine.run('--fact role=db');
  expect((await machine.status()).lastSeen.commit).toBe(commit);
});

test('a run by hand that is killed before its branch is found raises no alarm', async () => {
  const machine = new QuickMachine({ branch: 'master', enc: 'bin/enc' });
  const enc = '#!/bin/sh\ntouch ~/out/waiting; while test -e ~/out/slow; do sleep 0.1; done; echo "{}"';
  machine.push('master', { ...says('hello'), 'bin/enc': enc });
  await machine.run();
  machine.write('out/slow', '');
  const { child, ended } = await machine.runToGate('--branch mastre');
  child.kill('SIGKILL');
  machine.remove('out/slow');
  await ended;
  expect(await machine.status()).toMatchObject({ lastRun: { seconds: null, trial: true } });
  expect(await machine.nagios()).toBe('OK');
});
