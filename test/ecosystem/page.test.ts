// The fleet page as it is used: by mouse, keyboard and finger, while newer copies of it arrive.
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { timeIn } from '../../src/system/time/duration.js';
import { lowestContrast, openBrowser, openTab, shownOn, sidewaysScroll } from '../support/browser.js';
import { fillStore } from '../support/check-ins.js';
import { Machine, until } from '../support/machine.js';
import { COMMITS, madeUpCheckIn, modelFrom } from '../support/made-up-fleet.mjs';

const PHONE = { viewport: { width: 320, height: 640 } };
const [FAILING, FINE] = [17, 10];
const [DB04, WEB199] = ['db04.lon.example.com', 'web199.ams.example.com'];
const checkInAt = (index, options?) => madeUpCheckIn(modelFrom(newRecord()), index, options);
const fleetOf = (count) => Array.from({ length: count }, (_, index) => checkInAt(index));
const short = (age) => COMMITS[age].commit.slice(0, 7);

let machine: Machine;
let browser: Browser;
let thousand: string;

/** Writes the page of these check-ins, and gives its address. */
async function publish(name, checkIns, flags = '') {
  await machine.sh(`rm -rf /srv/${name}`);
  await fillStore(machine, `/srv/${name}`, checkIns);
  await machine.sh(`papply fleet status --from /srv/${name} --html /srv/www/${name}.html ${flags}`);
  return `http://127.0.0.1:8080/${name}.html`;
}

const open = async (address, options?) => (await openTab(browser, address, options)).page;

/** Publishes again, and waits until the open tab has taken that up. */
async function update(page, name, checkIns) {
  const madeAt = () => page.getAttribute('#page-meta', 'data-made-at');
  const before = await madeAt();
  await until(() => Date.now() / 1000 > Number(before) + 1);
  await publish(name, checkIns);
  await page.clock.fastForward('01:00');
  await until(async () => (await madeAt()) !== before);
}

const rowOf = (page, host) => page.locator(`[id="row-${host}"]`);
const opened = (page) => page.locator('.row.open .machine').allInnerTexts();
const selected = (page) => page.evaluate(() => String(getSelection()));
const tabIcon = async (page) =>
  /<(\w+)[^<]* fill="#/.exec(decodeURIComponent(await page.getAttribute('#favicon', 'href')))[1];
const focused = (page) => page.evaluate(() => document.activeElement.id.replace('machine-', ''));

async function isInView(page, host) {
  const { y, height } = await rowOf(page, host).boundingBox();
  return y >= 0 && y + height <= page.viewportSize().height;
}

async function dragAcross(page, locator) {
  await locator.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await locator.boundingBox();
  await page.mouse.move(x + 1, y + 4);
  await page.mouse.down();
  await page.mouse.move(x + width - 1, y + height - 4, { steps: 4 });
  await page.mouse.up();
}

beforeAll(async () => {
  machine = await Machine.boot();
  await machine.sh('mkdir /srv/www');
  await machine.start('node /opt/checkout/test/support/web-server.mjs /srv/www 8080');
  [thousand, browser] = await Promise.all([publish('thousand', fleetOf(1000)), openBrowser(machine)]);
  await machine.waitForPort(8080);
});

afterAll(async () => {
  await browser?.close();
  await machine.destroy();
});

test('Back closes a row and then ends the search, and three clicks on a count are one step', async () => {
  const page = await open(thousand);
  await page.locator('#search').pressSequentially('db04');
  await rowOf(page, DB04).click();
  expect(await opened(page)).toEqual([DB04]);
  await page.goBack();
  expect([await opened(page), await page.inputValue('#search')]).toEqual([[], 'db04']);
  await page.goBack();
  expect((await shownOn(page)).tally).toBe('1,000 in all');

  for (const _ of [1, 2, 3]) await page.click('[data-count=failing] a');
  expect((await shownOn(page)).tally).toBe('40 of 1,000');
  await page.goBack();
  expect((await shownOn(page)).tally).toBe('1,000 in all');
});

