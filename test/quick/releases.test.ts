import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BROKEN, QuickMachine, says } from '../support/quick.js';

const short = (commits) => commits.map((commit) => commit.slice(0, 12)).sort();
const onDisk = ({ state }) => short(readdirSync(`${state}/releases`).filter((name) => !name.endsWith('.json')));

test('the last five releases that were applied are kept, and no more', async () => {
  const machine = new QuickMachine();
  const commits = [];
  for (let count = 0; count < 7; count++) {
    commits.push(machine.push('master', says(String(count))));
    await machine.run();
  }
  expect(onDisk(machine)).toEqual(short(commits.slice(2)));
});

test('runs that skip or fail keep the bound too', async () => {
  const enc = '#!/bin/sh\necho "environment: stable"';
  const machine = new QuickMachine({ branch: 'master', enc: 'enc' });
  const stable = machine.push('stable', says('stable'));
  let classifier: string;
  for (const outcome of ['changed', 'skipped', 'skipped']) {
    classifier = machine.push('master', { enc });
    expect((await machine.run('--if-changed')).outcome).toBe(outcome);
  }
  expect(onDisk(machine)).toEqual(short([stable, classifier]));

  let newest: string;
  for (let count = 0; count < 2; count++) {
    newest = machine.push('master', { enc: '#!/bin/false' });
    expect((await machine.run()).error.stage).toBe('classify');
  }
  expect(onDisk(machine)).toEqual(short([stable, classifier, newest]));
});

test('the link of an environment leads only to code that was really applied', async () => {
  const machine = new QuickMachine();
  machine.push('master', says('applied'));
  await machine.run();
  for (const [command, files] of [
    ['fetch', says('fetched')],
    ['plan', says('planned')],
    ['run --noop', says('previewed')],
    ['run --no-fallback', BROKEN],
  ]) {
    machine.push('master', files);
    await machine.papply(command);
    expect(machine.read(`${machine.state}/environments/master/manifests/site.pp`), command).toContain('applied');
  }
});
