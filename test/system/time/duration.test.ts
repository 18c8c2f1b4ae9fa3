import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { abortedAfter, formatDuration, milliseconds, parseDuration } from '../../../src/system/time/duration.js';
import { holds } from '../../support/property.js';

test.each(
  Object.entries({
    90: 90,
    '90s': 90,
    '10m': 600,
    '2h': 7200,
    '1h30m': 5400,
    '1d': 86_400,
    '2w': 1_209_600,
    '1w1d1s': 691_201,
    0: 0,
  }),
)('%s is %i seconds', (text, seconds) => {
  expect(parseDuration(text)).toBe(seconds);
});

test.each(['', 'm', '-5', '1.5h', '30m1h', '1h30', '10 m', '1d1w', '1y', '9'.repeat(30)])(
  '"%s" is no duration',
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);

test('every duration reads back as it was written', () => {
  holds(fc.property(fc.nat(10 ** 9), (seconds) => parseDuration(formatDuration(seconds)) === seconds));
});

test('weeks are written as days', () => {
  expect(formatDuration(parseDuration('2w'))).toBe('14d');
});

test('an age shows its largest units only', () => {
  expect([93_784, 3605, 59].map((seconds) => formatDuration(seconds, 2))).toEqual(['1d2h', '1h', '59s']);
});

test('a delay too long for a timer does not become none', () => {
  expect(milliseconds(parseDuration('30d'))).toBe(2 ** 31 - 1);
});

test('a time-out that is joined to another signal survives a garbage collection', async () => {
  setFlagsFromString('--expose-gc');
  const signal = abortedAfter(0.2, new AbortController().signal);
  setImmediate(runInNewContext('gc'));
  await expect.poll(() => signal.reason?.message, { timeout: 30_000 }).toBe('It took more than 0.2 s.');
});
