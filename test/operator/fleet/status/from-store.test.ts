import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseHost } from '../../../../src/operator/fleet/hosts/host.js';
import { readReports } from '../../../../src/operator/fleet/status/from-store.js';
import { allWell, machinesFrom, recentRunsAmong } from '../../../../src/operator/fleet/status/machine.js';
import { fleetState, needsLook } from '../../../../src/rules/fleet-state.js';
import { timeIn } from '../../../../src/system/time/duration.js';
import { fleetNagiosText, fleetPrometheusText } from '../../../../src/ui/fleet/monitoring.js';
import { fleetStatusText } from '../../../../src/ui/fleet/status.js';
import { checkInOf, serving, storeWith } from '../../../support/check-ins.js';

async function look(location, { hosts = [], onlyThese = false, stale } = {}) {
  const query = { location, access: {}, hosts: hosts.map((name) => parseHost(name)), onlyThese };
  return machinesFrom(await readReports(query, true, new AbortController().signal), Date.now(), stale);
}

const each = (machines, pick) => Object.fromEntries(machines.map((machine) => [machine.host, pick(machine)]));
const hold = (until = null) => ({ by: 'root', at: timeIn(-60), until });
const disabled = (until?) => ({ ...hold(until), reason: 'Looking', damaged: false });
const DAY_OLD = { startedAt: timeIn(-86_400) };

test('a machine is silent after three of its own intervals without a run', async () => {
  const store = storeWith(
    checkInOf('fresh', { age: 1700 }),
    checkInOf('quiet', { age: 1900 }),
    checkInOf('daily', { age: 90_000, status: { interval: 86_400 } }),
    checkInOf('slow', { age: 1900, run: { seconds: 1000 } }),
    checkInOf('polling', { run: DAY_OLD, status: { lastCheckAt: timeIn(-60) } }),
    checkInOf('only-pinned', { run: DAY_OLD, status: { pin: { ...hold(), ref: 'v1' } } }),
    checkInOf('resting', { run: DAY_OLD, status: { disabled: disabled() } }),
    checkInOf('off', { age: 1900, status: { disabled: disabled() } }),
    checkInOf('woken', { run: DAY_OLD, status: { disabled: disabled(timeIn(-1)) } }),
    checkInOf('timeless', { run: { startedAt: 'soon' } }),
    checkInOf('ahead', { age: -1900 }),
    checkInOf('new', { status: { lastRun: null } }),
  );

  const machines = await look(store);

  expect(each(machines, ({ conditions }) => conditions.join(' '))).toEqual({
    fresh: 'fine',
    quiet: 'silent',
    daily: 'fine',
    slow: 'fine',
    polling: 'fine',
    'only-pinned': 'silent pinned',
    resting: 'disabled',
    off: 'silent disabled',
    woken: 'fine',
    timeless: 'silent',
    ahead: 'silent',
    new: 'silent',
  });
  expect(fleetStatusText(machines, machines)).toMatch(/^quiet +unchanged +31m.* ago +main +aaaaaaa +stale$/m);
  expect(each(await look(store, { stale: 2000 }), ({ stale }) => stale)).toMatchObject({ quiet: false, daily: true });
});

test('a bad file is its own machine’s problem', async () => {
  const store = storeWith(checkInOf('good'), checkInOf('newer', { format: 2 }), checkInOf('richer', { more: 1 }));
  const files = {
    cut: JSON.stringify(checkInOf('cut')).slice(0, 99),
    empty: '',
    deep: '['.repeat(100_000),
    huge: ' '.repeat(600_000),
    forged: JSON.stringify(checkInOf('good')),
    '.upload': '',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(store, `${name}.json`), text);
  mkdirSync(join(store, 'folder.json'));
  symlinkSync('/dev/zero', join(store, 'link.json'));
  execFileSync('mkfifo', [join(store, 'pipe.json')]);
  let resumes = JSON.stringify({ ...hold(), ref: 'x' });
  for (let depth = 0; depth < 5000; depth++)
    resumes = `{"by":null,"at":"","until":null,"ref":"x","resumes":${resumes}}`;
  writeFileSync(
    join(store, 'nested.json'),
    JSON.stringify(checkInOf('nested')).replace('"pin":null', `"pin":${resumes}`),
  );

  const machines = await look(store);

  const [damaged, strange] = ['Its check-in is damaged.', 'Its check-in cannot be read: it is not a plain file.'];
  expect(each(machines, ({ error, outcome }) => error?.message ?? outcome)).toEqual({
    good: 'unchanged',
    richer: 'unchanged',
    newer: 'Its check-in is from a newer papply.',
    huge: 'Its check-in is larger than 512 kB, the limit.',
    forged: 'Its check-in belongs to another machine, "good".',
    ...{ cut: damaged, empty: damaged, deep: damaged, nested: damaged },
    ...{ folder: strange, link: strange, pipe: strange },
  });
  expect(machines.filter(needsLook)).toHaveLength(10);
});

