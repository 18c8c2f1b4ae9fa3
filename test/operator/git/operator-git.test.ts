import { chmodSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { operatorGit } from '../../../src/operator/git/operator-git.js';
import { fetchStages, listStages } from '../../../src/operator/promote/branches.js';
import { Site } from '../../support/promotion-site.js';
import { says } from '../../support/quick.js';
import { scratchDir } from '../../support/scratch.js';

const NOBODY = 65_534;

test('with --repo, it works in a folder that is closed to its user', async () => {
  const [before, user, closed] = [process.cwd(), process.geteuid(), scratchDir()];
  const scratch = scratchDir();
  chmodSync(scratch, 0o777);
  process.chdir(closed);
  chmodSync(closed, 0);
  process.seteuid(user || NOBODY);
  onTestFinished(() => {
    process.seteuid(user);
    chmodSync(closed, 0o700);
    process.chdir(before);
  });

  const git = await operatorGit('/srv/puppet.git', scratch, { signal: new AbortController().signal, emit() {} });

  expect((await git.run('config', 'remote.origin.url')).stdout).toBe('/srv/puppet.git\n');
});

test('once the stages are fetched, it lists the files that a commit changed with no server, and holds none of them', async () => {
  const site = new Site();
  site.push('canary', { 'renamed.pp': `${says('one')['manifests/site.pp']}\n` });
  const git = await operatorGit(site.repo, site.scratch, { signal: new AbortController().signal, emit() {} });
  const [canary] = await fetchStages(git, await listStages(git, site.stages));
  site.stopGit();

  const changed = await git.run('log', '-1', '--format=', '--name-only', canary.tip);
  expect(changed.stdout).toBe('manifests/site.pp\nrenamed.pp\n');
  expect((await git.run('cat-file', '--batch-all-objects', '--batch-check')).stdout).not.toContain('blob');
});
