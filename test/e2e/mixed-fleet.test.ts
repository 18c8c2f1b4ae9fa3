import { beforeEach, expect, test } from 'vitest';
import { FIRST_PAPPLY, needFirstRelease } from '../support/first-release.js';
import { outcomes, useFleet } from '../support/fleet.js';
import { motd } from '../support/site.js';

const { site, machine, hosts } = useFleet();
beforeEach(needFirstRelease);

const CHECK = 'health-check: grep -v bad /srv/out/motd\nhealth-wait: 0';
const configure = (host, settings) => hosts.sh(host, `echo '${settings}' >>/etc/papply/config.yaml`);

/** Runs a fleet command of `papply`. The result also has each host's part under its name. */
async function fleetOf(papply, args) {
  const result = await machine.try(`${papply} fleet ${args} --json`);
  expect(result.stdout, result.output).toMatch(/^\{/);
  const json = JSON.parse(result.stdout);
  return { ...result, json, ...Object.fromEntries(json.hosts.map((part) => [part.host, part])) };
}

test("1.0.0's fleet steers new hosts, and reads runs that failed a check, went back, or held a commit back", async () => {
  const fleet = (args) => fleetOf(FIRST_PAPPLY, args);
  expect(await machine.sh(`${FIRST_PAPPLY} --version`)).toContain('papply/1.0.0');
  await hosts.up('web1', 'web2');
  await configure('web1', `${CHECK}\nauto-rollback: true`);
  await configure('web2', CHECK);
  const good = await site.push('master', motd('good'));
  const first = await fleet('run --branch master web1 web2');
  expect([first.code, outcomes(first)], first.output).toEqual([0, { web1: 'changed', web2: 'changed' }]);

  const bad = await site.push('master', motd('bad'));
  const plan = await fleet('plan --branch master web2');
  expect(plan.web2).toMatchObject({ outcome: 'pending', run: { changes: [{ resource: 'File[/srv/out/motd]' }] } });

  const error = { stage: 'apply', message: expect.stringContaining('Health check failed: grep -v bad') };
  for (const args of ['run --branch master', 'status']) {
    expect(await fleet(`${args} web1 web2`), args).toMatchObject({
      code: 1,
      web1: { outcome: 'failed', error, run: { commit: good, wantedCommit: bad } },
      web2: { outcome: 'failed', error, run: { commit: bad } },
    });
  }
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['good', 'bad']);

  expect((await fleet('pin --previous web2')).web2).toMatchObject({ outcome: 'changed', pin: { ref: good } });
  expect(await fleet('run web1 web2')).toMatchObject({
    code: 0,
    web1: { outcome: 'unchanged', run: { commit: good, wantedCommit: bad } },
    web2: { outcome: 'changed', run: { commit: good } },
  });
  expect((await fleet('disable --reason Audit --for 1h web1')).web1.disabled).toMatchObject({ reason: 'Audit' });
  const { code, stdout } = await machine.try(`${FIRST_PAPPLY} fleet status web1 web2`);
  expect(code).toBe(0);
  expect(stdout).toMatch(new RegExp(`^web1 +unchanged .* ${good.slice(0, 7)} .*behind.*disabled`, 'm'));
  expect(stdout).toMatch(/^web2 +changed .*pinned/m);

  expect(outcomes(await fleet('enable web1 web2'))).toEqual({ web1: 'changed', web2: 'unchanged' });
  expect(outcomes(await fleet('unpin web1 web2'))).toEqual({ web1: 'unchanged', web2: 'changed' });
});

test('every fleet command works on a host of 1.0.0, or names it as too old', async () => {
  const fleet = (args) => fleetOf('papply', `${args} web1`);
  await hosts.up('web1');
  await hosts.sh('web1', `ln -sfn ${FIRST_PAPPLY} /usr/local/bin/papply; papply --version | grep papply/1.0.0`);
  const one = await site.push('master', motd('one'));
  expect(await fleet('run --branch master')).toMatchObject({ code: 0, web1: { run: { commit: one } } });

  const two = await site.push('master', motd('two'));
  const plan = await fleet('plan --branch master --diff');
  expect(plan.web1).toMatchObject({ outcome: 'pending', run: { changes: [{ resource: 'File[/srv/out/motd]' }] } });
  expect((await fleet('disable --reason Audit --until 2099-01-01')).web1.disabled).toMatchObject({
    reason: 'Audit',
    until: expect.stringMatching(/^2099-01-01/),
  });
  const forced = await fleet('run --ignore-disabled --ignore-rejected --ignore-window');
  expect(forced).toMatchObject({ code: 0, web1: { outcome: 'changed', run: { commit: two } } });
  expect((await fleet('enable')).web1).toMatchObject({ outcome: 'changed', disabled: null });

  const [status, history, shown] = await Promise.all(
    ['status --html /srv/out/fleet.html', 'history --resource /srv/out/motd --since 1h --events', 'show'].map(fleet),
  );
  expect(status).toMatchObject({ code: 0, web1: { outcome: 'changed', behind: false, run: { commit: two } } });
  expect(await machine.read('/srv/out/fleet.html')).toContain(two.slice(0, 7));
  expect(history.web1).toMatchObject({
    history: { runs: [{ commit: two }, { commit: one }] },
    notes: [expect.stringContaining('too old to keep events')],
  });
  expect(shown.web1).toMatchObject({ run: { id: forced.web1.run.id }, log: expect.stringContaining('Applied') });

  // 1.0.0 exits without reading a folder, so this one is larger than any buffer on the way.
  await machine.sh('cp -r /srv/site/work/puppet /srv/out/folder; head -c 4M /dev/urandom >/srv/out/folder/large');
  const folder = '--dir /srv/out/folder';
  for (const args of [`rollback ${two}`, 'facts --out /srv/out/nodes', `run ${folder}`, `plan ${folder}`]) {
    const { code, stdout } = await machine.papply(`fleet ${args} web1`);
    expect([code, stdout], args).toEqual([1, expect.stringMatching(/^web1\n +Its papply is too old/m)]);
  }
  await site.git(`git push -q origin ${one}:refs/heads/production`);
  const promotion = await machine.try(
    'cd /srv/site/work/puppet; echo web1 | papply promote master production --hosts - --soak 0',
    { env: { GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' } },
  );
  expect([promotion.code, promotion.output]).toEqual([75, expect.stringMatching(/Needs a newer papply.*web1/)]);

  expect((await fleet('pin --current')).web1.pin).toMatchObject({ ref: two });
  expect((await fleet('unpin')).web1).toMatchObject({ outcome: 'changed', pin: null });
  expect((await fleet('pin --previous')).web1.pin).toMatchObject({ ref: one });
  expect((await fleet('run --branch master')).web1.outcome).toBe('pinned');
  expect(await hosts.motd('web1')).toBe('two');
});
