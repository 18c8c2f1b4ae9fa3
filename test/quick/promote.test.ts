import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/machine.js';
import { BROKEN, QuickMachine, says } from '../support/quick.js';
import { goodStatus } from '../support/statuses.js';

/** A repository whose stages all begin at one commit, and a store. The home folder is the operator's too. */
class Site extends QuickMachine {
  store = join(this.home, 'store');
  scratch = join(this.home, 'tmp');

  constructor(stages = ['canary', 'production']) {
    super();
    for (const dir of [this.store, this.scratch]) mkdirSync(dir);
    this.stages = stages;
    this.base = this.push('canary', says('one'));
    for (const stage of stages) this.git(['update-ref', `refs/heads/${stage}`, this.base]);
    this.git(['config', 'uploadpack.allowFilter', 'true']);
  }

  get tips() {
    return this.git(['rev-parse', ...this.stages]).split('\n');
  }

  checkIn(certname, commit, how = {}, more = {}) {
    const status = { ...goodStatus(commit, { repo: this.repo, ...how }), ...more };
    const versions = { papply: '1.1.0', puppet: '8.0.0' };
    const at = new Date().toISOString();
    const file = { format: 1, certname, at, versions, status, runs: [], runsSince: null };
    this.write(`store/${certname}.json`, JSON.stringify(file));
  }

  /** The server runs this script before it takes a push. */
  onPush(script) {
    this.write('puppet.git/hooks/pre-receive', `#!/bin/sh\nunset GIT_QUARANTINE_PATH\n${script}\n`);
  }

  startPromote(args = '', repo = `--repo ${this.repo}`) {
    return this.start(`promote ${this.stages.join(' ')} --from ${this.store} ${repo} ${args}`, {
      TMPDIR: this.scratch,
    });
  }

  promote(args?, repo?) {
    return this.startPromote(args, repo).ended;
  }
}

const statesOf = ({ code, json }) => [code, ...json.steps.map(({ state }) => state)];

test("a machine's own runs prove a commit, and a bad one waits for its fix", async () => {
  const site = new Site();
  site.configure({ branch: 'canary', 'check-in': site.store });
  site.push('canary', BROKEN);
  await site.run();
  const blocked = await site.promote('--soak 0 --tolerate 9 --quiet');
  expect([blocked.code, blocked.stdout]).toEqual([1, expect.stringContaining('Failed on it: node1')]);

  const fix = site.push('canary', says('two'));
  await site.run();
  // More than a second has passed by the time of the verdict, and that alone proves nothing.
  const soaking = await site.promote('--soak 1s');
  expect([soaking.code, soaking.stdout]).toEqual([75, expect.stringContaining('Soaking: node1 (0s of 1s)')]);
  expect(site.tips).toEqual([fix, site.base]);

  await until(() => Date.now() > Date.parse(JSON.parse(site.read('store/node1.json')).at) + 1000);
  // The evidence is made again from the history.
  site.remove(join(site.state, 'evidence.json'));
  await site.run();
  expect((await site.promote('--soak 1s --json')).json.steps).toMatchObject([
    { from: 'canary', to: 'production', commit: fix, state: 'promoted', hosts: [{ host: 'node1' }] },
  ]);
  expect(site.tips).toEqual([fix, fix]);
});

test('one call moves each commit one stage, and names the machines that hold it up', async () => {
  const site = new Site(['canary', 'staging', 'production']);
  const one = site.push('canary', says('two'));
  site.git(['update-ref', 'refs/heads/staging', one]);
  const two = site.push('canary', says('three'), `Raise the ${'very '.repeat(20)}old limit`);
  site.checkIn('web1', two);
  site.checkIn('stage1', one, { branch: 'staging' });
  site.checkIn('lab1', 'f'.repeat(40), { repo: '/srv/lab.git' });
  site.write('store/web2.json', '{');
  const missing = Array.from({ length: 8 }, (_, index) => `database${index}.example.com`);
  site.write('hosts', missing.join('\n'));

  const dry = await site.promote('--hosts hosts --tolerate 9 --dry-run');
  expect(dry.stdout).toContain(`canary → staging: would promote ${two.slice(0, 7)} "Raise the very`);
  expect(dry.stdout).toContain(`Never checked in, so branch unknown (excused): ${missing.join(', ')}\n`);
  expect(dry.stdout).toContain('Status unreadable, so branch unknown (excused): web2\n  Proved: web1\n');
  expect(dry.stdout).toContain('Left out, as of another repository: lab1');
  expect([dry.code, ...site.tips]).toEqual([0, two, one, site.base]);

  site.remove('store/web2.json');
  expect(statesOf(await site.promote('--json'))).toEqual([0, 'promoted', 'promoted']);
  expect(site.tips).toEqual([two, two, one]);
});

