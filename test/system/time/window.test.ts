import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { parseConfig } from '../../../src/settings/file.js';
import { resolveSettings } from '../../../src/settings/resolve.js';
import { asArguments, asFileEntries } from '../../../src/settings/serialise.js';
import { BadWindow, closedUntil, parseWindow } from '../../../src/system/time/window.js';
import { holds } from '../../support/property.js';

afterEach(() => vi.unstubAllEnvs());

const opening = (texts, now) =>
  closedUntil([texts].flat().map(parseWindow), new Date(now))?.toISOString().replace(':00.000', '');

test.each([
  ['Mon-Thu 09:00-16:00', '0123', 540, 960],
  ['monday – THURSDAY,\u00a09:00 — 16:00', '0123', 540, 960],
  ['Mon..Thurs 09:00 to 16:00', '0123', 540, 960],
  ['Mon,Wed, Fri 9:00-16:00', '024', 540, 960],
  ['Sat', '5', 0, 1440],
  ['weekends UTC', '56', 0, 1440],
  ['22:00-4:00', '0123456', 1320, 1680],
  ['Fri-Mon 18:30-24:00 America/Port-au-Prince', '0456', 1110, 1440],
  ['Su 22:00-00:00 europe/berlin', '6', 1320, 1440],
])('"%s" is read', (text, days, opens, closes) => {
  expect(parseWindow(text)).toMatchObject({ days: [...days].map(Number), opens, closes });
});

test.each([
  ['', 'no days or hours'],
  ['UTC', 'no days or hours'],
  ['Mnday', '"Mnday" is not a day'],
  ['T 09:00-16:00', '"T" is not a day'],
  ['Mon-Wed-Fri', 'not a range of days'],
  ['Mon 9-5', 'such as 09:00-16:00'],
  ['Mon 09:00', 'not a range of hours'],
  ['Fri 22:00-Mon 04:00', 'not a range of hours'],
  ['Mon 9:00-5:00', 'Write 17:00, or 05:00 for the next morning'],
  ['Mon 9:00am-5:00pm', '24-hour clock'],
  ['09:00-24:30', '24:30 is not a time'],
  ['09:60-10:00', '09:60 is not a time'],
  ['24:00-04:00', '00:00 of the next day'],
  ['09:00-09:00', 'closes as it opens'],
  ['09:00-12:00,14:00-16:00', 'Put ";" between'],
  ['Mon 09:00-12:00, Tue 09:00-12:00', 'Put ";" between'],
  ['09:00-16:00 BST', '"BST" is not a time zone'],
  ['Sat Europe/Berln', '"Europe/Berln" is not a time zone'],
])('"%s" is refused', (text, reason) => {
  expect(() => parseWindow(text)).toThrow(reason);
});

test('any text is a window or is refused with a reason', () => {
  const word = fc.constantFrom('Mon', 'fri', '-', '–', ',', ' ', '9:00', '24:00', '17:30', 'UTC', '/', 'constructor');
  holds(
    fc.property(fc.array(word), (words) => {
      try {
        const window = parseWindow(words.join(''));
        return window.days.length > 0 && window.closes > window.opens;
      } catch (error) {
        return error instanceof BadWindow;
      }
    }),
  );
});

