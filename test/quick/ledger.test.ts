import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

/** A machine that has applied a good commit, one that failed, and a third whose run was killed. */
async function withAPast() {
  const machine = new QuickMachine();
  const good = machine.push('master', says('good'));
  await machine.run();
  machine.push('master', says('bad', { fails: true }));
  await machine.run();
  const killed = machine.push('master', says('killed', { waitsIn: 'apply' }));
  await machine.killRun();
  machine.stopGit();
  return { machine, good, killed, file: `${machine.state}/applied.json` };
}

test('a damaged ledger is made again from the history, with its fallback, its rollback and its rejections', async () => {
  const { machine, good, killed, file } = await withAPast();
  await machine.papply('rollback 0b6e4a1 --reason typo');
  machine.write(file, '{"applied": [');
  const { json, stderr } = await machine.papply('run --json');
  expect(stderr).toContain('applied.json was lost or damaged');
  expect(json).toMatchObject({ fallback: true, commit: killed });
  expect(JSON.parse(machine.read(file)).rejected).toMatchObject([{ commit: '0b6e4a1', reason: 'typo' }]);
  expect((await machine.papply('pin --previous --json')).json.pin.ref).toBe(good);
  expect(await machine.run()).toMatchObject({ exitCode: 0, commit: good });
});

test('a ledger with only the keys of 1.0.0 keeps its fallback, and rolls back past a commit that failed', async () => {
  const { machine, good, killed, file } = await withAPast();
  const { applied, inFlight, classifier } = JSON.parse(machine.read(file));
  const unfinished = inFlight?.commit ?? null;
  const plain = applied.map(({ good, rejected, ...release }) => release);
  machine.write(file, JSON.stringify({ applied: plain, unfinished, classifier, settled: null, attempted: null }));
  expect(await machine.run()).toMatchObject({ fallback: true, commit: killed });
  expect((await machine.papply('pin --previous --json')).json.pin.ref).toBe(good);
});

test('a no-op run that left no report does not pass for a real one', async () => {
  const machine = new QuickMachine();
  const commit = machine.push('master', says('applied'));
  await machine.run();
  machine.push('master', says('only looked at', { dies: true }));
  const { noop } = await machine.run('--noop');
  machine.remove(`${machine.state}/applied.json`);
  expect([noop, (await machine.status()).current.commit]).toEqual([true, commit]);
});

test('a commit that 1.1.0 noted as named by hand is still no commit to roll back to', async () => {
  const machine = new QuickMachine();
  const good = machine.push('master', says('good'));
  await machine.run();
  await machine.run(`--ref ${machine.push('wip', says('never merged'))}`);
  machine.push('master', says('newest'));
  await machine.run();
  const file = `${machine.state}/applied.json`;
  expect(machine.read(file)).toContain('"offBranch": true');
  machine.write(file, machine.read(file).replaceAll('offBranch', 'detour'));
  expect((await machine.papply('pin --previous --json')).json.pin.ref).toBe(good);
});
