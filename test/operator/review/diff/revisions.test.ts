import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { chooseRevisions } from '../../../../src/operator/review/diff/revisions.js';
import { scratchDir } from '../../../support/scratch.js';

test('the sides are those that git would mean, or the error says what to fetch', async () => {
  for (const name of ['GITHUB_BASE_REF', 'CI_MERGE_REQUEST_TARGET_BRANCH_NAME', 'CI_DEFAULT_BRANCH'])
    vi.stubEnv(name, '');
  const home = scratchDir();
  const sh = (script) => execSync(script, { cwd: home, encoding: 'utf8', stdio: 'pipe' }).trim();
  const commit = 'git -c user.name=A -c user.email=a@example.test commit -q --allow-empty -m';
  sh(`git init -q -b trunk server; cd server; ${commit} fork; git branch topic; ${commit} ahead
    git checkout -q topic; ${commit} mine; git checkout -q trunk; cd ..
    git clone -q -b topic server full; git clone -q --depth 1 -b topic file://$PWD/server shallow`);
  const [fork, ahead, mine] = sh('git -C server rev-parse trunk~ trunk topic').split('\n');
  const said = [];
  const io = { signal: new AbortController().signal, emit: (kind, text) => kind === 'warning' && said.push(text) };
  const sides = async (dir, ...words) => {
    const { base, head } = await chooseRevisions(join(home, dir), words, io);
    return [base.commit, head.commit, head.workingCopy];
  };

  expect(await sides('full')).toEqual([fork, mine, true]);
  expect(await sides('full', 'trunk...')).toEqual([fork, mine, true]);
  expect(await sides('full', 'trunk...topic')).toEqual([fork, mine, false]);
  expect(await sides('full', 'topic', fork)).toEqual([mine, fork, false]);
  expect(said).toEqual([]);
  expect(await sides('full', 'trunk', 'topic')).toEqual([ahead, mine, false]);
  expect(said).toEqual([expect.stringMatching(/trunk has 1 commit that topic lacks.*papply diff '?trunk\.\.\.topic/)]);

  await expect(sides('full', 'trunc')).rejects.toMatchObject({
    hint: expect.stringContaining('Did you mean "trunk"?'),
  });
  await expect(sides('full', '--all')).rejects.toThrow('no branch, tag or commit "--all"');
  await expect(sides('.')).rejects.toThrow('not in a git checkout');
  await expect(sides('shallow')).rejects.toThrow('no default branch');
  sh('git -C shallow fetch -q --depth 1 origin trunk:refs/remotes/origin/trunk');
  expect(await sides('shallow', 'trunk')).toEqual([ahead, mine, true]);
  const { hint } = await sides('shallow', 'trunk...').catch((error) => error);
  sh(`cd shallow; ${/git fetch .*/.exec(hint)}`);
  expect(await sides('shallow', 'trunk...')).toEqual([fork, mine, true]);
});
