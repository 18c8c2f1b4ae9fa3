import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { timeIn } from '../../../src/system/time/duration.js';
import { ListedSite } from '../../support/listed-site.js';
import { LIST } from '../../support/node-list.js';
import { statesOf } from '../../support/promotion-site.js';

const rejecting = (commit) => ({ rejected: [{ commit, reason: null, by: 'root', at: timeIn(-60) }] });

test('what the accepted key did not sign is a problem in every view, and holds a promotion up', async () => {
  const site = await ListedSite.with('good', 'forged', 'tampered', 'unsigned', 'replayed', 'absent');
  const good = await site.signed('good');
  const elsewhere = { repo: '/srv/lab.git', lastSeen: { branch: 'canary', commit: 'f'.repeat(40), at: timeIn(60) } };
  await site.signed('forged', { by: 'thief', commit: 'f'.repeat(40), more: elsewhere });
  site.write('store/tampered.json', (await site.signed('tampered')).replace('"interval":1800', '"interval":9999'));
  site.checkIn('unsigned', site.tip, {}, { lastSeen: elsewhere.lastSeen });
  site.write('store/replayed.json', good);
  await site.signed('new');
  await site.signed('clone', { by: 'good' });

  expect(await site.outcomes()).toEqual({
    good: 'unchanged accepted',
    forged: 'unverified other-key',
    tampered: 'unverified other-key',
    unsigned: 'unverified other-key',
    replayed: 'unreadable',
    absent: 'missing accepted',
    new: 'unverified waiting',
    clone: 'unverified other-name',
  });
  const [table, check, metrics, history, named] = await Promise.all(
    ['status', 'status --check', 'status --prometheus', 'history', 'status good'].map((args) => site.view(args)),
  );
  expect(table.stdout).toMatch(/^new +unverified .* not accepted$.*^unsigned +unverified .* not its key$/ms);
  expect(table.stdout).toMatch(/^good +unchanged .* \w{7}$/m);
  expect(check.stdout).toMatch(/^PAPPLY FLEET CRITICAL - 7 of 8 machines to look at: 5 unverified .* unverified=5;/);
  expect(metrics.stdout.match(/^papply_fleet_last_run_success.* 1$/gm)).toEqual([expect.stringContaining('"good"')]);
  expect(metrics.stdout).toContain('papply_fleet_unverified{host="forged"} 1');
  expect(history.stdout).toMatch(/forged, tampered, unsigned\n +Its accepted key did not sign/);
  expect([table, check, history, named].map(({ code }) => code)).toEqual([1, 2, 1, 0]);

  const held = await site.promote('--tolerate 9 --json');
  expect([held.code, ...held.json.steps[0].hosts.map(({ host, standing }) => `${host} ${standing}`)]).toEqual([
    75,
    'replayed unreadable',
    'forged unverified',
    'tampered unverified',
    'unsigned unverified',
    'absent missing',
    'good proved',
  ]);

  for (const name of ['forged', 'tampered', 'unsigned', 'replayed', 'absent']) await site.signed(name);
  const few = await site.promote('--min-hosts 7');
  expect(few.stdout).toMatch(/Only 6 machines can test it.*Not accepted, and so not counted: clone, new\./s);
  await site.signed('new', { more: rejecting(site.tip) });
  expect(statesOf(await site.promote('--json'))).toEqual([1, 'blocked']);
  await site.signed('new', { commit: site.base });
  expect(statesOf(await site.promote('--json'))).toEqual([0, 'promoted']);
  expect(readdirSync(site.scratch)).toEqual([]);
});

test('a removed machine is gone, and a replaced one is no twin but can still object', async () => {
  const site = await ListedSite.with('web1', 'stolen.example.com', 'torn', 'gone.example.com');
  await site.list.nodes('remove stolen.example.com torn gone.example.com');
  await site.list.accept('web1', '--replace', 'reinstalled');
  for (const id of ['11111111', '22222222']) await site.signed('stolen.example.com', { id, more: rejecting(site.tip) });
  site.write('store/stolen.example.com.33333333.installation', '{');
  site.write('store/torn.json', '{');
  await site.signed('web1', { id: 'aaaaaaaa', more: rejecting(site.tip) });
  await site.signed('web1', { id: 'bbbbbbbb', by: 'reinstalled' });
  site.write('hosts', 'web1\nstolen\ntorn\ngone\n');

  const { json } = await site.view('status --hosts hosts --json');
  expect(json.hosts).toMatchObject([{ host: 'web1', check: { state: 'OK' } }]);
  expect(await site.outcomes('history')).toEqual({ web1: 'answered accepted' });
  const blocked = await site.promote('--hosts hosts');
  expect([blocked.code, blocked.stdout]).toEqual([1, expect.stringContaining('Rejected it: web1 (as an earlier')]);

  // A file that anyone could have put beside the machine's own proves nothing.
  await site.signed('web1', { id: 'aaaaaaaa', by: 'thief' });
  await site.signed('web1', { id: 'bbbbbbbb', by: 'reinstalled', commit: site.base });
  expect((await site.promote('--tolerate 9 --json')).json.steps).toMatchObject([
    { stuck: true, hosts: [{ installation: 'aaaaaaaa', standing: 'unverified' }, { standing: 'behind' }] },
  ]);

  // Over SSH it is not even asked.
  site.write('hosts', 'stolen\ngone.example.com\n');
  const overSsh = await site.papply(`promote canary production --hosts hosts --repo ${site.repo} --json`);
  expect(overSsh.json.steps).toMatchObject([{ hosts: [], reason: expect.stringContaining('No machine follows') }]);
});

