import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { parseTimeSpan } from '../../src/setup/schedule/active.js';
import { cronCommand, cronFiles, cronTimes, regularJobIn, secondsUntilCron } from '../../src/setup/schedule/cron.js';
import { daemonFiles, NEEDRESTART, systemdCommand, timerFiles } from '../../src/setup/schedule/systemd.js';

const job = { program: ['/usr/bin/papply'], flags: [], passthrough: [], interval: 1800, splay: true };

test.each([
  [60, '* * * * *'],
  [1200, '*/20 * * * *'],
  [3600, '0 * * * *'],
  [8 * 3600, '0 */8 * * *'],
  [86_400, '0 0 * * *'],
  [7 * 86_400, '0 0 * * 0'],
])('cron runs every %i s with %s', (seconds, times) => {
  expect(cronTimes(seconds)).toBe(times);
});

test.each([
  [30, '1m,'],
  [90, '1m or 2m'],
  [45 * 60, '30m or 1h'],
  [5 * 3600, '4h or 6h'],
  [30 * 86_400, '7d,'],
])('%i s has uneven gaps in cron, and the refusal offers %s', (seconds, offer) => {
  expect(() => cronTimes(seconds)).toThrow(
    expect.objectContaining({ exitCode: 64, hint: expect.stringContaining(`--interval ${offer}`) }),
  );
});

test.each([
  ["Debian's cron", (command) => command.replace(/\\([%\\])|%.*/g, '$1')],
  ['cronie', (command) => command.replace(/\\(%)|(\\.)|%.*/g, '$1$2')],
])('any words reach the program through %s and the shell', (_, readAsCron) => {
  const word = fc.string({ unit: fc.constantFrom(...'\\%\'"$ `a#;') });
  const survives = (words) => {
    const command = readAsCron(cronCommand(['printf', '%s\\n', ...words]));
    expect(execFileSync('sh', ['-c', command], { encoding: 'utf8' })).toBe(`${words.join('\n')}\n`);
  };
  fc.assert(fc.property(fc.array(word, { minLength: 1, maxLength: 8 }), survives), { seed: 1 });
});

test.each([
  [60, 0, '2025-03-05 10:08:00'],
  [1800, 90, '2025-03-05 10:31:30'],
  [8 * 3600, 0, '2025-03-05 16:00:00'],
  [7 * 86_400, 0, '2025-03-09 00:00:00'],
])('at 10:07:30 on a Wednesday, a line for %i s with a splay of %i s next runs at %s', (interval, splay, time) => {
  vi.stubEnv('TZ', undefined);
  const now = new Date(2025, 2, 5, 10, 7, 30);
  expect(new Date(now.getTime() + secondsUntilCron(interval, splay, now) * 1000).toLocaleString('sv')).toBe(time);
});

test('systemd gets its own quoting, with no variables in the program', () => {
  expect(systemdCommand(['/opt/a $%/papply', '--fact=a=b', '50% "$x" \\', ';', ''])).toBe(
    '"/opt/a $%%/papply" --fact=a=b "50%% \\"$$x\\" \\\\" ";" ""',
  );
});

test("a timer's splay is a tenth of the interval, within splaylimit, or none", () => {
  const delay = (more) => /^RandomizedDelaySec=(.*)/m.exec(timerFiles({ ...job, ...more })[1].content)?.[1];
  expect([{}, { splaylimit: 20 }, { splaylimit: 0 }, { splay: false }].map(delay)).toEqual([
    '3m',
    '20s',
    undefined,
    undefined,
  ]);
});

test('the example class exempts the timer from needrestart as bootstrap does', () => {
  expect(readFileSync('examples/papply/files/needrestart.conf', 'utf8')).toBe(NEEDRESTART.content);
});

test('a line that could never work is refused', () => {
  expect(() => cronFiles({ ...job, flags: [`--fact=a=${'b'.repeat(1000)}`] })).toThrow('limit for a cron line');
  expect(() => timerFiles({ ...job, flags: ['--fact=a=b\nUser=nobody'] })).toThrow('line break');
  expect(() => cronFiles({ ...job, flags: ['--poll=1m'] })).toThrow('no flag --poll');
  expect(() => daemonFiles({ ...job, flags: ['--if-changed'] })).toThrow('no flag --if-changed');
});

test.each([
  ['1w 2d 3h 4min 5.5s', 788_645.5],
  ['1month 30min 250ms', 2_631_600],
  ['infinity', undefined],
  ['0', undefined],
])('systemctl\'s time span "%s"', (text, seconds) => {
  expect(parseTimeSpan(text)).toBe(seconds);
});

test.each([
  ['*/15 * * * *', 900],
  ['*/60 * * * *', 3600],
  ['*/1  * * * *', 60],
  ['0 0 * * 0', 7 * 86_400],
  ['5,20 * * * *', undefined],
])("a cron file's interval is read from its job, %s, and not from its comment", (times, interval) => {
  const text = `# Runs papply every 30m\n${times} root papply run\n@reboot root papply run\n`;
  expect(regularJobIn(text)?.interval).toBe(interval);
});
