import { expect, test } from 'vitest';
import { outcomes, useFleet } from '../support/fleet.js';
import { motd, STATE } from '../support/site.js';

const { site, machine, hosts } = useFleet(async (box) => {
  await box.install('sudo');
  await box.sh(`useradd -m -p '*' deploy
    echo 'deploy ALL=(root) NOPASSWD: /usr/local/bin/papply' >/etc/sudoers.d/deploy`);
});

const WORK = '/srv/site/work/puppet';
const SAYS = "${environment} ${who} ${file('lib/text')}";

/** A pushed commit, and a working copy with an edit, an untracked classifier, and a module that git ignores. */
async function editedCopy() {
  const commit = await site.push('master', {
    ...motd('pushed'),
    '.gitignore': '/modules\n/manifests/scratch.pp\n',
    'environment.conf': 'config_version = version $environmentpath/$environment\n',
    version: '#!/bin/sh\nexec git --git-dir "$1/.git" rev-parse HEAD\n',
  });
  const edits = {
    ...motd(SAYS),
    'manifests/scratch.pp': 'fail("ignored")',
    'modules/lib/files/text': 'module',
    Puppetfile: "mod 'lib', git: 'gitlab:nowhere.git'",
  };
  for (const [path, text] of Object.entries(edits)) await machine.write(`${WORK}/${path}`, text);
  await machine.write(`${WORK}/classify`, '#!/bin/sh\necho "parameters: {who: classified}"\n', '755');
  return commit;
}

test("another user's working copy is planned and tried as it is, and never written to", async () => {
  const baseCommit = await editedCopy();
  await site.configure({ branch: 'master', enc: 'classify' });
  await machine.sh(`chown -R nobody ${WORK}`);
  const listing = () => machine.sh(`find ${WORK} -printf '%p %C@\\n' | sort`);
  const before = await listing();

  expect((await machine.papply(`plan --repo ${WORK}`)).output).toContain(`To try them, use: --dir ${WORK}`);
  const plan = await machine.try(`cd ${WORK} && papply plan --dir .`);
  expect(plan.stdout, plan.output).toContain('+master classified module');
  expect(await machine.sh(`ls ${STATE}/releases | grep -vc ^${baseCommit.slice(0, 12)} || true`)).toBe('0');

  await site.configure({ branch: 'master', enc: 'classify', 'allowed-signers': '/etc/papply/signers' });
  const unsigned = await machine.papply(`run --dir ${WORK}`, { env: { PAPPLY_ALLOW_UNSIGNED: 'yes' } });
  expect([unsigned.code, unsigned.output]).toEqual([1, expect.stringContaining('add --allow-unsigned')]);
  await machine.papply('pin master');
  expect((await machine.papply(`run --dir ${WORK} --allow-unsigned`)).output).toContain('so it applies no folder');

  const run = await machine.papply(`run --dir ${WORK} --allow-unsigned --ignore-pin --json`);
  expect(run.json, run.output).toMatchObject({ outcome: 'changed', dir: WORK, dirty: true, commit: null, baseCommit });
  expect(await machine.read('/srv/out/motd')).toBe('master classified module');
  expect((await machine.papply('status')).stdout).toContain(`the trial folder ${WORK} (${baseCommit.slice(0, 7)} with`);
  expect((await machine.papply('history')).stdout).toMatch(/ trial +\(folder\) +dirty /);
  expect(await listing()).toBe(before);
});

test('a laptop sends its folder through sudo to a host that cannot reach git', async () => {
  await hosts.up('web1', 'web2');
  await editedCopy();
  await site.stopGit();
  await hosts.sh('web1', "printf 'branch: master\\nenc: classify\\n' >>/etc/papply/config.yaml");
  await hosts.sh('web2', 'papply pin --offline master');
  // Far more than a pipe or an SSH window holds.
  await machine.sh(`head -c 5M /dev/urandom >${WORK}/modules/lib/files/big`);
  const laptop = { env: { PAPPLY_PUPPET: '/nowhere' } };

  const plan = await machine.papply(`fleet plan --dir ${WORK} --diff deploy@web1`, laptop);
  expect(plan.stdout, plan.output).toContain('+master classified module');
  expect(await hosts.sh('web1', `find ${STATE} /run/papply /tmp -name big`)).toBe('');

  await hosts.sh('web1', 'papply disable');
  const run = await machine.papply(
    `fleet run --dir ${WORK} --environment trying --ignore-disabled --json deploy@web1 web2`,
    laptop,
  );
  expect(outcomes(run), run.output).toEqual({ 'deploy@web1': 'changed', web2: 'pinned' });
  expect(run.json.hosts[0]).toMatchObject({
    run: { dir: expect.stringMatching(`^[\\w-]+:${WORK}$`), dirty: true, trial: true },
    notes: [expect.stringContaining('Scheduled runs will go back to master.')],
  });
  expect(await hosts.motd('web1')).toBe('trying classified module');
  expect((await machine.papply('fleet status web1')).stdout).toContain('trial folder');
});