test("it has a shallow checkout's origin and access, and leaves no trace in it", async () => {
  const site = new Site();
  site.push('canary', says('two'));
  const tip = site.push('canary', says('three'));
  site.checkIn('web1', tip);
  const git = (...args) => execFileSync('git', args, { cwd: site.home, env: site.env, encoding: 'utf8' });
  git('init', '-q', '--template=');
  git('fetch', '-q', '--depth=1', `file://${site.repo}`, 'canary:work');
  site.write('ssh', '#!/bin/sh\nfor last; do :; done\n[ "$1" = -G ] || { echo "$1" >> logins; exec sh -c "$last"; }\n');
  site.write('.git/hooks/pre-push', '#!/bin/sh\nexit 1\n');
  site.write('.gitconfig', `[core]\nhooksPath = ${site.home}/.git/hooks\n[ssh]\nvariant = simple\n`);
  git('config', 'core.sshCommand', './ssh');
  git('remote', 'add', 'origin', `reader@server:${site.repo}`);
  git('config', 'remote.origin.pushurl', `writer@server:${site.repo}`);
  const checkout = () => execFileSync('find', [join(site.home, '.git'), '-printf', '%p %T@\n'], { encoding: 'utf8' });
  const before = checkout();

  expect(statesOf(await site.promote('--json', ''))).toEqual([0, 'promoted']);
  expect(site.tips).toEqual([tip, tip]);
  expect(site.read('logins')).toBe('reader@server\nreader@server\nwriter@server\n');
  expect([checkout(), readdirSync(site.scratch), site.exists(site.state)]).toEqual([before, [], false]);
});

test('a refused push says so, and a push made meanwhile to either branch is kept', async () => {
  const site = new Site();
  const tip = site.push('canary', says('two'));
  site.checkIn('web1', tip);
  site.onPush('echo "production is protected" >&2; exit 1');
  const refused = await site.promote();
  expect([refused.code, refused.stdout.includes('Total')]).toEqual([1, false]);
  expect(refused.stdout).toMatch(/remote: production is protected.*Let this account push to production/s);

  site.git(['update-ref', 'refs/heads/wip', site.base]);
  const hotfix = site.push('wip', says('hotfix'));
  site.onPush(`git update-ref refs/heads/production ${hotfix}`);
  const overtaken = await site.promote();
  expect([overtaken.code, ...site.tips]).toEqual([1, tip, hotfix]);
  expect(overtaken.stdout).toMatch(/has 1 commit that canary lacks.*name it first.*git merge origin\/production/s);

  // This one lands after the last look at the branches, and before the server has listed them for the push.
  site.git(['update-ref', 'refs/heads/production', site.base]);
  site.git(['update-ref', 'refs/heads/wip', tip]);
  const unproved = site.push('wip', says('three'));
  site.onPush('');
  site.write('take', `#!/bin/sh\ngit -C "$1" update-ref refs/heads/canary ${unproved}\nexec git receive-pack "$1"\n`);
  site.write('.gitconfig', `[remote "origin"]\nreceivepack = ${site.home}/take\n`);
  expect([(await site.promote()).code, ...site.tips]).toEqual([0, unproved, tip]);
});

test('--wait follows a commit to the last stage, in the one that overtakes it', async () => {
  const site = new Site(['canary', 'staging', 'production']);
  const one = site.push('canary', says('two'));
  site.checkIn('web1', one);
  const { ended, soFar } = site.startPromote('--wait');
  await until(() => soFar.stdout.includes(`canary → staging: promoted ${one.slice(0, 7)}`));
  expect(site.tips).toEqual([one, one, site.base]);

  const two = site.push('canary', says('three'));
  site.checkIn('web1', two);
  site.checkIn('stage1', two, { branch: 'staging' });
  const { code, stdout } = await ended;
  expect([code, ...site.tips]).toEqual([0, two, two, two]);
  expect(stdout).toContain(`staging → production: promoted ${two.slice(0, 7)}`);
});

test('a push that meets an outage is blocked, but a wait makes it again', async () => {
  const site = new Site();
  const tip = site.push('canary', says('two'));
  site.checkIn('web1', tip);
  const refuse = `echo 'ssh: connect to host git port 22: Connection refused' >&2; exit 255`;
  site.write('take', `#!/bin/sh\nif rm ~/down 2>/dev/null; then ${refuse}; fi\nexec git receive-pack "$1"\n`);
  site.write('.gitconfig', `[remote "origin"]\nreceivepack = ${site.home}/take\n`);
  site.write('down', '');
  expect(statesOf(await site.promote('--json'))).toEqual([1, 'blocked']);

  site.write('down', '');
  const { code, stdout } = await site.promote('--wait');
  expect([code, ...site.tips]).toEqual([0, tip, tip]);
  expect(stdout).toMatch(/: waiting .*Connection refused.*: promoted /s);
});

test('a wait that runs out exits 75, and Ctrl-C leaves nothing behind', async () => {
  const site = new Site();
  site.push('canary', says('two'));
  const { child, ended, soFar } = site.startPromote('--wait 1h --json');
  expect(statesOf(await site.promote('--wait 0 --json'))).toEqual([75, 'waiting']);
  await until(() => soFar.stderr.includes('No machine follows canary.'));
  child.kill('SIGINT');
  expect(statesOf(await ended)).toEqual([130, 'waiting']);
  expect(readdirSync(site.scratch)).toEqual([]);
});

test('level branches need no machine, and each mistake names its cure', async () => {
  const site = new Site();
  const promote = async (args) => {
    const { code, stdout, stderr } = await site.papply(`promote ${args} --from nowhere`);
    return `${code} ${stdout}${stderr}`;
  };
  const repo = `--repo ${site.repo}`;
  expect(await promote(`canary production ${repo}`)).toBe(`0 canary → production: level at ${site.base.slice(0, 7)}\n`);
  expect(await promote(`canary prodution ${repo}`)).toMatch(/^1 .*no branch "prodution".*Did you mean "production"/s);
  expect(await promote(`canary live ${repo}`)).toMatch(/^1 .*git push origin COMMIT:refs\/heads\/live/s);
  expect(await promote('canary production')).toMatch(/^64 .*Run this in a checkout .* or give --repo/s);
});