test('one of a pool that went quiet is left out, unless something was wrong or it may have died of the commit', async () => {
  const site = await ListedSite.with('web1');
  await site.list.nodes('pool auto auto* --key-file keys/pool');
  await site.signed('web1');
  const quiet = { by: 'pool', age: 9000 };
  await site.signed('auto1', { by: 'pool' });
  await site.signed('auto2', { ...quiet, commit: site.base });
  await site.signed('auto3', quiet);
  await site.signed('auto4', { ...quiet, commit: site.base, more: { ...rejecting(site.tip), current: null } });

  expect(Object.keys(await site.outcomes())).toEqual(['auto1', 'auto4', 'web1']);
  expect(Object.keys(await site.outcomes('history'))).toEqual(['auto1', 'auto4', 'web1']);
  expect((await site.view('status auto2')).stdout).toMatch(/^auto2 .* stale.*papply nodes remove NAME/ms);
  const held = await site.promote('--tolerate 9');
  expect([held.code, held.stdout]).toEqual([1, expect.stringContaining('papply nodes remove auto3 auto4\n')]);
  await site.list.nodes('remove auto3 auto4');
  expect((await site.promote('--json')).json.steps).toMatchObject([
    { state: 'promoted', hosts: [{ host: 'auto1' }, { host: 'web1' }] },
  ]);
});

test('without the list, the views say so and nothing is promoted', async () => {
  const site = await ListedSite.with('web1');
  site.checkIn('web1', site.tip);
  // Nothing is signed and nothing names a list, so git is not asked.
  site.write('bin/git', '#!/bin/sh\n: >"$HOME/asked"\n');
  const plain = await site.papply(`fleet status --from ${site.store} --check`, { PATH: `${site.home}/bin` });
  expect([plain.code, plain.stdout.includes('unverified'), site.exists('asked')]).toEqual([0, false, false]);

  await site.signed('web1');
  const forms = ['status', 'status --check', 'status --prometheus', 'status --json', 'history', 'history --json'];
  const shown = await Promise.all(forms.map((args) => site.view(args, '')));
  for (const { stdout } of shown) expect(stdout).toMatch(/Signatures were not checked.*give --repo/s);
  expect(shown.map(({ code }) => code)).toEqual([0, 1, 0, 0, 0, 0]);
  expect(shown[2].stdout).toContain('papply_fleet_signatures_checked 0');
  expect(shown[3].json.hosts).toMatchObject([{ host: 'web1', acceptance: 'unchecked' }]);

  // In a checkout, the list is that of its origin.
  site.write('.git/HEAD', 'ref: refs/heads/master\n');
  for (const dir of ['objects', 'refs']) site.write(`.git/${dir}/.keep`, '');
  site.write('.git/config', `[remote "origin"]\nurl = ${site.repo}\n`);
  expect((await site.view('status --json', '')).json.hosts).toMatchObject([{ acceptance: 'accepted' }]);

  const refusal = async (args) => {
    const { code, stderr } = await site.promote(args);
    expect([code > 0, site.tips[1]]).toEqual([true, site.base]);
    return stderr;
  };
  site.write('signers', '');
  expect(await refusal('--allowed-signers signers')).toContain('The node list on papply-nodes is refused');
  expect(await refusal('--nodes typo')).toContain('there is no branch "typo"');
  site.git(['update-ref', 'refs/heads/machines', LIST]);
  site.list.editByHand({ 'nodes/web1.json': '{' });
  expect(await refusal()).toContain('is damaged');
  site.git(['update-ref', '-d', `refs/heads/${LIST}`]);
  expect(await refusal()).toMatch(/Machines sign their check-ins.*--nodes/s);
  expect((await site.view('status --check')).stdout).toMatch(/^PAPPLY FLEET WARNING - signatures were not.*--nodes/s);
  expect(statesOf(await site.promote('--nodes machines --json'))).toEqual([0, 'promoted']);
});
