import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Site, statesOf } from '../support/promotion-site.js';
import { says } from '../support/quick.js';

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
  expect(site.read('logins')).toBe(`${'reader@server\n'.repeat(3)}${'writer@server\n'.repeat(2)}`);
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

test('with no right to push, a soak is blocked at once, and level branches are not', async () => {
  const site = new Site();
  site.write('take', '#!/bin/sh\necho asked >> ~/asked\necho "This key is read-only." >&2; exit 1\n');
  site.write('.gitconfig', `[remote "origin"]\nreceivepack = ${site.home}/take\n`);
  expect([(await site.promote()).code, site.read('asked')]).toEqual([0, undefined]);

  site.push('canary', says('two'));
  const { code, stdout } = await site.promote('--wait');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/blocked.*would fail:\s+This key is read-only/s)]);

  site.write('take', '#!/bin/sh\necho asked >> ~/asked\nexec git receive-pack "$1"\n');
  site.remove('asked');
  expect([(await site.promote('--wait 2s')).code, site.read('asked')]).toEqual([75, 'asked\n']);
});

test.skipIf(process.getuid() === 0)('a dry run sees that a local repository cannot be written', async () => {
  const site = new Site();
  site.checkIn('web1', site.push('canary', says('two')));
  chmodSync(join(site.repo, 'objects'), 0o555);
  const { code, stdout } = await site.promote('--dry-run', `--repo file://${site.repo}`);
  chmodSync(join(site.repo, 'objects'), 0o755);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/blocked.*objects\s+cannot\s+be\s+written/s)]);
});

test("neither the operator's git defaults nor a server that refuses filters stops it", async () => {
  const site = new Site();
  const tip = site.push('canary', says('two'), 'Café');
  site.checkIn('web1', tip);
  site.git(['config', 'uploadpackfilter.allow', 'false']);
  const defaults = [
    '[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n[safe]\nbareRepository = explicit',
    '[push]\ngpgSign = true\npushOption = ci.skip\nnegotiate = true\n[protocol]\nversion = 0',
    '[remote "origin"]\nmirror = true\nprune = true\npushurl = /nowhere\nfetch = +refs/*:refs/*',
    '[i18n]\nlogOutputEncoding = UTF-16\n[color]\nui = always\n[log]\nshowSignature = true',
    `[url "${site.home}/"]\ninsteadOf = server:\n`,
  ];
  site.write('.gitconfig', defaults.join('\n'));
  Object.assign(site.env, { GIT_DEFAULT_HASH: 'sha256', GIT_CONFIG_PARAMETERS: "'push.pushoption=other'" });
  const { json } = await site.promote('--json', '--repo server:puppet.git');
  expect(json.steps).toMatchObject([{ state: 'promoted', subject: 'Café' }]);
  expect(site.tips).toEqual([tip, tip]);
});

test('--facts blocks when there is no Puppet, or no node of the later branch', async () => {
  const site = new Site();
  site.checkIn('web1', site.push('canary', says('two')));
  for (const name of ['web1', 'db1'])
    site.write(`nodes/${name}.json`, JSON.stringify({ name, values: { kernel: 'Linux' } }));
  const reasonWith = async (args) => {
    const { code, json } = await site.promote(`--json ${args}`);
    return `${code} ${json.steps[0].reason}`;
  };
  expect(await reasonWith('--facts nodes/web1.json')).toMatch(/^1 .*follows another branch/);
  expect(await reasonWith('--facts nodes --puppet /no/puppet')).toMatch(/^1 .*no Puppet executable/);
  expect((await site.promote('--subdir code')).code).toBe(64);
  expect(site.tips[1]).toBe(site.base);
});
