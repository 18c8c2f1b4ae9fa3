import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkInOf, serving, storeWith } from '../../support/check-ins.js';
import { ListedSite } from '../../support/listed-site.js';
import { QuickMachine, says } from '../../support/quick.js';

const OPERATOR_FILE = '.config/papply/operator.yaml';
const flat = (text) => text.replace(/\s+/g, ' ');

const machineOf = (name, system, role, branch = 'main') => {
  const [os, major] = system.split(' ');
  const facts = { 'os.name': os, 'os.release.major': major, reboot_required: major === '11', teams: ['ops', role] };
  return checkInOf(name, { run: { branch }, status: { facts, classes: ['base', `role::${role}`] } });
};
const fleet = () => [
  machineOf('web1', 'Debian 12', 'web', 'canary'),
  machineOf('web2', 'Debian 11', 'web'),
  machineOf('db1', 'Rocky 9', 'db'),
];

test('a check-in has the usual facts and the chosen ones, from the last run that was no trial', async () => {
  const machine = new QuickMachine();
  machine.write('store/README', '');
  const chosen = ['role', 'gce', 'disks', 'packages', 'absent'];
  machine.configure({ branch: 'master', 'check-in': join(machine.home, 'store'), 'check-in-facts': chosen });
  const facts = {
    os: { name: 'Debian', release: { major: '12' }, selinux: { enabled: false } },
    role: 'web',
    roles: 'SECRET',
    gce: { zone: 'b', instance: { attributes: { 'startup-script': 'SECRET' } } },
    disks: [{ size: 1 }, { size: 2, spare: null }],
    packages: 'x'.repeat(20_000),
  };
  machine.push('master', says('one', { facts }));
  machine.push('other', says('two', { facts: { role: 'db' } }));

  expect(flat((await machine.papply('run')).stderr)).toContain('The fact packages is left out');
  await machine.run('--branch other --noop');

  const { status, runs } = JSON.parse(machine.read('store/node1.json'));
  expect(status.facts).toEqual({
    'papply.version': expect.stringMatching(/^\d+\./),
    reboot_required: expect.any(Boolean),
    ...{ 'os.name': 'Debian', 'os.release.major': '12', role: 'web', 'gce.zone': 'b' },
    ...{ 'disks.0.size': 1, 'disks.1.size': 2, absent: [] },
  });
  expect(runs[0].author).toBe('Admin');
  expect((await machine.papply('fleet history --from store')).stdout).toContain('"Change master" (written by Admin)');
  expect(flat((await machine.papply(['run', '--check-in-facts', "$facts['role']"])).stderr)).toContain(
    'a list of facts',
  );
});

test('filters narrow a view, and say so when they match nothing or cannot judge a machine', async () => {
  const [operator, store] = [new QuickMachine(), storeWith(...fleet())];
  const view = (args) => operator.papply(`fleet ${args} --from ${store}`);
  const matches = {
    '--where os.name=debian --where os.release.major=12': ['web1'],
    '--where os.name!=Debian': ['db1'],
    '--where os.release.major=1*': ['web1', 'web2'],
    '--where reboot_required=true': ['web2'],
    '--where os.release.major=9|11': ['db1', 'web2'],
    '--where teams=db': ['db1'],
    '--class Role::Web --follows main': ['web2'],
    '--class role::web web1 db1': ['web1'],
  };
  for (const [filter, hosts] of Object.entries(matches)) {
    const views = await Promise.all(['status', 'history'].map((name) => view(`${name} --json ${filter}`)));
    expect(
      views.map(({ json }) => json.hosts.map(({ host }) => host)),
      filter,
    ).toEqual([hosts, hosts]);
  }
  const refusals = {
    'status --where os.name=Suse': [
      1,
      'No machine matches --where os.name=Suse. The values of os.name are: Rocky, Debian.',
    ],
    'status --where os.name=D.bian': [1, 'No machine matches'],
    'history --where osname=Debian': [64, 'No machine reports the fact "osname". Did you mean "os.name"?'],
    'status --fact constructor': [64, 'add it to their check-in-facts.'],
    'status --fact os': [64, 'Name one of its parts: os.name, os.release.major.'],
    'status --where os.name': [64, 'is not FACT=VALUE'],
    'status --where os.release.major>=12': [64, 'is not FACT=VALUE'],
    'run --class role::webb': [1, 'Did you mean "role::web"'],
    'disable --follows master': [1, 'They follow: main, canary.'],
    'pin v1 --class role::db --follows canary': [1, 'a machine has to match all'],
    'show --class role::web': [64, 'takes one host, and that is web1, web2'],
  };
  for (const [args, [code, words]] of Object.entries(refusals)) {
    const result = await view(args);
    expect([result.code, flat(result.stderr)], args).toEqual([code, expect.stringContaining(words)]);
  }
  expect((await view('status --fact os.name,teams --class role::db')).stdout).toMatch(
    /COMMIT +os\.name +teams +NOTES\ndb1 .* Rocky +ops, db\n/,
  );

  await view('status --class role::db --html page.html');
  expect(operator.read('page.html')).toContain(', only --class role::db</p>');

  const mixed = storeWith(...fleet(), checkInOf('older', { status: { facts: { 'os.name': 'Rocky' } } }));
  const check = await operator.papply(`fleet status --from ${mixed} --where teams=db --check`);
  expect([check.code, check.stdout]).toEqual([1, expect.stringMatching(/some machines were left out.*match: older/s)]);
});