test('an opened machine stays open and in view when the table is sorted, and when it recovers', async () => {
  const fleet = fleetOf(300);
  const address = await publish('recovers', fleet);
  const [page, filtered] = [
    await open(address, { hasClock: true }),
    await open(`${address}#state=failing&open=${DB04}`),
  ];
  await rowOf(page, DB04).click();
  for (const column of ['machine', 'machine', 'state']) {
    await page.click(`#sort-${column}`);
    expect([await opened(page), await isInView(page, DB04)]).toEqual([[DB04], true]);
  }

  const { y } = await rowOf(page, DB04).boundingBox();
  await update(page, 'recovers', fleet.with(FAILING, { ...checkInAt(FINE), certname: DB04 }));
  expect(await rowOf(page, DB04).innerText()).toContain('Fine');
  expect([await opened(page), await page.innerText('.pager span')]).toEqual([[DB04], 'Page 3 of 6']);
  expect(Math.abs((await rowOf(page, DB04).boundingBox()).y - y)).toBeLessThan(2);
  await page.keyboard.press('Escape');
  expect([await opened(page), await isInView(page, DB04)]).toEqual([[], true]);

  await filtered.reload();
  expect([await opened(filtered), (await shownOn(filtered)).tally]).toEqual([[DB04], '11 of 300']);
  expect(await filtered.innerText('#remark')).toBe(`${DB04} does not match, and is listed while it is open.`);
});

test.for([{}, PHONE])('a link to one machine leads to it, on whichever page it is: %j', async (screen) => {
  const page = await open(`${thousand}#open=${WEB199}`, screen);
  expect([await opened(page), await isInView(page, WEB199)]).toEqual([[WEB199], true]);
  await page.goto(`${thousand}#open=${DB04}`);
  await until(async () => (await opened(page))[0] === DB04);
  expect(await isInView(page, DB04)).toBe(true);
  await page.goto(`${thousand}#open=gone`);
  expect(await page.innerText('#remark')).toBe('No machine is named gone.');
  expect(await isInView(await open(`${thousand}#search=web199`, screen), WEB199)).toBe(true);
});

test('a recent change counts, and finds, every one of 10,000 machines', async () => {
  const script = `import { mkdirSync, writeFileSync } from 'node:fs';
    import { madeUpCheckIn } from '/opt/checkout/test/support/made-up-fleet.mjs';
    mkdirSync('/srv/large');
    const model = ${JSON.stringify(modelFrom(newRecord()))};
    for (let index = 0; index < 10_000; index++) {
      const checkIn = madeUpCheckIn(model, index, { runs: 6 });
      writeFileSync('/srv/large/' + checkIn.certname + '.json', JSON.stringify(checkIn));
    }`;
  await machine.sh('node --input-type=module; papply fleet status --from /srv/large --html /srv/large.html', {
    input: script,
  });
  const page = await open('file:///srv/large.html');
  await page.click('#changes-toggle');
  const { changes } = await shownOn(page);
  const counts = [0, 1, 2, 3, 4, 5, 6, 7].map((age) =>
    changes.map((line) => new RegExp(`(?:ago|now) ${short(age)} on (\\S+)`).exec(line)?.[1]).find(Boolean),
  );
  expect(counts).toEqual(['900', '8,600', '10,000', '10,000', '10,000', '10,000', '9,100', '1,400']);
  await page.click(`text=${COMMITS[5].subject}`);
  expect((await shownOn(page)).tally).toBe('10,000 of 10,000');
  await page.click(`text=${COMMITS[7].subject}`);
  expect((await shownOn(page)).tally).toBe('1,400 of 10,000');
});

test('the search takes digits for a part of a name, and finds a tag', async () => {
  const page = await open(thousand);
  await page.fill('#search', 'web 19');
  const { hosts } = await shownOn(page);
  expect([hosts.length, hosts.filter((host) => /^web\d*19/.test(host)).length]).toEqual([12, 12]);
  await page.fill('#search', 'behind');
  const { tally, rows } = await shownOn(page);
  expect([tally, rows.filter((row) => !row.includes(' behind '))]).toEqual(['150 of 1,000', []]);
});

