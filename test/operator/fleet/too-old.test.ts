import { expect, test } from 'vitest';
import { findCommand, normalise } from '../../../src/cli/argv.js';
import { factsJob } from '../../../src/operator/fleet/jobs/facts.js';
import { historyJob, showJob } from '../../../src/operator/fleet/jobs/history.js';
import { pinPreviousJob } from '../../../src/operator/fleet/jobs/pin-previous.js';
import { planJob } from '../../../src/operator/fleet/jobs/plan.js';
import { rollbackJob } from '../../../src/operator/fleet/jobs/rollback.js';
import { runJob } from '../../../src/operator/fleet/jobs/run.js';
import { disableJob, pinCurrentJob } from '../../../src/operator/fleet/jobs/set-hold.js';
import { summaryText } from '../../../src/ui/fleet/summary.js';
import { commitOf, ran, statusOn, visit } from '../../support/pretend-host.js';
import { scratchDir } from '../../support/scratch.js';

const COMMIT = commitOf('600d');
const status = statusOn(COMMIT);
const TOO_OLD = {
  outcome: 'failed',
  tooOld: true,
  error: { message: 'Its papply is too old for this command.', hint: 'Upgrade papply on that host.' },
};

/** What a host prints when `parse` refuses its command line, in words that this version has never seen. */
function refusalBy(parse) {
  try {
    parse();
  } catch (failure) {
    return { exitCode: failure.exitCode, error: { ...failure.toJSON(), message: 'Reworded.' } };
  }
}

test.each([
  ['run', () => runJob({ wait: 0 })],
  ['plan', () => planJob({ wait: 0 }, false)],
  ['rollback', () => rollbackJob({ commit: COMMIT, wait: 0 })],
  ['disable', () => disableJob('Why', 60)],
  ['pin --current', () => pinCurrentJob()],
  ['pin --previous', () => pinPreviousJob().ask],
  ['history', () => historyJob({})],
  ['facts', () => factsJob(scratchDir())],
])('a host with the status of 1.0.0 is too old for %s, is sent nothing more, and is not retried', async (_, job) => {
  const old = { lastRun: ran(COMMIT), lastCheckAt: null, running: null, disabled: null, pin: null };
  const result = await visit(job(), { status: old });
  expect(result).toMatchObject({ ...TOO_OLD, sent: 'status' });
  const text = summaryText([result, { host: 'web2', outcome: 'unreachable' }], ['papply', 'again'], false);
  expect(text).toMatch(/too old.*Upgrade.*papply again web2$/s);
});

test('so is a host whose answer lacks a field, but not one whose answer is nonsense', async () => {
  const job = historyJob({});
  expect(await visit(job, { status: { ...status, pin: undefined } })).toMatchObject(TOO_OLD);
  for (const nonsense of [{ ...status, pin: 7 }, 'text'])
    expect((await visit(job, { status: nonsense })).outcome).toBe('unreachable');
});

test('so is a host that lacks a command or a flag, but not one whose past run did, or that refuses a value', async () => {
  const facts = refusalBy(() => findCommand(['facts'], ['run']));
  expect(await visit(factsJob(scratchDir()), { status, facts })).toMatchObject(TOO_OLD);

  const runRefusing = (...argv) =>
    ran(null, 10, { outcome: 'failed', ...refusalBy(() => normalise(argv, { wait: { type: 'option' } }, 'run')) });
  const run = runRefusing('--tags=a');
  expect(await visit(runJob({ tags: ['a'], wait: 0 }), { status, run })).toMatchObject(TOO_OLD);
  const show = { ...run, log: '', running: false };
  expect((await visit(showJob(undefined, false), { show })).outcome).toBe('answered');
  expect((await visit(runJob({ wait: 0 }), { status, run: runRefusing('--wait') })).error.message).toBe('Reworded.');
});

test.each([
  ['There is no command "nodes".', true],
  ['"papply facts" has no flag --signed.', true],
  ['There is no config file /etc/papply/config.yaml.', undefined],
])('1.1.0, whose errors have no kind, is judged by its words: %s', async (message, tooOld) => {
  const facts = { exitCode: 64, error: { stage: 'settings', message, hint: null } };
  expect((await visit(factsJob(scratchDir()), { status, facts })).tooOld).toBe(tooOld);
});
