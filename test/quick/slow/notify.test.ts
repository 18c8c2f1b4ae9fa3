import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newRecord } from '../../../src/contract/run-record.js';
import { sleep, timeIn } from '../../../src/system/time/duration.js';
import { checkInOf, storeWith } from '../../support/check-ins.js';
import { ListedSite } from '../../support/listed-site.js';
import { until } from '../../support/machine.js';
import { Site } from '../../support/promotion-site.js';
import { BROKEN, QuickMachine, says } from '../../support/quick.js';
import { webhook } from '../../support/webhook.js';

const failing = (certname, resource = 'Service[nginx]') => {
  const changes = [{ resource, property: null, status: 'failure', message: '' }];
  const error = { stage: 'apply', message: 'Failed.', hint: null };
  return checkInOf(certname, { run: { outcome: 'failed', exitCode: 4, changes, error } });
};

test("each turn in a machine's life is told once, and a post that fails is not lost", async () => {
  const [machine, hook] = [new QuickMachine(), await webhook()];
  const store = join(machine.home, 'store');
  machine.write('store/README', '');
  machine.write('hook', `\ufeff# The ops channel\r\n${hook.url}\r\n`);
  const checks = { 'health-check': 'grep -qv bad ~/out/motd # SECRET', 'health-wait': 0, 'auto-rollback': true };
  machine.configure({ branch: 'master', 'check-in': store, ...checks });
  const look = (more = '') => machine.papply(`fleet status --from ${store} --notify hook ${more}`);
  const news = async (more?) => {
    expect(await look(more)).toEqual({ code: 0, stdout: '', stderr: '' });
    return hook.heard();
  };
  machine.push('master', says('one'));
  await machine.run();
  expect(await news()).toEqual([]);

  const broken = machine.push('master', BROKEN);
  await machine.run();
  await Promise.all([look(), look(), look()]);
  expect(hook.take()).toMatchObject([{ events: [{ kind: 'failing', host: 'node1', commit: broken }] }]);
  await machine.run();
  expect(await news()).toEqual([]);
  machine.push('master', says('two'));
  await machine.run();
  expect(await news()).toEqual(['recovered node1']);

  const bad = machine.push('master', says('bad'), 'Be bad');
  await machine.run();
  hook.answer = 404;
  const refused = await look('--debug');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/answered 404 Not Found.*keeps 1 event/s)]);
  expect(refused.stderr).not.toMatch(/SECRET|127\.0/);
  await machine.run();
  hook.answer = 200;
  await look();
  const [late, ...more] = hook.take();
  expect([late.events.map(({ kind }) => kind), late.events[0].commit, more]).toEqual([
    ['rolled-back', 'recovered'],
    bad,
    [],
  ]);
  expect(late.text).toMatch(
    /^Rolled back: `node1`\nFrom commit: `\w{7}`\nSubject: `Be bad`, by `Admin`\nWhy: `.*broke a health check/,
  );
  expect(late.text).toContain(`But: \`it still holds back ${bad.slice(0, 7)}\``);
  expect(late.text).not.toContain('SECRET');

  // It is well again before anybody looks.
  machine.push('master', says('bad again'));
  await machine.run();
  await machine.run();
  await machine.papply('rollback 1234567');
  expect(await news()).toEqual(['rolled-back node1']);
  const disliked = machine.push('master', says('three'));
  await machine.run();
  await machine.papply('rollback --reason Ugly');
  await look();
  expect(hook.take()).toMatchObject([
    { events: [{ commit: disliked, cause: expect.stringMatching(/^by \w+: Ugly$/) }] },
  ]);

  // On a quick machine, its last run is not a second old yet.
  await sleep(1.1);
  expect([await news('--stale 1s'), await news('--stale 1s')]).toEqual([['silent node1'], []]);
  expect(await news()).toEqual(['recovered node1']);

  machine.remove(store);
  expect([(await look()).code, hook.heard()]).toEqual([1, []]);
  expect([(await look()).code, (await look()).code, hook.heard()]).toEqual([1, 1, ['error papply fleet status']]);
  machine.write('store/README', '');
  expect([await news(), await news()]).toEqual([['error the store', 'recovered papply fleet status'], []]);
  await machine.run();
  expect(await news()).toEqual(['recovered the store']);
  for (const history of ['history', `fleet history --from ${store}`])
    expect((await machine.papply(history)).stdout).toContain(`from ${bad.slice(0, 7)} "Be bad" (written by Admin) to`);
  const kept = readdirSync(machine.state).filter((name) => name.startsWith('notified'));
  expect(kept.map((name) => machine.read(join(machine.state, name))).join()).not.toContain('SECRET');

  machine.fillDisk();
  utimesSync(
    join(
      machine.state,
      kept.find((name) => name.endsWith('.lock')),
    ),
    0,
    0,
  );
  machine.remove(store);
  expect([(await look()).code, (await look()).code, hook.heard()]).toEqual([1, 1, ['error papply']]);
});

