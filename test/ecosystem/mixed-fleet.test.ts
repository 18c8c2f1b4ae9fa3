import { expect, test } from 'vitest';
import { outcomes, useFleet } from '../support/fleet.js';
import { needRelease, programOf } from '../support/old-releases.js';
import { motd } from '../support/site.js';

const { site, machine, hosts } = useFleet();

const downgrade = (host, version) =>
  hosts.sh(host, `ln -sfn ${programOf(version)} /usr/local/bin/papply; papply --version | grep papply/${version}`);

test('a host of 1.0.0 is told to upgrade and left as it is, while the others do what was asked', async (context) => {
  needRelease('1.0.0', context);
  await hosts.up('web1', 'web2');
  const one = await site.push('master', motd('one'));
  await downgrade('web1', '1.0.0');
  await hosts.sh('web1', 'papply run --branch master');
  const two = await site.push('master', motd('two'));

  const run = await machine.papply('fleet run --branch master --json web1 web2');
  expect([run.code, outcomes(run)], run.output).toEqual([1, { web1: 'failed', web2: 'changed' }]);
  expect(run.json.hosts).toMatchObject([{ tooOld: true, run: null }, { run: { commit: two } }]);

  const commands = ['status', 'plan', 'history', 'facts --out /srv/out/nodes', 'run --dir /srv/site/work/puppet'];
  for (const args of [...commands, `rollback ${one}`, 'disable', 'pin --previous']) {
    const { code, stdout } = await machine.papply(`fleet ${args} web1`);
    expect([code, stdout], args).toEqual([1, expect.stringMatching(/Its papply is too old.*\n +Upgrade/)]);
  }
  await site.git(`git push -q origin ${one}:refs/heads/production`);
  const promotion = await machine.try(
    'cd /srv/site/work/puppet; echo web1 | papply promote master production --hosts - --soak 0',
    { env: { GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' } },
  );
  expect([promotion.code, promotion.output]).toEqual([75, expect.stringMatching(/web1 \(it needs a newer papply/)]);

  expect(JSON.parse(await hosts.sh('web1', 'papply status --json'))).toMatchObject({ disabled: null, pin: null });
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['one', 'two']);
  const [shown] = (await machine.papply('fleet show --json web1')).json.hosts;
  expect(shown).toMatchObject({ run: { commit: one }, log: expect.stringContaining('Applied') });
});

test('a host of 1.1.0 takes every fleet command of its release, and proves a commit', async (context) => {
  needRelease('1.1.0', context);
  await hosts.up('web1');
  await downgrade('web1', '1.1.0');
  const ask = async (args) => {
    const { json, output } = await machine.papply(`fleet ${args} --json web1`);
    return { ...json.hosts[0], output };
  };
  await site.push('production', motd('none'));
  const one = await site.push('master', motd('one'));
  expect(await ask('run')).toMatchObject({ outcome: 'changed', run: { commit: one } });
  expect(
    await site.git('echo web1 | papply promote master production --hosts - --soak 0 --json').then(JSON.parse),
  ).toMatchObject({ steps: [{ state: 'promoted', commit: one }] });

  const two = await site.push('master', motd('two'));
  for (const [args, outcome] of [
    ['plan --dir /srv/site/work/puppet', 'pending'],
    ['run --branch master', 'changed'],
    [`rollback ${two}`, 'went-back'],
    ['facts --out /srv/out/nodes', 'saved'],
    ['history --events', 'answered'],
    ['pin --current', 'changed'],
    ['disable', 'changed'],
  ])
    expect(await ask(args), args).toMatchObject({ outcome });
  expect(await ask('status')).toMatchObject({ conditions: ['disabled', 'pinned', 'held-back'] });
  expect(await ask(`lift ${two}`)).toMatchObject({ outcome: 'failed', tooOld: true });
  expect(await hosts.motd('web1')).toBe('one');
});
