import { expect, test } from 'vitest';
import { didYouMean, printable, redact } from '../../../src/system/text/text.js';

test('nothing that steers a terminal is printable', () => {
  expect(printable('a\u001b[2J\u001b]0;title\u0007b\r\u009b\u202e\tc\n✓')).toBe('ab\tc\n✓');
  expect(printable('\u001b[2Jword\u0007')).toBe('word');
});

test.each([
  ['https://me:p@ss@host/x', 'https://me:***@host/x'],
  ['https://ghp_token@host/x', 'https://***@host/x'],
  ['see https://host/key?ref=main&private_token=abc now', 'see https://host/key?ref=main&private_token=*** now'],
  ['https://host/?next=https://b/?token=a=b&key&n=1', 'https://host/?next=https://b/?token=***&key&n=1'],
  ['https://me:a/b?c@host/x', 'https://me:***@host/x'],
  ['https://me:12/ab@host/x', 'https://me:***@host/x'],
  ['http://npm:4873/@scope/a http://npm:4873/a@1.0/b', 'http://npm:4873/@scope/a http://npm:4873/a@1.0/b'],
  ['ssh://git@host:22/x and git@host:x', 'ssh://git@host:22/x and git@host:x'],
])('%s is shown as %s', (text, shown) => {
  expect(redact(text)).toBe(shown);
});

test('only near names are suggested', () => {
  expect(didYouMean('canry', ['master', 'canary'])).toBe('Did you mean "canary"?');
  expect(didYouMean('production', ['master', 'canary'])).toBeUndefined();
});
