import { afterEach, expect, test, vi } from 'vitest';
import { parseDate } from '../../../src/system/time/date.js';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['2027-01-04', '2027-01-04T05:00Z', 'Mon 2027-01-04 00:00 local time (-05:00)'],
  ['2027-07-04 9:30', '2027-07-04T13:30Z', 'Sun 2027-07-04 09:30 local time (-04:00)'],
  ['2027-01-04 24:00 UTC', '2027-01-05T00:00Z', 'Tue 2027-01-05 00:00 UTC'],
  ['2027-01-04T09:00:30.250Z', '2027-01-04T09:00:30.250Z', 'Mon 2027-01-04 09:00 UTC'],
  ['2027-01-04T09:00+05:30', '2027-01-04T03:30Z', 'Mon 2027-01-04 09:00 +05:30'],
  ['2027-01-04 Europe/Berlin', '2027-01-03T23:00Z', 'Mon 2027-01-04 00:00 Europe/Berlin'],
  ['2027-03-28 02:30 Europe/Berlin', '2027-03-28T01:30Z', 'Sun 2027-03-28 03:30 Europe/Berlin'],
  ['2027-03-28 12:00 Europe/Berlin', '2027-03-28T10:00Z', 'Sun 2027-03-28 12:00 Europe/Berlin'],
  ['2027-10-31 02:30 Europe/Berlin', '2027-10-31T01:30Z', 'Sun 2027-10-31 02:30 Europe/Berlin'],
])('in New York, "%s" is %s', (text, time, reading) => {
  vi.stubEnv('TZ', 'America/New_York');
  expect(parseDate(text)).toEqual({ date: new Date(time), reading });
});

test.each([
  ['01/02/2027', 'not a date such as'],
  ['monday', 'not a date such as'],
  ['2027-01-04-09:00', 'not a date such as'],
  ['2027-01-04T09', 'not a date such as'],
  ['2027-01-04 9:00pm', '24-hour clock'],
  ['2027-02-30', 'no such day'],
  ['2027-13-01', 'year, month, day'],
  ['2027-01-04 25:00', 'no such day or time'],
  ['2027-01-04 09:00 BST', '"BST" is not a time zone'],
])('"%s" is refused', (text, reason) => {
  expect(() => parseDate(text)).toThrow(reason);
});
