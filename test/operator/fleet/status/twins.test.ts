import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { parseHost } from '../../../../src/operator/fleet/hosts/host.js';
import { labelOf } from '../../../../src/operator/fleet/result.js';
import { readReports, readStore } from '../../../../src/operator/fleet/status/from-store.js';
import { answerFrom } from '../../../../src/operator/fleet/status/history.js';
import { machinesFrom } from '../../../../src/operator/fleet/status/machine.js';
import { withTwinsMarked } from '../../../../src/operator/fleet/status/over-ssh.js';
import { fleetState } from '../../../../src/rules/fleet-state.js';
import { fleetHistoryText } from '../../../../src/ui/fleet/history.js';
import { fleetNagiosText, fleetPrometheusText } from '../../../../src/ui/fleet/monitoring.js';
import { fleetStatusText } from '../../../../src/ui/fleet/status.js';
import { summarise } from '../../../../src/ui/page/summary.js';
import { checkInOf, installationOf, serving, storeWith } from '../../../support/check-ins.js';

const { signal } = new AbortController();
const queryOf = (location, hosts = []) => ({ location, access: {}, hosts: hosts.map((name) => parseHost(name)) });
const look = async (...query) => machinesFrom(await readReports(queryOf(...query), true, signal), Date.now());
const FAILED = { run: { outcome: 'failed', error: { stage: 'apply', message: 'It broke.', hint: null } } };

/** Serves a folder, and notes each GET. `instead` may answer one in place of the file. */
async function overWebdav(folder, instead = (_name, _response) => false) {
  const gets = [];
  const entry = (name) => `<response><href>/${name}</href><propstat><prop>
    <getlastmodified>${statSync(join(folder, name)).mtime.toUTCString()}</getlastmodified></prop></propstat></response>`;
  const url = await serving(({ method, url }, response) => {
    if (method !== 'GET') return response.end(`<multistatus>${readdirSync(folder).map(entry).join('')}</multistatus>`);
    gets.push(basename(url));
    if (!instead(basename(url), response)) response.end(readFileSync(join(folder, basename(url))));
  });
  return { url, gets };
}

test('twins each have a row in every view, and neither hides the failure of the other', async () => {
  const store = storeWith(installationOf('web1', 'b', 500, { ...FAILED, age: 90 }), installationOf('web1', 'a', 900));
  const labels = ['web1/aaaaaaaa', 'web1/bbbbbbbb'];

  const machines = await look(store);

  expect(machines).toMatchObject([
    { host: 'web1', installation: 'aaaaaaaa', twin: true, check: { state: 'WARNING' } },
    { host: 'web1', installation: 'bbbbbbbb', twin: true, check: { state: 'CRITICAL' } },
  ]);
  const table = fleetStatusText(machines, machines);
  expect(table).toMatch(/^web1\/bbbbbbbb +failed .* duplicate certname$/m);
  expect(table).toContain('web1/bbbbbbbb\n  It broke.');
  expect(table).toContain('delete web1.bbbbbbbb.installation');
  expect(fleetNagiosText(machines)).toContain(
    '1 failing (web1/bbbbbbbb), 2 with a duplicate certname (web1/aaaaaaaa, web1/bbbbbbbb) |',
  );
  const series = fleetPrometheusText(machines).match(/^papply\S+/gm);
  expect(series).toEqual([...new Set(series)]);
  expect(series).toContain('papply_fleet_twin{host="web1",installation="aaaaaaaa"}');
  expect(summarise(machines, Date.now() / 1000).rows).toMatchObject(
    labels.map((host) => ({
      host,
      rowState: {
        needsLook: true,
        notes: expect.arrayContaining([expect.stringMatching(/^Another machine has the same certname/)]),
      },
    })),
  );
  const histories = await readStore(queryOf(store), (each) => answerFrom(each, {}), signal);
  for (const label of labels) expect(fleetHistoryText(histories, {})).toContain(`${label}\n  Another machine`);

  rmSync(join(store, 'web1.bbbbbbbb.installation'));
  expect(fleetState(await look(store))).toBe('OK');
  rmSync(join(store, 'web1.json'));
  expect(await look(store)).toEqual([]);
});

