import { chmodSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { operatorGit } from '../../../src/operator/promote/operator-git.js';
import { scratchDir } from '../../support/scratch.js';

const NOBODY = 65_534;

test('with --repo, it works in a folder that is closed to its user', async () => {
  const [before, user, closed] = [process.cwd(), process.geteuid(), scratchDir()];
  process.chdir(closed);
  chmodSync(closed, 0);
  process.seteuid(user || NOBODY);
  onTestFinished(() => {
    process.seteuid(user);
    chmodSync(closed, 0o700);
    process.chdir(before);
  });

  const git = await operatorGit('/srv/puppet.git', '/nonexistent', { signal: new AbortController().signal, emit() {} });

  expect((await git.run('config', 'remote.origin.url')).stdout).toBe('/srv/puppet.git\n');
});