// 2027-01-04 is a Monday. Berlin skips 02:00-03:00 on 28 March, and repeats it on 31 October.
test.each([
  [[], '2027-01-04T08:00Z', undefined],
  ['Mon-Thu 09:00-16:00 UTC', '2027-01-04T08:59:59.999Z', '2027-01-04T09:00Z'],
  ['Mon-Thu 09:00-16:00 UTC', '2027-01-04T09:00Z', undefined],
  ['Mon-Thu 09:00-16:00 UTC', '2027-01-07T16:00Z', '2027-01-11T09:00Z'],
  [['Mon-Thu 09:00-16:00 UTC', 'Sat Asia/Tokyo'], '2027-01-07T16:00Z', '2027-01-08T15:00Z'],
  ['Sun 22:00-04:00 UTC', '2027-01-04T03:59Z', undefined],
  ['Sun 22:00-04:00 UTC', '2027-01-03T03:00Z', '2027-01-03T22:00Z'],
  ['Mon 09:00-16:00 Europe/Berlin', '2027-03-26T12:00Z', '2027-03-29T07:00Z'],
  ['Sun 02:30-04:00 Europe/Berlin', '2027-03-26T12:00Z', '2027-03-28T01:00Z'],
  ['Sun 02:00-03:00 Europe/Berlin', '2027-03-26T12:00Z', '2027-04-04T00:00Z'],
  ['Sun 02:00-02:30 Europe/Berlin', '2027-10-31T00:45Z', '2027-10-31T01:00Z'],
])('%s, at %s, is closed until %s', (windows, now, expected) => {
  expect(opening(windows, now)).toBe(expected);
});

test('around a change of the clocks, the next opening is the first time that a clock there shows such an hour', () => {
  const STEP = 30 * 60_000;
  const changes = fc.constantFrom(
    ['Europe/Berlin', '2027-03-28'],
    ['America/New_York', '2027-11-07'],
    ['America/Santiago', '2027-09-05'],
    ['Australia/Lord_Howe', '2027-04-04'],
  );
  const time = (step) => new Date(step * STEP).toISOString().slice(11, 16);
  const days = ['Fri', 'Sat', 'Sun', 'Mon', 'Tue'];
  const parts = [changes, fc.nat(3), fc.nat(47), fc.integer({ min: 1, max: 47 }), fc.integer({ min: -96, max: 48 })];
  holds(
    fc.property(...parts, ([zone, date], day, start, length, shift) => {
      const [from, to] = [time(start), time(start + length)];
      // Date reads the clock here, and `date` in the product.
      vi.stubEnv('TZ', zone);
      const isOpen = (at) => {
        const [, today, clock] = /^(\w+) .* (\d\d:\d\d):/.exec(new Date(at).toString());
        if (today === days[day]) return clock >= from && (clock < to || to < from);
        return today === days[day + 1] && to < from && clock < to;
      };
      const now = Date.parse(date) + shift * STEP;
      let first = now;
      while (!isOpen(first)) first += STEP;
      const found = closedUntil([parseWindow(`${days[day]} ${from}-${to} ${zone}`)], new Date(now));
      expect(found?.getTime()).toBe(first === now ? undefined : first);
    }),
    60,
  );
});

test("a window with no zone does not follow the shell's TZ, and leaves it as it was", () => {
  const answers = [undefined, 'Asia/Tokyo', 'America/Denver'].map((zone) => {
    vi.stubEnv('TZ', zone);
    return opening('Wed 09:00-10:00', '2027-01-04T00:00Z');
  });
  expect(new Set(answers).size).toBe(1);
  expect(new Date('2027-01-04').getTimezoneOffset()).toBe(420);
});

test('the setting is one text or a list, and is passed on as it was written', () => {
  const texts = ['Mon,Wed 9:00-16:00', 'Sat UTC'];
  const window = texts.map(parseWindow);
  const inFile = (value) => parseConfig(`window: ${value}`, 'FILE');
  for (const value of [texts.join('; '), JSON.stringify(texts), `\n- ${texts.join('\n- ')}`])
    expect(inFile(value).values).toEqual({ window });
  expect(inFile(`[${texts}]`).problems[0].message).toContain('"Mon, Wed 9:00-16:00" could be one window or two');
  expect(inFile('Mnday').problems[0].message).toContain('line 1, window: "Mnday" is not a window, since');

  vi.stubEnv('PAPPLY_WINDOW', texts.join(';'));
  const resolve = (flags) => resolveSettings({ flags: { config: '/dev/null', ...flags } }).settings.window;
  expect([resolve({}), resolve({ window: ['Sat UTC'] })]).toEqual([window, window.slice(1)]);
  expect(asArguments({ window }).flags).toEqual(texts.map((text) => `--window=${text}`));
  expect(asFileEntries({ window })).toEqual({ window: texts });
});