test('a reinstall raises no alarm, and only it costs another request', async () => {
  const old = installationOf('web1', 'a', 9000, { ...FAILED, age: 5000 });
  const store = storeWith(old, installationOf('web1', 'b', 500), installationOf('web2', 'c', 500), checkInOf('web3'));
  // As if the last write of its own file had failed.
  writeFileSync(join(store, 'web2.cccccccc.installation'), JSON.stringify(installationOf('web2', 'c', 500, FAILED)));
  const { url, gets } = await overWebdav(store);

  const machines = await look(url);

  expect([machines.map(labelOf), fleetState(machines)]).toEqual([['web1', 'web2', 'web3'], 'OK']);
  expect(machines[0].earlier).toMatchObject([{ installation: 'aaaaaaaa', outcome: 'failed', stale: true }]);
  expect(gets.sort()).toEqual(['web1.aaaaaaaa.installation', 'web1.json', 'web2.json', 'web3.json']);
});

test('of many installations the newest are read, and twins that are left out are told of', async () => {
  const digits = [...'0123456789abcd'];
  const replaced = digits.map((digit, index) =>
    installationOf('web1', digit, 9010 - index * 100, { age: 9000 - index * 100 }),
  );
  const store = storeWith(...replaced, installationOf('web1', 'e', 500), installationOf('web1', 'f', 500));
  for (const { installation, at } of replaced)
    utimesSync(join(store, `web1.${installation.id}.installation`), new Date(at), new Date(at));
  const { url, gets } = await overWebdav(store);

  for (const machines of [await look(url), await look(store)]) {
    expect(machines.map(labelOf)).toEqual(['web1/eeeeeeee', 'web1/ffffffff']);
    expect(machines[1].earlier.map(({ installation }) => installation[0]).join('')).toBe('dcba9');
  }
  expect(gets).toHaveLength(11);
  const clones = await look(storeWith(...digits.map((digit) => installationOf('web1', digit, 500))));
  expect(clones.slice(11)).toMatchObject([
    { outcome: 'unreadable', error: { message: expect.stringContaining('More machines') } },
  ]);
});

test('a file that is met half written is read again, and damaged files share the wait', async () => {
  const store = storeWith(
    ...['empty', 'cut', 'gone'].map((name) => checkInOf(name, FAILED)),
    ...['a', 'b'].map((digit) => installationOf('web1', digit, 500)),
  );
  for (let index = 0; index < 100; index++) writeFileSync(join(store, `z${index}.json`), '{');
  writeFileSync(join(store, 'web1.aaaaaaaa.installation'), '');
  const once = new Map(Object.entries({ 'empty.json': [200, ''], 'cut.json': [200, '{"fo'], 'gone.json': [404, ''] }));
  const { url, gets } = await overWebdav(store, (name, response) => {
    const [status, body] = once.get(name) ?? [];
    return once.delete(name) && response.writeHead(status).end(body);
  });

  const machines = await look(url);

  // With a wait of its own, one would be read again before the last had been read at all.
  expect(new Set(gets.filter((name) => name.startsWith('z')).slice(0, 100)).size).toBe(100);
  expect(machines.slice(0, 6).map((each) => `${labelOf(each)} ${each.outcome}`)).toEqual([
    ...['cut failed', 'empty failed', 'gone failed'],
    ...['web1 unchanged', 'web1/aaaaaaaa unreadable', 'z0 unreadable'],
  ]);
  expect(machines.filter(({ stray }) => stray)).toEqual([]);
});

test('JSON that is nobody’s check-in is stray, unless a machine has its name', async () => {
  const store = storeWith(
    installationOf('web1', 'a', 500),
    checkInOf('newer', { format: 2 }),
    checkInOf('bad', { at: 1 }),
  );
  for (const name of ['package', 'listed', 'web1']) writeFileSync(join(store, `${name}.json`), '{"name":"x"}');
  writeFileSync(join(store, 'web2.old.json'), JSON.stringify(checkInOf('web2')));

  const machines = await look(store, ['listed']);

  expect(machines.map(({ outcome }) => outcome)).toEqual(Array(6).fill('unreadable'));
  expect(machines.filter(({ stray }) => stray).map(({ host, error }) => [host, error.message])).toEqual([
    ['package', 'Its file is JSON, but not a check-in.'],
    ['web2.old', 'Its check-in belongs to another machine, "web2".'],
  ]);
});

test('over SSH, hosts with one certname are twins, unless they are one installation', () => {
  const report = (host, certname, installation) => ({ host, status: { checkIn: { certname, installation } } });
  const reports = [report('a', 'web', '1'), report('b', 'web', '2'), report('c', 'db', '3'), report('d', 'db', '3')];

  const marked = withTwinsMarked([...reports, { host: 'e', status: null }]).filter(({ twin }) => twin);

  expect(marked.map(({ host }) => host)).toEqual(['a', 'b']);
  expect(marked[0].notes).toEqual(['a, b share the certname web. Give each its own.']);
});
