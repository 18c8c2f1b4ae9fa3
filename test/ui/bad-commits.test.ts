import { expect, test } from 'vitest';
import { newRecord } from '../../src/contract/run-record.js';
import { rollbackText } from '../../src/ui/rollback.js';
import { settingsText } from '../../src/ui/settings.js';
import { statusText } from '../../src/ui/status.js';
import { pretendTerminal } from '../support/terminal.js';

const [BAD, GOOD] = ['b'.repeat(40), 'a'.repeat(40)];
const rejection = { commit: BAD, base: GOOD, reason: null, by: 'root', at: newRecord().startedAt };
const run = (facts) => ({ ...newRecord(), branch: 'master', commit: GOOD, ...facts });
const rolledBack = { from: BAD, to: GOOD, leftovers: [] };

test.each([
  [
    { outcome: 'changed', rolledBack },
    'Rolled back to aaaaaaa.\nThe change in bbbbbbb is held back until a commit reverts it',
  ],
  [{ rolledBack, health: { ok: false, checks: [] } }, 'The machine is unhealthy there.'],
  [{ outcome: 'skipped' }, 'stays on aaaaaaa.\nThe change in bbbbbbb is held back'],
  [{ outcome: 'disabled' }, 'To roll back now: papply rollback bbbbbbb --ignore-disabled'],
  [{ outcome: 'failed', commit: null }, 'This machine is still on it.'],
])('rollback says where the machine stands, within 80 columns: %#', (facts, words) => {
  pretendTerminal();
  const text = rollbackText(run(facts), rejection, null);
  expect(text).toContain(words);
  expect(text).not.toMatch(/.{81}/);
});

test('status keeps the lines of an error, and says when the machine is still on a rejected commit', () => {
  const message = `Health check failed: shop\n  no answer\n${'more\n'.repeat(20)}`;
  const lastWholeRun = run({ commit: BAD, error: { stage: 'apply', message, hint: null } });
  const text = statusText(
    { lastWholeRun, evidence: {}, current: { commit: BAD }, rejected: [rejection], failedRefreshes: [] },
    [{ name: 'papply.timer', stopped: true }],
  );
  expect(text).toMatch(/^Error +Health check failed: shop\n +no answer\n( +more\n){6} +… "papply show" has the rest/m);
  expect(text).toMatch(/^Rejected +bbbbbbb .*\n +This machine is still on it/m);
  expect(text).toMatch(/^Schedule +papply.timer, which is not running/m);
});

test('on a terminal, status names a failed check once, gives the hint, and keeps within 80 columns', () => {
  pretendTerminal();
  const words = 'so many words '.repeat(12).trim();
  const error = { stage: 'apply', message: `Health check failed: shop\n  ${words}\n${words}`, hint: 'Fix it.' };
  const lastWholeRun = run({ error, health: { ok: false, checks: [{ name: 'shop', ok: false, output: words }] } });
  const checkIn = { at: lastWholeRun.startedAt, error: words };
  const text = statusText(
    { lastWholeRun, evidence: {}, lastCheckAt: checkIn.at, rejected: [], failedRefreshes: [], checkIn },
    [],
  );
  expect(text).not.toMatch(/.{81}/);
  expect(text.replace(/\s+/g, ' ').split(words)).toHaveLength(4);
  expect(text.match(/shop|Fix it/g)).toEqual(['shop', 'Fix it']);
});

test('config shows a check of several lines in one row', () => {
  const settings = { 'health-check': { value: ['a\nb', 'grep "c d"'], source: 'flag', where: null } };
  expect(settingsText({ file: 'FILE', settings })).toContain(String.raw`"a\nb" "grep \"c d\""`);
});