test('a store is set once, its login goes to no other, and no command goes to every machine unasked', async () => {
  const operator = new QuickMachine();
  const logins = [];
  const url = await serving((request, response) => {
    logins.push(`${request.url} ${request.headers.authorization}`);
    response.writeHead(403).end();
  });
  expect(flat((await operator.papply('fleet status --class base')).stderr)).toContain('--class needs a store');
  operator.write('.config/papply/reader', 'TOKEN\n');
  operator.write(OPERATOR_FILE, `check-in: ${url}/ours/\ncheck-in-token-file: reader\nallow-http: true\n`);

  for (const args of ['', `--from ${url}/ours`, `--from ${url}/other`]) await operator.papply(`fleet status ${args}`);
  expect(logins.splice(0)).toEqual(['/dav/ours/ Bearer TOKEN', '/dav/ours/ Bearer TOKEN', '/dav/other/ undefined']);
  const bare = await operator.papply('fleet run');
  expect([bare.code, flat(bare.stderr), logins]).toEqual([64, expect.stringContaining('--all'), []]);

  operator.write(OPERATOR_FILE, `check-in: ${url}\nbranch: main\n`);
  expect(flat((await operator.papply('fleet history')).stderr)).toContain('line 2: there is no setting "branch"');
  operator.write(OPERATOR_FILE, `check-in: ${url}\nuser: root\n`);
  expect(flat((await operator.papply('fleet history')).stderr)).toContain('The file may have: check-in, ');
  operator.remove(OPERATOR_FILE);
  const byVariable = await operator.papply('fleet status --json', { PAPPLY_CHECK_IN: storeWith(...fleet()) });
  expect(byVariable.json.hosts.map(({ facts }) => facts['os.name'])).toEqual(['Rocky', 'Debian', 'Debian']);
});

test("the usual store serves an operator's other commands, and only accepted machines are logged in to", async () => {
  const site = await ListedSite.with('web1');
  site.write(OPERATOR_FILE, `check-in: ${site.store}\nrepo: ${site.repo}\n`);
  site.write('bin/ssh', '#!/bin/sh\necho "No ssh here" >&2; exit 255');
  const papply = (args) => site.papply(`${args} --json`, { PATH: `${site.home}/bin:${process.env.PATH}` });
  await site.signed('web1');
  await site.signed('stranger');

  const enable = await papply('fleet enable --all');
  expect(enable.json.hosts.map(({ host }) => host)).toEqual(['web1']);
  expect(enable.json.leftOut).toEqual(['stranger']);
  expect(flat(enable.stderr)).toContain('Left out, since their check-ins are not signed by an accepted key: stranger.');
  expect((await papply('nodes list')).json.nodes).toMatchObject([{ state: 'waiting' }, { state: 'accepted' }]);
  expect((await papply('nodes accept stranger --yes')).code).toBe(0);
  expect((await papply('promote canary production')).json.steps).toMatchObject([{ state: 'promoted' }]);

  site.stopGit();
  expect((await papply('fleet enable --all')).json).toMatchObject({ hosts: [], error: { stage: 'verify' } });
  site.startGit();
  site.remove(site.store);
  const removal = await papply('nodes remove stranger --yes');
  expect([removal.code, removal.stderr]).toEqual([0, expect.stringContaining('Continuing without the store')]);
});
