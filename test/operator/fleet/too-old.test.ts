import { describe, expect, test } from 'vitest';
import { factsJob } from '../../../src/operator/fleet/jobs/facts.js';
import { pinCurrentJob } from '../../../src/operator/fleet/jobs/pin-current.js';
import { pinPreviousSurvey } from '../../../src/operator/fleet/jobs/pin-previous.js';
import { planJob } from '../../../src/operator/fleet/jobs/plan.js';
import { rollbackJob } from '../../../src/operator/fleet/jobs/rollback.js';
import { runJob } from '../../../src/operator/fleet/jobs/run.js';
import { showJob } from '../../../src/operator/fleet/jobs/show.js';
import { wholeStatusOf } from '../../../src/operator/fleet/jobs/status.js';
import { disableJob } from '../../../src/operator/fleet/jobs/steer.js';
import { operatorName } from '../../../src/system/process/environment.js';
import { summaryText } from '../../../src/ui/fleet/summary.js';
import {
  commitOf,
  configWith,
  firstStatus,
  HOLD,
  pretendHost,
  ran,
  statusOn,
  visit,
} from '../../support/pretend-host.js';
import { scratchDir } from '../../support/scratch.js';

const [OLDER, GOOD, BAD, OTHER] = ['01d', '600d', 'bad', 'c0'].map(commitOf);
const status = firstStatus();
const misused = (message) => ({ exitCode: 64, error: { stage: 'settings', message, hint: 'Did you mean "--diff"?' } });
const noFlag = (flag) => ran(null, 10, { outcome: 'failed', ...misused(`"papply run" has no flag ${flag}.`) });
const parcel = { label: { folder: { path: '/src' } }, archive: Buffer.alloc(0) };
const pin = (args) => ({ pin: { ...HOLD, ref: args.at(-1) } });
const FAILED = { outcome: 'failed', resources: { ...ran().resources, failed: 1 } };

test.each([
  ['rollback', () => rollbackJob({ commit: BAD, wait: 0 }), 'fleet pin --previous'],
  ['facts', () => factsJob(scratchDir()), 'puppet facts find'],
  ['run --dir', () => runJob({ parcel, wait: 0 }), '--branch'],
  ['plan --dir', () => planJob({ parcel, wait: 0 }, false), '--branch'],
])('a host of 1.0.0 is named as too old for %s, with the cure and no retry', async (_, job, cure) => {
  const facts = misused('There is no command "facts".');
  const result = await visit(job(), { status, facts, run: noFlag('--dir'), plan: noFlag('--dir') });
  expect(result).toMatchObject({ outcome: 'failed', tooOld: true });
  const text = summaryText([result, { host: 'web2', outcome: 'unreachable' }], ['papply', 'again'], false);
  expect(text).toMatch(new RegExp(`too old.*Upgrade it, or .*${cure}.*papply again web2$`, 's'));
});

test('so is a host that lacks any other flag, but not one whose past run did', async () => {
  const run = noFlag('--tags');
  expect((await visit(runJob({ tags: ['a'], wait: 0 }), { status, run })).error.message).toBe(
    'Its papply is too old: it does not know "--tags".',
  );
  const show = { ...run, log: '', running: false };
  expect((await visit(showJob(undefined, false), { show })).outcome).toBe('answered');
});

test('a host of 1.0.0 is sent no flag that it lacks', async () => {
  const run = runJob({ wait: 0, ignoreRejected: true, ignoreWindow: true });
  const until = new Date(Date.now() + 3_600_000);
  const history = [ran(BAD, 11, { noop: true }), ran(GOOD)];
  const sentTo = async (status) => {
    const answers = { status, history, pin, run: ran(GOOD), disable: { disabled: null } };
    const jobs = [run, disableJob('Why', until), pinCurrentJob()];
    return Promise.all(jobs.map(async (job) => (await visit(job, answers)).sent));
  };
  const by = `--started-by=fleet:${operatorName()}`;
  expect(await sentTo(statusOn(GOOD))).toEqual([
    expect.stringContaining(`--ignore-rejected --ignore-window ${by}`),
    `disable --until=${until.toISOString()} ${by} -- Why`,
    expect.stringMatching(/^pin --started-by=\S+ --current --wait=\d+$/),
  ]);
  expect(await sentTo(status)).toEqual([
    'run --background --wait=0 --no-splay --no-if-changed',
    expect.stringMatching(/^disable --for=3[56]\d\d -- Why$/),
    `pin -- ${GOOD}`,
  ]);
});

test('a host of 1.0.0 that can do only a part says which', async () => {
  const notesOf = async (job, answers) => (await visit(job, { status, ...answers })).notes?.join();
  const plan = (pending) => ({ plan: ran(GOOD, 10, { resources: { ...ran().resources, pending } }) });
  expect(await notesOf(planJob({ wait: 0 }, false), plan(1))).toContain('too old to say what would be refreshed');
  expect(await notesOf(planJob({ wait: 0 }, false), plan(0))).toBeUndefined();

  const was = { ...HOLD, reason: 'For good', damaged: false };
  const disable = { was, disabled: { ...was, until: '2099-01-01T00:00:00Z' } };
  expect(await notesOf(disableJob('Why', 60), { disable })).toContain('too old to keep the hold that lasted longer');
  expect(await notesOf(pinCurrentJob(), { pin, history: [ran(BAD, 10, FAILED)] })).toContain('run of bad0000 failed');
  expect((await visit(pinCurrentJob(), { status, history: [] })).error.message).toContain('no applied commit');
});

test('the status of a host of 1.0.0 gets the repository and the interval from its config', async () => {
  const host = pretendHost({ status, history: [], config: configWith({ interval: '4h' }) });
  expect((await wholeStatusOf(host)).status).toMatchObject({ repo: 'r', interval: 4 * 3600 });
});

describe('pin --previous takes a host of 1.0.0', () => {
  async function pinnedAfter(...runs) {
    const answers = { status, pin, history: runs.map((run, index) => ran(run[0], 20 - index, run[1])) };
    const survey = pinPreviousSurvey();
    return visit(survey.jobAfter([await visit(survey.ask, answers)]), answers);
  }

  test.each([
    ['the commit before', [[BAD], [BAD], [GOOD], [OLDER]]],
    ['past one that failed', [[BAD], [OTHER, FAILED], [GOOD]]],
    ['past one that was good only at first', [[BAD], [OTHER, FAILED], [OTHER], [GOOD]]],
    ['past a run of another branch', [[BAD], [OTHER, { branch: 'canary' }], [GOOD]]],
    ['past a preview', [[BAD], [OTHER, { noop: true }], [GOOD]]],
    ['to none that came later', [[OTHER, FAILED], [BAD], [OTHER], [GOOD]]],
  ])('to its last good commit: %s', async (_, runs) => {
    expect((await pinnedAfter(...runs)).sent).toBe(`pin -- ${GOOD}`);
  });

  test('nowhere if its history shows no good commit', async () => {
    expect(await pinnedAfter([BAD], [OTHER, FAILED])).toMatchObject({
      outcome: 'failed',
      tooOld: true,
      sent: undefined,
    });
  });
});