test('a file that the server refuses is unreadable, but a busy server is an outage', async () => {
  let status = 500;
  const files = Array.from({ length: 16 }, (_, index) => `<response><href>/web${index}.json</href></response>`);
  const store = await serving(({ method }, response) =>
    method === 'GET'
      ? response.writeHead(status, { 'retry-after': 60 }).end()
      : response.end(`<multistatus>${files.join('')}</multistatus>`),
  );
  const warnings = [];
  process.once('warning', (warning) => warnings.push(warning));

  expect((await look(store)).map(({ outcome }) => outcome)).toEqual(files.map(() => 'unreadable'));
  expect(warnings).toEqual([]);
  status = 503;
  await expect(look(store)).rejects.toThrow('answered 503');
});

test('a wrong clock puts no other machine behind', async () => {
  const saw = (digit, more) => ({ commit: digit.repeat(40), tipCommit: digit.repeat(40), ...more });
  const store = storeWith(
    checkInOf('a', { run: saw('b') }),
    checkInOf('b', { run: saw('a', { startedAt: 'soon' }) }),
    checkInOf('c', { run: saw('a'), age: -86_400 }),
  );

  expect(each(await look(store), ({ behind }) => behind)).toEqual({ a: false, b: true, c: true });
});

test('the larger the fleet, the fewer runs are kept of each machine', () => {
  expect([0, 1, 3000, 5000, 10_000, 20_000].map(recentRunsAmong)).toEqual([10, 10, 10, 6, 3, 3]);
});

test('a list adds the missing, and names choose', async () => {
  const store = storeWith(...['web10.a.test', 'web2.a.test', 'db.a.test', 'db.b.test'].map((name) => checkInOf(name)));
  const hosts = ['root@WEB2:2222', 'db', 'db.b.test', 'web3'];
  const outcomes = (machines) =>
    machines.map(({ host, outcome }) => `${host}${outcome === 'missing' ? '?' : ''}`).join(' ');

  expect(outcomes(await look(store, { hosts }))).toBe('db.a.test db.b.test web2.a.test web10.a.test db? web3?');
  expect(outcomes(await look(store, { hosts, onlyThese: true }))).toBe('web2.a.test db.b.test db? web3?');
});

test('the fleet is as its worst machine, and an empty store is not well', async () => {
  const verdict = async (...checkIns) => {
    const machines = await look(storeWith(...checkIns));
    return [fleetState(machines), allWell(machines, true)];
  };
  const fine = checkInOf('fine');

  expect(await verdict()).toEqual(['UNKNOWN', false]);
  expect(await verdict(fine)).toEqual(['OK', true]);
  expect(await verdict(fine, checkInOf('b', { status: { disabled: disabled() } }))).toEqual(['WARNING', true]);
  expect(await verdict(fine, checkInOf('b', { age: -999 }))).toEqual(['WARNING', true]);
  expect(await verdict(fine, checkInOf('b', { age: 9999 }))).toEqual(['CRITICAL', false]);
  expect(await verdict(fine, checkInOf('b', { run: { outcome: 'failed' } }))).toEqual(['CRITICAL', false]);
});

test('what a machine says stays text', async () => {
  const nasty = 'a"\\\n|\u001b[2J\ud800';
  const status = { disabled: { ...disabled(), reason: nasty } };
  const machines = await look(storeWith(checkInOf('web"1', { run: { branch: nasty }, status })));

  expect(fleetStatusText(machines, machines)).not.toContain('\u001b');
  expect(
    fleetNagiosText(machines)
      .split('\n')
      .map((line) => line.split('|').length),
  ).toEqual([2, 1]);
  expect(fleetPrometheusText(machines)).toContain('{host="web\\"1",outcome="unchanged",branch="a\\"\\\\\\n| "');
});
