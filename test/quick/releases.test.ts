import { execFileSync } from 'node:child_process';
import { closeSync, fstatSync, openSync, readdirSync, statSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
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

test('a release that starts from a pruned one leaves the others alone, and is checked as any other', async () => {
  const machine = new QuickMachine();
  const fetch = (text, more = {}) => {
    machine.push('master', { ...says(text), same: 'same', ...more });
    return machine.papply('fetch --json');
  };
  const sh = (dir, script) => execFileSync('sh', ['-ec', script], { cwd: dir, encoding: 'utf8' });
  const look = (dir) => sh(dir, "find . -printf '%p %m %s %T@ %C@\\n'");
  machine.push('master', { ...says('applied'), same: 'same' });
  await machine.run();
  const current = `${machine.state}/environments/master/`;
  const before = look(current);
  // The open file keeps its inode from being given to another.
  const first = openSync(`${(await fetch('first')).json.dir}/same`, 'r');
  onTestFinished(() => closeSync(first));
  await fetch('second');
  const { dir } = (await fetch('third')).json;
  expect(statSync(`${dir}/same`).ino).toBe(fstatSync(first).ino);

  // As after a restore from backup: every ctime is new, and no content.
  sh(dir, 'chmod -R u+r .');
  expect((await machine.papply('fetch')).stderr).not.toContain('edited by hand');
  sh(dir, 'echo -n SAME >same');
  expect((await machine.papply('fetch')).stderr).toContain('edited by hand');
  expect(machine.read(`${dir}/same`)).toBe('same');

  await fetch('fourth');
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 12345\n`;
  expect((await fetch('fifth', { pointer })).json.error.message).toContain('Git LFS pointers');
  expect(look(current)).toBe(before);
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