test('a disable raises no alarm and ends none, and a filter hides no machine that it cannot judge', async () => {
  const [operator, hook] = [new QuickMachine(), await webhook()];
  const news = async (age, status = {}) => {
    const checkIn = checkInOf('web1', { age, at: timeIn(0), status: { classes: ['role::web'], ...status } });
    const others = ['web', 'db'].map((role) => checkInOf(role, { status: { classes: [`role::${role}`] } }));
    const from = `--from ${storeWith(checkIn, ...others)} --class role::web`;
    await operator.papply(`fleet status ${from} --notify ${hook.url} --notify-state told`);
    return hook.heard();
  };
  const disabled = { reason: 'Busy', by: 'root', at: timeIn(-9000), until: null, damaged: false };
  expect([await news(60), await news(9000, { disabled }), await news(9000), await news(60)]).toEqual([[], [], [], []]);
  expect([await news(9000), await news(9000, { disabled }), await news(60)]).toEqual([
    ['silent web1'],
    [],
    ['recovered web1'],
  ]);
  expect(await news(60, { interval: 'damaged' })).toEqual(['silent web1']);
});

test('one cause is one message, every post fits, and what machines say can neither ping nor link', async () => {
  const [operator, hook] = [new QuickMachine(), await webhook()];
  const tell = async (...checkIns) => {
    const gate = await operator.papply(`fleet status --from ${storeWith(...checkIns)}`, { PAPPLY_NOTIFY: hook.url });
    expect(gate.code).toBe(1);
    return hook.take();
  };
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(`web${index}.example.test`, index));

  const [one, ...others] = await tell(...many(200, (name) => failing(name)));
  expect([one.events.length, others]).toEqual([200, []]);
  expect(one.text).toMatch(
    /^Failing \(200 machines\): `web0.* and 192 more\nCommit: `a{7}`\nWhy: `Service\[nginx\] failed`$/,
  );
  expect(one.blocks).toEqual([{ type: 'section', text: { type: 'mrkdwn', text: one.text, verbatim: true } }]);

  const posts = await tell(...many(1500, (name, index) => failing(name, `File[/etc/${'x'.repeat(60)}${index}]`)));
  expect(posts.length).toBeGreaterThan(1);
  expect(new Set(posts.flatMap(({ events }) => events.map(({ host }) => host))).size).toBe(1500);
  for (const post of posts) {
    expect(post.text.length).toBeLessThanOrEqual(3000);
    expect(post.text).toMatch(/And \d+ more events/);
    expect(Buffer.byteLength(JSON.stringify(post))).toBeLessThan(300_000);
  }

  const [nasty] = await tell(failing('db1', 'File[` <!channel> @here\n<https://e.test|x> [a](b) &lt;]'));
  expect(nasty.text).toMatch(/^Failing: `db1`\nCommit: `a{7}`\nWhy: `[^`\n]*channel[^`\n]*`$/);
  expect(JSON.stringify(nasty)).not.toMatch(/[<>@&]|:\/\/|\]\(/);
});

test('a bad address or state file is refused, and nothing repeats the address', async () => {
  const [operator, store] = [new QuickMachine(), storeWith(failing('web1'))];
  operator.write('two', 'https://a.test/SECRET\nhttps://b.test/SECRET\n');
  operator.write('notes', 'Not for papply');
  const cases = [
    ['hooks.test/SECRET', 64, 'neither a URL nor a file'],
    ['= https://h.test/SECRET', 64, 'neither a URL nor a file'],
    ['two', 64, 'does not hold one URL'],
    ['https://[/SECRET', 64, 'not a valid URL'],
    ['http://hooks.invalid/SECRET', 64, '--allow-http'],
    ['http://127.0.0.1:9/SECRET', 1, 'ECONNREFUSED'],
    ['http://127.0.0.1:9/SECRET --notify-state /dev/null', 64, 'not a plain file'],
    ['http://127.0.0.1:9/SECRET --notify-state notes', 1, 'is damaged'],
    ['http://127.0.0.1:9/SECRET --notify-state notes/below', 1, 'Cannot keep'],
  ];
  for (const [given, code, words] of cases) {
    const result = await operator.papply(
      `fleet status --from ${store} --debug --notify${given[0] === '=' ? '' : ' '}${given}`,
    );
    expect([result.code, result.stderr], given).toEqual([code, expect.stringContaining(words)]);
    expect(result.stdout + result.stderr, given).not.toContain('SECRET');
  }
  expect(operator.read('notes')).toBe('Not for papply');
});

