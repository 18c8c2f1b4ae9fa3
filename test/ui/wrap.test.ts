import fc from 'fast-check';
import { expect, test } from 'vitest';
import { table } from '../../src/ui/table.js';
import { fold, widthOf } from '../../src/ui/wrap.js';

test('folding keeps every word whole and in order, and only a lone word passes the edge', () => {
  const words = fc.array(fc.stringMatching(/^[a-f/漢é]{1,30}$/u), { minLength: 1, maxLength: 40 });
  fc.assert(
    fc.property(words, fc.integer({ min: 20, max: 80 }), (given, room) => {
      const lines = fold(given.join(' '), room).split('\n');
      expect(lines.join(' ')).toBe(given.join(' '));
      for (const line of lines.filter((each) => each.includes(' '))) expect(widthOf(line)).toBeLessThanOrEqual(room);
    }),
    { seed: 1 },
  );
});

test.each([
  ['To try it again: papply run --ignore-rejected', 'To try it again:\npapply run --ignore-rejected'],
  ['To see it: papply plan --environment a --dir .', 'To see it:\npapply plan --environment a --dir .'],
  ['Mend that, or run: mount -o remount,exec /var/lib', 'Mend that, or run:\nmount -o remount,exec /var/lib'],
  ['To try them all: --dir /home/ann/puppet', 'To try them all:\n--dir /home/ann/puppet'],
  ['End the pin with "papply fleet unpin", then.', 'End the pin with\n"papply fleet unpin", then.'],
  ['Name them all with --hosts FILE.', 'Name them all with\n--hosts FILE.'],
  ['Applied: 10 resources (12.9 s).', 'Applied: 10 resources\n(12.9 s).'],
  ['Held until 2026-12-29 06:18 UTC.', 'Held until\n2026-12-29 06:18 UTC.'],
  ['papply fleet show web1.example.com 3f2a --wait', 'papply fleet show web1.example.com 3f2a --wait'],
  ['  any line that is indented is left as it is', '  any line that is indented is left as it is'],
  ['Error: git gave up on it after a minute', 'Error: git gave up on it after\na minute'],
  ['apt-get install failed: E: No such package', 'apt-get install failed: E: No\nsuch package'],
  ['papply was killed before this run had ended.', 'papply was killed before this\nrun had ended.'],
])('what someone would copy stays whole in: %s', (text, folded) => {
  expect(fold(text, 30)).toBe(folded);
});

test('columns line up by what a terminal shows', () => {
  const names = ['本番', 'e\u0301', '🚀', '\u001b[31mred\u001b[39m'];
  expect(table(names.map((name) => [name, '|']))).toBe('本番  |\ne\u0301     |\n🚀    |\n\u001b[31mred\u001b[39m   |');
});

test("a table's last cell folds in its column, goes under a full row, and in a pipe stays on its line", () => {
  const cell = 'The git server did not answer in time.';
  expect(table([['Error', cell]], 30)).toBe('Error  The git server did not\n       answer in time.');
  expect(table([['web1.example.com', 'behind, disabled']], 30)).toBe('web1.example.com\n    behind, disabled');
  expect(table([['Error', cell]], Number.POSITIVE_INFINITY)).toBe(`Error  ${cell}`);
});
