import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { motd, PUPPET_STATE, REPORT, SUMMARY, useSite } from '../support/site.js';

const { site, machine } = useSite();
const run = async (args = '') => (await machine.papply(`run --json ${args}`)).json;
const drift = () => machine.write('/srv/out/motd', 'drifted');
const BROKEN = { 'manifests/site.pp': 'include no_such_class' };

const PROCESSOR = {
  'modules/audit/lib/puppet/reports/audit.rb': `Puppet::Reports.register_report(:audit) do
    def process; File.write('/srv/out/audit', "#{status} #{environment}\\n", mode: 'a'); end
  end`,
};

test("when nothing is applied, the summary and report say so in the agent's shape, and the processors run", async () => {
  await machine.write('/etc/puppet/puppet.conf', '[agent]\nreports = audit\n');
  await site.push('master', { ...motd('good', 'class kept {} include kept'), ...PROCESSOR });
  await run();
  const classes = await machine.read(`${PUPPET_STATE}/classes.txt`);
  const expectRed = async (reason) => {
    expect(parse(await machine.read(SUMMARY))).toMatchObject({
      version: { config: null, puppet: expect.stringMatching(/^\d/) },
      resources: { total: 0 },
    });
    expect(await machine.read(REPORT)).toMatch(/^status: failed/m);
    expect((await machine.read(REPORT)).replace(/\s+/g, ' ')).toContain(reason);
    expect(await machine.read(`${PUPPET_STATE}/classes.txt`)).toBe(classes);
  };

  const commit = await site.push('master', { ...BROKEN, ...PROCESSOR });
  const broken = await machine.papply('run --json --no-fallback');
  expect(broken.json).toMatchObject({ exitCode: 1, commit: null, wantedCommit: commit, error: { stage: 'compile' } });
  const told = `does not compile: Could not find class ::no_such_class for node1.example.test (file: manifests/site.pp, line: 1, column: 1)
Fix the name, or add its module to the Puppetfile or the modulepath, and push again.`;
  expect(broken.stderr.match(/^Error: [\s\S]*/m)[0]).toBe(
    `Error: Commit ${commit.slice(0, 7)} ${told}\nNothing was applied.\n`,
  );
  expect((await machine.papply('show')).stdout.match(/Could not find class/g)).toHaveLength(1);
  expect((await machine.papply('status --check')).stdout).toContain(`compile; ${commit.slice(0, 7)} not applied |`);
  await expectRed('no_such_class');
  expect(await machine.read(REPORT)).not.toContain('include no_such_class');

  await site.stopGit();
  expect(await run('--no-fallback')).toMatchObject({ exitCode: 1, fallback: false, error: { stage: 'fetch' } });
  await expectRed('Connection refused');

  await machine.sh('echo "brnach: master" >> /etc/papply/config.yaml');
  expect(await run()).toMatchObject({ exitCode: 64, error: { stage: 'settings' } });
  await expectRed('brnach');
  expect(await machine.read('/srv/out/audit')).toBe('changed master\nfailed master\nfailed master\nfailed master\n');
  expect((await machine.papply('status --check')).code).toBe(2);
});

test('with git down, the key server down or a commit that does not compile, the last release corrects drift', async () => {
  await machine.write(
    '/etc/puppet/puppet.conf',
    `[main]\npostrun_command = "/bin/echo $confdir >> '/srv/out/postrun'"\n`,
  );
  const good = await site.push('master', motd('good'));
  await run();
  const faults = [
    ['compile', 'no_such_class', 2, () => site.push('master', BROKEN)],
    ['fetch', 'Connection refused', 1, () => site.stopGit()],
    ['credentials', 'ECONNREFUSED', 1, () => site.stopWeb()],
  ];
  for (const [stage, reason, check, cause] of faults) {
    await cause();
    await drift();
    const { json, stderr } = await machine.papply('run --json');
    expect(stderr.match(/^Error: /gm), stderr).toHaveLength(1);
    expect(json).toMatchObject({
      outcome: 'failed',
      exitCode: 1,
      fallback: true,
      commit: good,
      error: { stage },
      resources: { changed: 1, corrective: 1 },
    });
    expect(await machine.read('/srv/out/motd')).toBe('good');
    expect(parse(await machine.read(SUMMARY))).toMatchObject({ version: { config: good }, resources: { changed: 1 } });
    expect((await machine.read(REPORT)).replace(/\s+/g, ' ')).toMatch(new RegExp(`level: :?err message: .*${reason}`));
    expect((await machine.papply('status --check')).code).toBe(check);
  }
  expect(await machine.read('/srv/out/postrun')).toBe('/etc/puppet\n'.repeat(4));
  const [latest, before] = (await machine.papply('history --json')).json;
  expect(latest.outageSince).toBe(before.startedAt);
});

test('a dependency cycle counts as code that does not compile, and a broken Ruby does not', async () => {
  await site.push('master', motd('good'));
  await run();
  await site.push(
    'master',
    motd('bad', "notify { 'a': require => Notify['b'] } notify { 'b': require => Notify['a'] }"),
  );
  const { json, stderr } = await machine.papply('run --json');
  expect(json).toMatchObject({
    exitCode: 1,
    fallback: true,
    error: {
      stage: 'compile',
      message: expect.stringMatching(/cycle:\n\(Notify\[a\] => Notify\[b\] => Notify\[a\]\)$/),
    },
  });
  expect(stderr.match(/^Error: /gm), stderr).toHaveLength(1);

  // With a broken Ruby, no commit is to blame.
  const library = await machine.sh('gem which concurrent');
  const { output } = await machine.try(`mv ${library} /srv/library; papply run; mv /srv/library ${library}`);
  expect(output).toContain('The fallback cannot be applied either, for the same reason.');
  expect(output).toMatch(
    /^Error: Puppet's Ruby ended .*: cannot load such file -- concurrent.*\nCheck that "puppet help/m,
  );
  expect(output).not.toMatch(/does not compile|push again/);
});

test('corrective changes are told from intentional ones, except with --stock', async () => {
  await site.push('master', motd('one'));
  await run();
  await site.push('master', motd('two'));
  expect((await run()).resources).toMatchObject({ changed: 1, corrective: 0 });
  await drift();
  expect((await run()).changes).toMatchObject([{ property: 'content', corrective: true }]);
  expect(parse(await machine.read(SUMMARY)).resources.corrective_change).toBe(1);
  await drift();
  expect((await run('--stock')).resources).toMatchObject({ changed: 1, corrective: 0 });
});

test('--report-url gets the report of good and failed runs, and a receiver that stalls costs only a warning', async () => {
  await site.startHttps();
  await site.push('master', motd('hello'));
  await run('--report-url https://autoserver/reports --ca-file /srv/site/ca.pem');
  expect(await machine.read('/srv/site/reports/443-001.x-yaml')).toBe(await machine.read(REPORT));

  const stalled = await machine.papply('run --report-url http://autoserver/stall');
  expect(stalled.code).toBe(0);
  expect(stalled.stderr).toMatch(/Warning: The report was not sent.*timed out after 10 s/);

  await site.configure({ branch: 'gone' });
  await run('--report-url http://autoserver/reports');
  expect(await machine.sh('cat /srv/site/reports/80-*')).toMatch(
    /^--- !ruby\/object:Puppet::Transaction::Report[\s\S]*^status: failed/m,
  );
});
