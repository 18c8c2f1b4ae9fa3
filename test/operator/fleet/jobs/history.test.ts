import { expect, test } from 'vitest';
import { newRecord } from '../../../../src/contract/run-record.js';
import { historyJob } from '../../../../src/operator/fleet/jobs/history.js';
import { answerFrom } from '../../../../src/operator/fleet/status/history.js';
import { summaryOf } from '../../../../src/rules/run-summary.js';
import { briefHistory } from '../../../../src/state/history/query.js';
import { timeIn } from '../../../../src/system/time/duration.js';
import { fleetHistoryText } from '../../../../src/ui/fleet/history.js';
import { statusOn, visit } from '../../../support/pretend-host.js';
import { pretendTerminal } from '../../../support/terminal.js';

const DAY = 86_400;
const question = { since: new Date(timeIn(-7 * DAY)), resource: { type: 'File', title: '/etc/motd' }, events: true };
const changing = (resource, daysAgo) => ({
  ...newRecord(),
  outcome: 'changed',
  startedAt: timeIn(-daysAgo * DAY),
  resources: { changed: 1 },
  changes: [{ resource, status: 'success' }],
});
const runs = [changing('File[/etc/motd]', 1), changing('Exec[x]', 2), changing('File[/etc/motd]', 9)];
const checkIn = {
  certname: 'web1',
  at: timeIn(0),
  status: statusOn('a'),
  runs: runs.map((run) => summaryOf(run)),
  events: [],
};

test("a host's answer is that of a check-in with the same runs", async () => {
  const answers = { status: statusOn('a'), history: briefHistory({ runs, events: [] }, question) };
  const { history, sent } = await visit(historyJob(question), answers);
  expect(sent).toBe(`history --brief --since=${question.since.toISOString()} --resource=File[/etc/motd] --events`);
  expect(history.runs).toMatchObject([{ id: runs[0].id, changed: ['File[/etc/motd]'] }]);
  expect(answerFrom(checkIn, question).history).toEqual(history);
});

test('a check-in that cannot answer in full says how', () => {
  const [first, second] = checkIn.runs;
  const short = {
    ...checkIn,
    at: timeIn(-DAY),
    runs: [
      { ...first, subject: `\u001b[2J\n${'long '.repeat(30)}`, repeats: { count: 48, since: second.startedAt } },
      { ...second, unlisted: 3, wantedCommit: 'f'.repeat(40) },
    ],
    runsSince: second.startedAt,
    eventsSince: second.startedAt,
  };
  const text = fleetHistoryText([answerFrom(short, question)], question);
  expect(text).toMatch(/the last of 48 runs.*later is not known.*history begins later.*events do not.*may match/s);
  expect(fleetHistoryText([answerFrom(short, {})], {}).match(/requested \w+ was not applied/g)).toEqual([
    'requested fffffff was not applied',
  ]);
  expect(text).toContain('on 1 host: web1.\n1 host: 1 answered.');
  pretendTerminal();
  expect(fleetHistoryText([answerFrom(short, question)], question)).not.toMatch(/.{81}|[^\P{Cc}\n]/u);
  expect(answerFrom(short, {}).notes).toContainEqual(expect.stringContaining('only its recent history'));
});
