import { expect, test } from 'vitest';
import { GATE, outcomes, useFleet } from '../support/fleet.js';
import { quote, until } from '../support/machine.js';
import { motd } from '../support/site.js';

const { site, machine, hosts } = useFleet();

/** Runs a fleet command in the background. `ended()` adds its JSON to the result. */
async function startFleet(args) {
  const job = await machine.start(`sh -c ${quote(`exec papply fleet ${args} --json >/tmp/gate/result`)}`);
  return {
    ...job,
    ended: async () => ({ ...(await job.ended()), json: JSON.parse(await machine.read('/tmp/gate/result')) }),
  };
}

test("the wrapper's command line gives every host one commit, although someone pushes meanwhile", async () => {
  await hosts.up('web1', 'web2', 'web3');
  const commit = await site.push('production', motd("first ${facts['note']}", GATE));
  await hosts.sh('web3', 'papply pin production');
  const note = `-n $(touch /tmp/gate/ran); \`id\` 'é' "%s" \\`;

  const rollout = await startFleet(
    `run --environment production --strategy parallel --max_parallel 2 --fact ${quote(`note=${note}`)} web1 web2 web3 web1`,
  );
  await until(async () => (await hosts.atGate('web1')) && hosts.atGate('web2'));
  expect(await rollout.output()).not.toContain('web3');
  await site.push('production', motd('second'), { message: 'Too late' });
  await hosts.release();
  const { code, json, output } = await rollout.ended();

  expect(code, output).toBe(0);
  expect(json.hosts).toMatchObject(
    ['web1', 'web2', 'web3'].map((host) => ({
      host,
      outcome: 'changed',
      error: null,
      run: { commit, environment: 'production', exitCode: 0, startedBy: { trigger: 'fleet', user: 'root' } },
    })),
  );
  expect(json.hosts[0].run).not.toHaveProperty('log');
  for (const host of ['web1', 'web2', 'web3']) expect(await hosts.motd(host)).toBe(`first ${note}`);
  expect(await machine.exists('/tmp/gate/ran')).toBe(false);
  expect(output).toMatch(/^web3: started run \S+\nweb3: changed: 2 changed, 0 failed/m);
  expect(await machine.exists('/root/.ssh')).toBe(false);

  // The runs with --fact were trials, which the status does not go by.
  expect((await machine.papply('fleet run --branch production web2 web3')).code).toBe(0);
  await site.push('production', motd('third'));
  expect((await machine.papply('fleet run --branch production web1')).code).toBe(0);
  const status = await machine.papply('fleet status web1 web2 web3');
  expect(status.code).toBe(0);
  expect(status.stdout).toMatch(/^web1 +changed +\w+ ago +production +\w{7}$/m);
  expect(status.stdout).toMatch(/^web2 +changed .* behind$/m);
  expect(status.stdout).toMatch(/^web3 +changed .* behind, pinned$/m);
});

test('a failed canary stops the rollout, and the end says why and how to retry', async () => {
  await hosts.up('web1', 'web2', 'web3');
  await site.push('master', motd('new', 'fail("no \\u001b[2Jgood \\u0007")'));

  const { code, stdout, output } = await machine.papply('fleet run --branch master --canary 1 --hosts -', {
    input: 'web1\nweb2\nweb3\n',
  });

  expect(code).toBe(1);
  expect(stdout).toMatch(/^web1 +failed +master .*\nweb2 +not-started .*\nweb3 +not-started/m);
  expect(stdout).toMatch(/^web1\n {2}.*no good/m);
  expect(stdout).toContain('web2, web3\n  The canary web1 did not succeed.');
  expect(stdout).toContain('To retry the hosts that failed:\n  papply fleet run --branch master --canary 1 web1\n');
  expect(output).not.toMatch(/[^\P{Cc}\n]/u);
  expect(await hosts.sh('web2', 'ls /var/lib/papply')).not.toContain('git');

  const status = await machine.papply('fleet status --json web1 web2');
  expect([status.code, outcomes(status)]).toEqual([1, { web1: 'failed', web2: 'never-ran' }]);

  const typo = await machine.papply(
    'fleet run --json --branch mastr --strategy serial --max-failures 2 web2 web5 web3',
  );
  expect(outcomes(typo)).toEqual({ web2: 'failed', web5: 'unreachable', web3: 'not-started' });
  expect(typo.json.hosts[0].error).toMatchObject({ stage: 'fetch', hint: 'Did you mean "master"?' });
});

