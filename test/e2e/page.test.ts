import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { ensureIdentity } from '../../src/node-list/key-file.js';
import { nodeKeyOf, signJson } from '../../src/node-list/signing.js';
import { lowestContrast, openBrowser, openTab, shownOn, sidewaysScroll } from '../support/browser.js';
import { fillStore } from '../support/check-ins.js';
import { Machine, until } from '../support/machine.js';
import { madeUpCheckIn, modelFrom } from '../support/made-up-fleet.mjs';
import { scratchDir } from '../support/scratch.js';

const [STORE, PAGE] = ['/srv/store', '/srv/www/fleet.html'];
const ADDRESS = 'http://127.0.0.1:8080/fleet.html';
const COUNTS = { fine: 92, failing: 4, silent: 3, disabled: 1, pinned: 1, 'held-back': 1 };
const MARKUP = `</script><!--<script>document.title='ran'</script><img src=/seen onerror="alert(1)">'&amp;`;
const checkInAt = (index) => madeUpCheckIn(modelFrom(newRecord()), index);

let machine: Machine;
let browser: Browser;

const fill = (store, checkIns) => fillStore(machine, store, checkIns);
const open = (address, options?) => openTab(browser, address, options);

beforeAll(async () => {
  machine = await Machine.boot();
  await fill(STORE, [...Array(100).keys()].map(checkInAt));
  await machine.sh(`mkdir /srv/www; echo '{"format' >${STORE}/torn.json; echo spare1 >/srv/hosts`);
  await machine.start('node /opt/checkout/test/support/web-server.mjs /srv/www 8080');
  const written = machine.try(`umask 077; papply fleet status --from ${STORE} --hosts /srv/hosts --html ${PAGE}`);
  browser = await openBrowser(machine);
  expect(await written).toMatchObject({ code: 0, output: '' });
  await machine.waitForPort(8080);
});

afterAll(async () => {
  await browser?.close();
  await machine.destroy();
});

test('the page has the fleet at a glance with no script, and asks for nothing else', async () => {
  expect(await machine.sh(`stat -c %a ${PAGE}; ls -A /srv/www`)).toBe('644\nfleet.html');
  const { page, requests } = await open(ADDRESS, { javaScriptEnabled: false });
  const shown = await shownOn(page);
  expect(shown).toMatchObject({ headline: '8 of 102 machines need attention', counts: COUNTS, warning: '' });
  expect(shown.branches[1]).toMatch(
    /^canary 9 of 10 \w{7} Turn on HTTP\/3 for the shop 9 applied 1 failed or rejected$/,
  );
  expect(shown.causes[0]).toMatch(/^Package\[postgresql-15\] failed 2 machines db04\.\S+, db05\.\S+$/);
  expect(shown.changes[2]).toMatch(/^Rolled back from \w{7} .* on 1 machine File\[\/etc\/redis\/redis.conf\]/);
  expect(shown.rows).toHaveLength(50);
  expect(shown.rows[1]).toMatch(
    /^cache01\S+ Failing Held back cache Debian 12 canary \w{7} behind \d+ min ago A new commit broke a/,
  );
  expect(shown.rows).toContain('spare1 Silent unknown It has never checked in.');
  expect(shown.rows).toContain('torn Silent unknown Its check-in is damaged.');
  expect(requests).toEqual([ADDRESS]);
});

