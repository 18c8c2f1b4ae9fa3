import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/settings/file.js';

const read = (value) => parseConfig(`health-check: ${value}`, 'FILE');

test.each([
  ['! grep -q bad /x', 'drops the "!"'],
  ['\n  - a\n  - ! pgrep old', 'drops the "!"'],
  ['[ ! -f /x ]', 'in [ ] for a list'],
  ['\n  - [ -f /x ]', 'in [ ] for a list'],
  ['[curl, -f, localhost]', 'in [ ] for a list'],
  ['[ps -o pid,comm -C nginx]', 'in [ ] for a list'],
  ['\n  - { a; b; }', 'in { } for a map'],
  ['\n  - curl -H "Host: shop" localhost', 'at ": "'],
  ['\n  - grep -q "a #b" /x', 'at " #"'],
  ["grep -q 'a #b' /x", 'at " #"'],
])('the check %j is refused, and not run as another command', (value, cause) => {
  const { values, problems } = read(value);
  expect(values).toEqual({});
  expect(problems).toMatchObject([
    { message: expect.stringContaining(cause), hint: expect.stringContaining('single quotes') },
  ]);
});

test.each([
  ['true', ['true']],
  ["'! grep -q bad /x'", ['! grep -q bad /x']],
  ["! 'a: b'", ['a: b']],
  ['curl http://localhost:80/#top # the shop', ['curl http://localhost:80/#top']],
  [`grep -q "it's" /x # it's there`, [`grep -q "it's" /x`]],
  ['[nginx -t, bin/healthy]', ['nginx -t', 'bin/healthy']],
  ['|\n  ! a\n  b "c: d" # e\n', ['! a\nb "c: d" # e']],
])('the check %j is read as it was meant', (value, healthCheck) => {
  expect(read(value)).toMatchObject({ values: { healthCheck }, problems: [] });
});

test.each([
  'health-check:\n  systemctl is-active a\n  systemctl is-active b',
  'health-check:\n  - systemctl is-active a\n   - systemctl is-active b',
  'window:\n  Sat\n  Sun 10:00-12:00',
])('%j is refused, and not read as one value', (text) => {
  expect(parseConfig(text, 'FILE').problems).toMatchObject([{ message: expect.stringContaining('joins these lines') }]);
});

test('a long command that a program has wrapped is one command', () => {
  const command = `curl${' --retry 3'.repeat(20)} localhost`;
  expect(read(`\n${stringify([command])}`)).toMatchObject({ values: { healthCheck: [command] }, problems: [] });
});