test('a disabled or pinned host is left alone until the fleet frees it', async () => {
  await hosts.up('web1', 'web2');
  await site.push('canary', motd('canary'));
  const commit = await site.push('master', motd('master', "file { '/srv/out/tagged': content => '', tag => 'x' }"));

  expect((await machine.papply(`fleet disable --reason='--why $HOME; "so"' --for 2h web1`)).code).toBe(0);
  expect((await machine.papply('fleet pin canary --for 1h web2')).stdout).toMatch(
    /^web2 +changed +pinned to canary until .* UTC$/m,
  );
  const typo = await machine.papply('fleet pin canry --json web2');
  expect([typo.code, typo.json.hosts[0].error.hint]).toEqual([1, 'Did you mean "canary"?']);

  const held = await machine.papply('fleet run --json --branch master web1 web2');
  expect([held.code, outcomes(held)]).toEqual([1, { web1: 'disabled', web2: 'pinned' }]);
  expect(held.json.hosts[0].error.message).toMatch(/disabled: --why \$HOME; "so" \(by root .* until /);
  expect(held.json.hosts[1].error.message).toMatch(/pinned to canary \(by root .* until /);
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['none', 'none']);
  const status = await machine.papply('fleet status web1 web2');
  expect(status.code).toBe(0);
  expect(status.stdout).toMatch(/web1\n {2}Disabled: --why.*\n\nweb2\n {2}Pinned: canary/);

  const brief = await machine.papply('fleet disable --reason freeze --for 1m web1');
  expect(brief.stdout).toMatch(/^web1 +unchanged +disabled until .*\n\nweb1\n {2}Kept the earlier disable: --why/m);
  const over = await machine.papply('fleet pin master --for 1m web2');
  expect(over.stdout).toContain('When this pin ends, it goes back to the earlier pin: canary (by root');

  expect(outcomes(await machine.papply('fleet enable --json web1 web2'))).toEqual({
    web1: 'changed',
    web2: 'unchanged',
  });
  expect(outcomes(await machine.papply('fleet unpin --json web1 web2'))).toEqual({
    web1: 'unchanged',
    web2: 'changed',
  });
  await site.push('master', motd('later'));
  const freed = await machine.papply(`fleet run --json --ref ${commit.slice(0, 8)} --noop --tags x web1 web2`);
  expect(freed.code).toBe(0);
  for (const { run } of freed.json.hosts) {
    expect(run).toMatchObject({ outcome: 'pending', commit, noop: true, resources: { pending: 1 } });
  }
  const [judged] = (await machine.papply('fleet status --json web1')).json.hosts;
  expect(judged).toMatchObject({ outcome: 'never-ran', run: null, lastRun: { outcome: 'pending' } });
});

test('Ctrl-C starts no more hosts and names those still running, and the next rollout waits for them', async () => {
  await hosts.up('web1', 'web2');
  await site.push('master', motd('done', GATE));
  const first = await startFleet('run --strategy serial web1 web2');
  await until(() => hosts.atGate('web1'));

  await first.kill('INT');
  const stopped = await first.ended();
  expect([stopped.code, outcomes(stopped)]).toEqual([130, { web1: 'running', web2: 'not-started' }]);
  expect(stopped.json.hosts[0].error.message).toContain('It is still running');

  const impatient = await machine.papply('fleet run --json --wait 1 web1');
  expect([impatient.code, outcomes(impatient)]).toEqual([1, { web1: 'busy' }]);

  const second = await startFleet('run web1');
  await until(async () => (await second.output()).includes('web1: waiting for the run in progress'));
  await hosts.release();
  const { code, json } = await second.ended();
  // Only the gate ran again: the first run had gone on to write the file.
  expect([code, json.hosts[0].run.changes.map(({ resource }) => resource)]).toEqual([0, ['Exec[gate]']]);
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['done', 'none']);
});

test('fleet plan groups the hosts that would change alike, and shows diffs only on request', async () => {
  await hosts.up('web1', 'web2', 'web3');
  await site.push('master', motd('master'));
  const commit = await site.push('canary', motd('s3cret\\n'));
  await Promise.all([
    hosts.sh('web1', 'echo old >/srv/out/motd'),
    hosts.sh('web2', 'echo s3cret >/srv/out/motd'),
    hosts.sh('web3', 'echo old >/srv/out/motd; papply disable'),
  ]);

  const { code, stdout, output } = await machine.papply('fleet plan --branch canary --max-parallel 2 web1 web2 web3');

  expect(code, output).toBe(0);
  expect(stdout).toContain('Group 1, 2 hosts: web1, web3\n  ~ File[/srv/out/motd] would be changed');
  expect(stdout).toContain('Group 2, 1 host: web2\n  No changes.');
  expect(stdout).toMatch(new RegExp(`^web3 +pending +canary +${commit.slice(0, 7)} +1 +0 +1$`, 'm'));
  expect(output).not.toContain('s3cret');
  expect((await machine.papply('fleet plan --branch canary --diff web1')).stdout).toMatch(/-old\n +\+s3cret/);
  expect(await hosts.motd('web1')).toBe('old');
  expect(await hosts.sh('web1', 'ls -A /var/lib/papply/environments 2>/dev/null || true')).toBe('');
});
