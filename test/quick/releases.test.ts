import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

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