test('the keyboard alone filters, searches, sorts, turns pages and opens a machine, with a focus that shows', async () => {
  const { page } = await open(`file://${PAGE}`);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return shownOn(page);
  };
  const focus = () =>
    page.evaluate(() => `${document.activeElement.id} ${getComputedStyle(document.activeElement).outlineStyle}`);

  expect(await press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter')).toMatchObject({ tally: '4 of 102' });
  expect(await press('/', 'c', 'a', 'n')).toMatchObject({ hosts: ['cache01.ams.example.com'] });
  await press('ArrowDown', 'Enter');
  expect(await focus()).toBe('machine-cache01.ams.example.com solid');
  expect(await page.getByRole('button', { expanded: true }).count()).toBe(1);
  expect(await page.innerText('.detail')).toMatch(
    /by auto-rollback.*Rolled back from.*Service\[redis-server\].*Changed/s,
  );
  expect(await press('Escape', 'Escape')).toMatchObject({ tally: '102 in all' });

  const { hosts } = await press('/', 'Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter', 'Enter');
  expect([hosts[0], await focus()]).toEqual(['web20.lon.example.com', 'sort-machine solid']);
  for (const _ of [2, 3]) await page.press('#page-Next', 'Enter');
  expect((await shownOn(page)).hosts).toEqual(['app02.ams.example.com', 'app01.fra.example.com']);
  for (const _ of [2, 1]) await page.goBack();
  await until(async () => (await shownOn(page)).hosts[0] === 'web20.lon.example.com');
});

test('it fits a phone, and its text has contrast in light and dark, stale or not', async () => {
  const { page } = await open(`file://${PAGE}#state=problems`, {
    viewport: { width: 360, height: 740 },
    hasClock: true,
  });
  await page.click('.row:nth-child(2) .notes');
  await page.clock.fastForward('30:00');
  expect(await page.isVisible('.detail')).toBe(true);
  expect(await sidewaysScroll(page)).toBe(0);
  const backgrounds = new Set();
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    expect(await page.evaluate(lowestContrast), colorScheme).toBeGreaterThanOrEqual(4.5);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor));
  }
  expect(backgrounds.size).toBe(2);
});

test('it tells its age, outlasts a server that has lost it, and takes up a newer page where the reader is', async () => {
  await machine.sh(`cp ${PAGE} /srv/www/open.html`);
  const address = ADDRESS.replace('fleet', 'open');
  const { page, requests } = await open(`${address}#sort=-machine`, { hasClock: true });
  await page.fill('#search', 'canary web');
  await machine.sh('rm /srv/www/open.html');
  await Promise.all([page.waitForResponse(address), page.clock.fastForward('25:00')]);
  expect(await page.innerText('#age')).toMatch(/^Made 2[56] min ago$/);
  expect(await page.title()).toBe('Stale: Puppet fleet');
  expect(await shownOn(page)).toMatchObject({
    warning: expect.stringMatching(/^This page is stale/),
    tally: '2 of 102',
  });

  await fill('/srv/later', [0, 5, 100].map(checkInAt));
  await machine.sh('papply fleet status --from /srv/later --html /srv/www/open.html --html-stale 2h');
  await page.clock.fastForward('01:00');
  await until(async () => (await shownOn(page)).tally === '3 of 3');
  const hosts = ['web21.fra.example.com', 'web02.lon.example.com', 'web01.ams.example.com'];
  expect(await shownOn(page)).toMatchObject({ headline: 'All 3 machines are fine', warning: '', hosts });
  expect(await page.evaluate(() => [document.activeElement.id, document.activeElement.value])).toEqual([
    'search',
    'canary web',
  ]);
  expect(new Set(requests)).toEqual(new Set([address]));
});