test('the counts add up to the headline, and each row that needs a look says why', async () => {
  const fleet = fleetOf(100);
  const [config, pin, clock, both] = [10, 63, 11, 58].map((index) => fleet[index].status);
  config.lastWholeRun.staleConfig = true;
  both.lastWholeRun.staleConfig = true;
  pin.pin.at = timeIn(-3 * 86_400);
  clock.lastWholeRun.startedAt = timeIn(1800);
  const page = await open(`${await publish('warned', fleet)}#state=problems`);

  const { headline, sum, counts, rows } = await shownOn(page);
  expect([headline, sum]).toEqual([
    '9 of 100 machines need attention',
    '4 failing, 1 silent, 1 disabled and 3 with a warning.',
  ]);
  expect(counts).toEqual({ fine: 90, failing: 4, silent: 1, disabled: 1, warning: 3, pinned: 0, 'held-back': 1 });
  expect(rows.slice(5)).toEqual([
    expect.stringMatching(/ Disabled .* The config file is missing or invalid.* Disabled: Replacing a disk$/),
    expect.stringMatching(/^app03\S+ Warning app .* Its last run is dated in the future; check its clock$/),
    expect.stringMatching(/^cache13\S+ Warning Pinned .* Pinned to \w+ for 3d, with no expiry$/),
    expect.stringMatching(
      /^web03\S+ Warning web .* The config file is missing or invalid, so the daemon uses an old copy$/,
    ),
  ]);
  expect(await page.innerText('[data-count=held-back] small')).toBe('+1 in a worse state');
  await page.click('[data-count=held-back] a');
  expect((await shownOn(page)).tally).toBe('2 of 100');
});

test('"not yet" lists why each machine lacks the commit, on a phone too', async () => {
  const page = await open(await publish('hundred', fleetOf(100)), PHONE);
  await page.click('text=13 not yet');
  const why = await page.locator('.row .notes').allInnerTexts();
  expect([why.length, [...new Set(why)]]).toEqual([
    13,
    [
      'Has gone quiet; runs are due every 30m',
      'Disabled: Replacing a disk',
      `Pinned to ${short(2)}`,
      expect.stringMatching(`^Holding back ${short(1)} until `),
      `Has not run since ${short(1)} arrived`,
    ],
  ]);
  expect(await page.locator('.row .notes:visible').count()).toBe(13);
});

test('the tab has its round green tick only when machines are known to be fine', async () => {
  expect(await tabIcon(await open(await publish('one', [checkInAt(FINE)])))).toBe('circle');
  expect(await tabIcon(await open(await publish('empty', [])))).toBe('path');
});

test('dragging across a name selects it, and a newer page keeps what is selected', async () => {
  const page = await open(await publish('selected', fleetOf(100)), { hasClock: true });
  await dragAcross(page, rowOf(page, DB04).locator('.machine bdi'));
  expect([await selected(page), await opened(page)]).toEqual([DB04, []]);
  await update(page, 'selected', fleetOf(100).slice(5));
  expect(await selected(page)).toBe(DB04);

  await dragAcross(page, page.locator('#branches .one-line bdi').first());
  await update(page, 'selected', fleetOf(100));
  expect(await selected(page)).toBe(COMMITS[1].subject);
});

test('a filter on a branch that has gone is still named, until it is lifted', async () => {
  const page = await open(await publish('branch', fleetOf(12)), { hasClock: true });
  await page.selectOption('#branch', 'canary');
  await update(page, 'branch', fleetOf(12).slice(10));
  expect([await page.innerText('#branch :checked'), (await shownOn(page)).tally]).toEqual([
    'canary (no machines)',
    '0 of 2',
  ]);
  await page.click('#clear');
  expect(await page.locator('#branch option').allInnerTexts()).toEqual(['Any branch', 'production']);
});

test('"/" selects the old search, Enter opens a lone result, and the arrows go from page to page', async () => {
  const page = await open(`${thousand}#search=mail&sort=machine`);
  await page.keyboard.press('/');
  await page.keyboard.type('web199\n');
  expect([await page.inputValue('#search'), await opened(page)]).toEqual(['web199', [WEB199]]);

  await page.fill('#search', 'mail');
  await page.locator('.row button').last().press('ArrowDown');
  expect([await focused(page), await page.innerText('.pager span')]).toEqual(['mail51.lon.example.com', 'Page 2 of 4']);
  await page.keyboard.press('ArrowUp');
  expect(await focused(page)).toBe('mail50.ams.example.com');
  expect(await isInView(page, 'mail50.ams.example.com')).toBe(true);
});

test('a stale page greys its table too', async () => {
  const page = await open(thousand, { hasClock: true });
  const filters = () =>
    page.$$eval('#summary, #machines', (parts) => parts.map((part) => getComputedStyle(part).filter));
  expect(await filters()).toEqual(['none', 'none']);
  await page.clock.fastForward('30:00');
  expect(await filters()).toEqual(['grayscale(1)', 'grayscale(1)']);
});

