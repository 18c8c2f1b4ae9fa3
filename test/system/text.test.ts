import { expect, test } from 'vitest';
import { decodeText, didYouMean, printable, redact } from '../../src/system/text.js';

test('text reads the same in every encoding that people save', () => {
  const utf16 = (text) => Buffer.from(text, 'utf16le');
  const saved = [Buffer.from('\ufeffé\r\nb'), utf16('\ufeffé\r\nb'), utf16('\ufeffé\nb').swap16(), utf16('é\nb')];
  expect(saved.map(decodeText)).toEqual(Array(4).fill('é\nb'));
});

test('nothing that steers a terminal is printable', () => {
  expect(printable('a\u001b[2J\u001b]0;title\u0007b\r\u009b\u202e\tc\n✓')).toBe('ab\tc\n✓');
  expect(printable('\u001b[2Jword\u0007')).toBe('word');
});

test.each([
  ['https://me:p@ss@host/x', 'https://me:***@host/x'],
  ['https://ghp_token@host/x', 'https://***@host/x'],
  ['see https://host/key?ref=main&private_token=abc now', 'see https://host/key?ref=main&private_token=*** now'],
  ['ssh://git@host:22/x and git@host:x', 'ssh://git@host:22/x and git@host:x'],
])('%s is shown as %s', (text, shown) => {
  expect(redact(text)).toBe(shown);
});

test('only near names are suggested', () => {
  expect(didYouMean('canry', ['master', 'canary'])).toBe('Did you mean "canary"?');
  expect(didYouMean('production', ['master', 'canary'])).toBeUndefined();
});
