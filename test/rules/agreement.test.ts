import fc from 'fast-check';
import { expect, test } from 'vitest';
import { machinesFrom } from '../../src/operator/fleet/status/machine.js';
import { stateOf } from '../../src/rules/machine-state.js';
import { promotionStatusOf } from '../../src/rules/promotion.js';
import { timeIn } from '../../src/system/time/duration.js';
import { fleetNagiosText, fleetPrometheusText } from '../../src/ui/fleet/monitoring.js';
import { fleetStatusText } from '../../src/ui/fleet/status.js';
import { nagiosLine, prometheusText } from '../../src/ui/monitoring.js';
import { fleetPage } from '../../src/ui/page/page.js';
import { statusText } from '../../src/ui/status.js';
import { holds } from '../support/property.js';
import { goodStatus } from '../support/statuses.js';

const [TIP, OLD] = ['a', 'b'].map((digit) => digit.repeat(40));
const STALE = 5400;
const hold = { by: 'root', at: timeIn(-60), until: null };

/** Mostly the first, so that machines with one fault, or none, are common. */
const mostly = (usual, ...others) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, { arbitrary: fc.constantFrom(...others), weight: 1 });
const failed = (more) => ({ outcome: 'failed', exitCode: 1, error: { stage: 'apply', message: 'No.' }, ...more });

/** The parts vary freely. The views must agree even on a status that no run would write. */
const statuses = fc
  .record({
    commit: mostly(TIP, OLD),
    good: mostly(true, false),
    follows: mostly('canary', 'production', null),
    onBranch: mostly('canary', 'wip'),
    age: mostly(60, 3 * STALE, -3 * STALE),
    run: mostly(
      {},
      null,
      { outcome: 'pending', noop: true },
      failed(),
      failed({ seconds: null }),
      failed({ wantedCommit: TIP, fallback: true }),
      failed({ wantedCommit: null, fallback: true, outageSince: timeIn(-60) }),
    ),
    evidence: mostly({}, { good: null }, { failedOn: [TIP] }, { failedOn: [OLD] }),
    rejected: mostly([], [{ ...hold, commit: TIP, reason: null }]),
    failedRefreshes: mostly([], [{ commit: TIP, base: OLD, resources: ['Service[shop]'] }]),
    waiting: mostly(null, ...['window', 'rejected'].map((reason) => ({ branch: 'canary', commit: TIP, reason }))),
    disabled: mostly(null, { ...hold, reason: 'Looking' }),
    pin: mostly(null, { ...hold, ref: 'v1' }),
  })
  .map(({ commit, good, follows, onBranch, age, run, evidence, ...holds }) => {
    const base = goodStatus(commit, { branch: onBranch });
    const lastRun = run && { ...base.lastWholeRun, startedAt: timeIn(-age), tipCommit: null, ...run };
    return {
      ...base,
      ...holds,
      lastRun,
      lastWholeRun: lastRun,
      lastSeen: { branch: 'canary', commit: TIP, at: timeIn(0) },
      current: { ...base.current, good },
      evidence: { ...base.evidence, follows, ...evidence },
    };
  });

/** What each view prints of one machine. */
async function viewsOf(status) {
  const [now, limits] = [Date.now(), { warnAge: STALE, criticalAge: STALE }];
  const machines = machinesFrom([{ host: 'web1', status, checkedInAt: timeIn(0), recentRuns: [] }], now, STALE);
  const page = fleetPage(machines, { source: 'store', madeAt: new Date(now), staleAfter: 60 });
  const candidate = {
    branch: 'canary',
    commit: TIP,
    soak: 0,
    brings: () => false,
    isPromoted: (commit) => commit === OLD,
    unanswered: () => {},
    exists: () => true,
    mayBeMirror: () => false,
  };
  return {
    status: statusText(status, []),
    nagios: nagiosLine(stateOf(status, { now, ...limits }), limits),
    metrics: prometheusText(status),
    fleetNagios: fleetNagiosText(machines),
    fleetMetrics: fleetPrometheusText(machines),
    table: /^web1 .*/m.exec(fleetStatusText(machines, machines))[0],
    row: /<tbody>.*?<\/tbody>/s.exec(page)[0],
    branches: /id="branches".*?<\/section>/s.exec(page)[0],
    headline: /<h1>.*?<\/h1>/s.exec(page)[0],
    standing: (await promotionStatusOf(machines[0], candidate))?.standing,
  };
}