test("a machine's text stays text, however odd or long, and so does the address", async () => {
  const odd = checkInAt(17);
  const { status, runs } = odd;
  Object.assign(status.lastWholeRun, { subject: MARKUP, startedAt: 'never' });
  status.evidence.follows = '__proto__';
  status.lastSeen = { branch: '__proto__', commit: MARKUP, at: 'never' };
  status.disabled = { reason: `\u202eevil\u0000 ${'W'.repeat(5000)}`, by: MARKUP, at: '', until: null, damaged: false };
  Object.assign(runs[0], { cause: MARKUP, failed: [MARKUP], changed: ['W'.repeat(300)], subject: MARKUP });
  const certname = `${'w'.repeat(200)}.test`;
  await fill('/srv/odd', [{ ...odd, certname }]);
  await machine.sh('papply fleet status --from /srv/odd --html /srv/odd.html');

  const hash = new URLSearchParams({ cause: MARKUP, open: certname, page: 'NaN', sort: 'constructor' });
  const { page, requests } = await open(`file:///srv/odd.html#${hash}`, { viewport: { width: 360, height: 740 } });
  const shown = await shownOn(page);
  expect(shown.causes[0]).toContain(MARKUP);
  expect(shown.branches[0]).toMatch(/^__proto__ 0 of 1 <\/scrip /);
  expect(shown.rows[0]).toMatch(
    /Failing Disabled db Debian 12 production .* Usually follows __proto__ Disabled: evil W{150,200}…$/,
  );
  expect(await page.innerText('.resources .failed')).toBe(`failed ${MARKUP}`);
  expect([await page.title(), await page.locator('img').count(), requests.length]).toEqual(['(1) Puppet fleet', 0, 1]);
  expect(await sidewaysScroll(page)).toBe(0);
});

test('it marks what no accepted key signed, and says when signatures were not checked', async () => {
  const identity = await ensureIdentity(`${scratchDir()}/key`);
  const [signed, unsigned] = [0, 5].map(checkInAt);
  await fill('/srv/signed', [unsigned]);
  await machine.sh(`cat >/srv/signed/${signed.certname}.json`, {
    input: await signJson(JSON.stringify(signed), identity),
  });
  await machine.sh(`git config --global user.name Admin; git config --global user.email a@example.test
    git init -q --bare /srv/list.git; papply nodes init --repo /srv/list.git --yes
    papply nodes accept ${signed.certname} --key ${await nodeKeyOf(identity)} --repo /srv/list.git --yes
    papply fleet status --from /srv/signed --repo /srv/list.git --html /srv/signed.html
    papply fleet status --from /srv/signed --repo /srv/gone.git --html /srv/unchecked.html`);

  const { page } = await open('file:///srv/signed.html#state=unverified', { viewport: { width: 360, height: 740 } });
  const shown = await shownOn(page);
  expect(shown).toMatchObject({ headline: '1 of 2 machines needs attention', counts: { fine: 1, unverified: 1 } });
  expect(shown.rows).toEqual([expect.stringMatching(/^web02\S+ Unverified .* It is not accepted on the node list$/)]);
  expect(shown.branches[0]).toMatch(/^canary 1 of 2 /);
  expect([await sidewaysScroll(page), await page.locator('#unchecked').count()]).toEqual([0, 0]);

  await page.goto('file:///srv/unchecked.html');
  expect(await page.innerText('#unchecked')).toMatch(/^Signatures were not checked. Could not read \/srv\/gone.git/);
  expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
  expect(await sidewaysScroll(page)).toBe(0);
});

test('other flags print and set the exit code, and a failure leaves the old page', async () => {
  const status = (flags) => machine.papply(`fleet status ${flags}`);
  const checked = await status(`--from ${STORE} --html /srv/all.html --problems --check --json`);
  expect([checked.code, checked.json.hosts.length]).toEqual([2, 7]);
  const before = await machine.read('/srv/all.html');
  expect(before).toContain('7 of 101 machines need attention');

  const failures = await Promise.all([
    status('--from /srv/gone --html /srv/all.html'),
    status(`--from ${STORE} --html /srv/gone/fleet.html`),
    status(`--from ${STORE} --html /srv/www`),
    status(`--from ${STORE} --html /opt/checkout/fleet.html`),
  ]);
  expect(failures.map(({ code, stderr }) => `${code} ${stderr.split('\n')[0]}`)).toEqual([
    expect.stringMatching(/^1 Error: Cannot read the check-ins in \/srv\/gone/),
    '64 Error: --html: there is no folder /srv/gone.',
    '64 Error: --html: /srv/www is not a plain file.',
    '1 Error: Could not write /opt/checkout/fleet.html: read-only file system.',
  ]);
  expect(await machine.read('/srv/all.html')).toBe(before);
});