test('a promotion is told when it is stuck, blocked or done, and leaves its standing for the page', async () => {
  const [site, hook] = [new Site(), await webhook()];
  const promote = (more = '') => site.promote(`--notify ${hook.url} --status-file standing.json ${more}`);
  const twice = async () => {
    await promote();
    await promote();
    return hook.take().flatMap(({ events }) => events);
  };
  expect(await twice()).toEqual([]);
  const tip = site.push('canary', says('two'), 'Raise the limit');
  const about = { host: null, about: 'canary → production', commit: tip };

  site.write('store/web1.json', JSON.stringify({ ...site.checkIn('web1', site.base), status: null }));
  hook.answer = 500;
  expect((await promote()).code).toBe(1);
  hook.answer = 200;
  expect(await twice()).toMatchObject([
    { ...about, kind: 'stuck', cause: expect.stringContaining('web1 cannot be read') },
  ]);
  const { stdout } = await promote();
  expect([stdout, stdout.includes('SECRET')]).toEqual([expect.stringContaining('--ignore-host web1'), false]);
  expect(JSON.parse(site.read('standing.json'))).toMatchObject({ soak: 3600, steps: [{ commit: tip, stuck: true }] });

  site.checkIn('web1', site.base, {}, { rejected: [{ commit: tip, reason: null, by: 'root', at: timeIn(-60) }] });
  expect(await twice()).toMatchObject([{ ...about, kind: 'blocked' }]);
  site.checkIn('web1', tip, { soaked: 60 });
  expect([await twice(), (await promote()).code]).toEqual([[], 75]);

  site.write('store/web2.json', JSON.stringify({ ...site.checkIn('web2', tip), status: null }));
  expect(await twice()).toMatchObject([{ ...about, kind: 'stuck' }]);
  site.remove('store/web2.json');

  site.checkIn('web1', tip);
  await promote('--dry-run');
  expect(hook.take()).toEqual([]);
  hook.answer = 500;
  expect([(await promote()).code, site.tips]).toEqual([1, [tip, tip]]);
  hook.answer = 200;
  expect(await twice()).toMatchObject([{ ...about, kind: 'promoted', subject: 'Raise the limit' }]);

  site.push('canary', says('withdrawn'));
  await promote();
  site.git(['update-ref', 'refs/heads/canary', tip]);
  expect(await twice()).toEqual([]);

  const waitedFor = site.push('canary', says('waited for'));
  const waiting = site.startPromote(`--notify ${hook.url} --wait 2m`);
  await until(() => waiting.soFar.stdout.includes('waiting'));
  site.checkIn('web1', waitedFor);
  expect([(await waiting.ended).code, await twice()]).toMatchObject([0, [{ kind: 'promoted', commit: waitedFor }]]);

  // As if it was killed just after its push.
  const next = site.push('canary', says('three'));
  await promote();
  site.git(['update-ref', 'refs/heads/production', next]);
  expect(await twice()).toMatchObject([{ kind: 'promoted', commit: next }]);
  site.stopGit();
  expect(await twice()).toMatchObject([{ kind: 'error', about: 'papply promote canary production' }]);
  expect(JSON.parse(site.read('standing.json'))).toMatchObject({ steps: [], error: { stage: 'fetch' } });
});

test('a machine that waits is told once, and without the list no stranger or good news is', async () => {
  const [site, hook] = [await ListedSite.with('web1', 'old', 'absent'), await webhook()];
  const news = async () => {
    await site.view(`status --notify ${hook.url}`);
    return hook.heard();
  };
  await site.signed('web1', { age: 86_400 });
  await site.signed('old', { age: 86_400 });
  await site.signed('new');
  await site.list.nodes('remove old');
  expect([await news(), await news()]).toEqual([['waiting new', 'silent web1', 'silent absent'], []]);

  site.stopGit();
  await site.signed('web1');
  expect([await news(), await news()]).toEqual([[], ['error papply fleet status']]);
  site.startGit();
  await site.list.accept('new');
  expect(await news()).toEqual(['recovered web1', 'recovered papply fleet status']);
  await site.signed('new', { by: 'thief' });
  expect(await news()).toEqual(['silent new']);
  const filtered = await site.view('status --check --follows canary');
  expect([filtered.code, filtered.stdout]).toEqual([1, expect.stringContaining('whether they match: new, absent')]);

  const lacksKey = async () => {
    const error = { stage: 'compile', kind: 'node-list', message: 'No key.', hint: null };
    const lastWholeRun = { ...newRecord(), error, wantedCommit: site.tip };
    await site.signed('keyless', { more: { lastWholeRun } });
    return news();
  };
  expect(await lacksKey()).toEqual(['waiting keyless']);
  await site.list.accept('keyless');
  expect([await news(), await news(), await lacksKey()]).toEqual([[], [], ['failing keyless']]);

  for (const _ of ['one machine', 'a later one of that name']) {
    await site.signed('brief');
    expect(await news()).toEqual(['waiting brief']);
    site.remove('store/brief.json');
    await news();
  }
});