/** Each question, and the answer of every view that gives one. */
function answersIn(views, { evidence, current, lastWholeRun, waiting }) {
  const { status, nagios, metrics, fleetNagios, fleetMetrics, table, row, branches, headline, standing } = views;
  const own = (name, value = 1) => new RegExp(`^papply_${name}(\\{.*\\})? ${value}$`, 'm').test(metrics);
  const fleet = (name, value = 1) => fleetMetrics.includes(`papply_fleet_${name}{host="web1"} ${value}`);
  const counted = (condition) => fleetNagios.includes(`${condition}=1;`);
  const shown = (condition) => row.includes(`condition ${condition}`);
  const isCanary = evidence.follows === 'canary';
  return {
    'is it failing?': [
      /^Last run +(failed|fallback)/m.test(status),
      nagios.includes('last run failed'),
      own('last_run_success', 0),
      fleet('last_run_success', 0),
      counted('failing'),
      /^web1 +(failed|fallback)/.test(table),
      shown('failing'),
    ],
    'does it need a look?': [
      !nagios.startsWith('PAPPLY OK'),
      !fleetNagios.startsWith('PAPPLY FLEET OK'),
      headline.includes('1 of 1'),
      ['failing', 'silent', 'disabled', 'warning'].some(shown) && row.includes('"notes"><p>'),
    ],
    'is it critical?': [nagios.startsWith('PAPPLY CRITICAL'), fleetNagios.startsWith('PAPPLY FLEET CRITICAL')],
    'is it too quiet?': lastWholeRun
      ? [/no regular run for|in the future; check/.test(nagios), fleet('silent'), /stale/.test(table), shown('silent')]
      : [],
    'is it behind?': [fleet('behind'), row.includes('>behind<'), ...(waiting ? [] : [/behind/.test(table)])],
    'is it on the tip?': [
      fleetMetrics.includes(`commit="${TIP}"`),
      table.includes('aaaaaaa'),
      row.includes('>aaaaaaa<'),
    ],
    'is it on canary?': [
      fleetMetrics.includes('branch="canary"'),
      table.includes('canary'),
      row.includes('"branch">canary'),
    ],
    'is it disabled?': [!/^Disabled +no/m.test(status), own('disabled'), fleet('disabled'), shown('disabled')],
    'is it pinned?': [!/^Pinned +no/m.test(status), own('pinned'), fleet('pinned'), /pinned/.test(table)],
    'does it follow canary?':
      standing === 'failed' || standing === 'rejected' || evidence.follows === null || !current.good
        ? []
        : [branches.includes('>canary<'), standing !== undefined],
    'did the tip fail on it?': isCanary
      ? [branches.includes('failed or rejected'), standing === 'failed' || standing === 'rejected']
      : [],
    'has it proved the tip?':
      standing === 'proved'
        ? [true, branches.includes('1 applied'), !fleet('behind'), !nagios.startsWith('PAPPLY CRITICAL')]
        : [],
  };
}

test('status, Nagios, Prometheus, the table, the page and promote agree about any one machine', async () => {
  const seen = new Set();
  await holds(
    fc.asyncProperty(statuses, async (status) => {
      for (const [question, answers] of Object.entries(answersIn(await viewsOf(status), status))) {
        expect(answers, question).toEqual(answers.map(() => answers[0]));
        if (answers.length > 0) seen.add(`${question} ${answers[0]}`);
      }
    }),
    600,
  );
  // Every question was answered both ways, but the last, which is asked only of a proof.
  expect(seen.size).toBe(2 * 12 - 1);
});