test('at 320 px, every link has room for a finger, and every count holds its words', async () => {
  const page = await open(`${thousand}#cause=The+catalog+did+not+compile`, PHONE);
  const heights = await page.$$eval('a, summary, select, thead button, .chips button', (all) =>
    all.filter((each) => each.checkVisibility()).map((each) => each.getBoundingClientRect().height),
  );
  expect(Math.min(...heights)).toBeGreaterThanOrEqual(44);
  const spills = await page.$$eval('.tiles a, .tiles span', (all) =>
    all.map((each) => each.scrollWidth - each.clientWidth),
  );
  expect([Math.max(...spills), await sidewaysScroll(page)]).toEqual([0, 0]);
});

test('role, system and a due reboot are shown and filtered by, where machines tell of them', async () => {
  const page = await open(thousand);
  await page.selectOption('#role', 'db');
  await page.selectOption('#system', 'Debian 11');
  expect((await shownOn(page)).tally).toBe('28 of 1,000');
  await page.click('text=A reboot is due on 40 machines');
  const { tally, rows } = await shownOn(page);
  expect([tally, rows.filter((row) => !row.includes('reboot due'))]).toEqual(['40 of 1,000', []]);

  const old = checkInAt(FINE);
  Object.assign(old.status, { facts: undefined, classes: ['nginx'] });
  await page.goto(await publish('old', [old]));
  expect(await page.locator('.role, .system, #role:visible, #system:visible').count()).toBe(0);
});

test('a promotion of which nothing sure is known is said to be so, and is never green', async () => {
  const step = { from: 'canary', to: 'production', commit: COMMITS[1].commit, subject: '<b>Bold</b>', state: 'level' };
  const level = { ...step, stuck: false, reason: 'It is level.', reasons: [], hosts: [], warnings: [], notes: [] };
  const broken = { text: 'It breaks 1 node.\ndb1: Could not parse hunter2', hint: 'Run:\n  papply diff' };
  const good = { at: timeIn(0), soak: 60, branches: ['canary', 'production'], steps: [level] };
  const files = {
    good,
    old: { ...good, at: timeIn(-3600) },
    ahead: { ...good, at: timeIn(3600) },
    failed: { ...good, steps: [], error: { message: 'No answer from https://me:hunter2@git.test/.', hint: null } },
    blocked: { ...good, steps: [{ ...level, state: 'blocked', reasons: [broken] }] },
    newer: { ...good, steps: [{ ...level, state: 'paused' }] },
    empty: { ...good, steps: [] },
    other: [],
  };
  for (const [name, file] of Object.entries(files)) await machine.write(`/srv/p/${name}`, JSON.stringify(file));
  await machine.sh('mkfifo /srv/p/pipe; ln -s loop /srv/p/loop');
  const flags = [...Object.keys(files), 'missing', 'pipe', 'loop'].map((name) => `--promotion /srv/p/${name}`);

  const page = await open(await publish('promotions', [checkInAt(FINE)], flags.join(' ')), PHONE);
  expect((await shownOn(page)).promotions).toEqual(
    [
      /^canary → production Up to date just now \w{7} <b>Bold<\/b> It is level\.$/,
      /Out of date .*old has not been written since .* UTC\. It said: up to date\. Check the job/,
      /Out of date .*ahead is dated .*, in the future\./,
      /^canary → production Failed just now No answer from https:\/\/me:\*\*\*@git\.test\/\.$/,
      /Blocked .* It breaks 1 node\. Run: papply diff$/,
      /paused/,
      /Unknown .*It checked no branch\./,
      /Unknown \S+ is damaged, or is not a status file of promote\./,
      /Unknown There is no file \/srv\/p\/missing\./,
      /Unknown \S+ is not a plain file\./,
      /Unknown Cannot read \/srv\/p\/loop: /,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect([await page.locator('#promotions .icon.fine').count(), await tabIcon(page)]).toEqual([1, 'path']);
  expect(await machine.read('/srv/www/promotions.html')).not.toContain('hunter2');
  expect(await sidewaysScroll(page)).toBe(0);
  expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
  expect(await tabIcon(await open(await publish('level', [checkInAt(FINE)], flags[0])))).toBe('circle');
});
