// The steps of `papply run` and `papply rollback`, in their order. Every judgement on the way is papply's own.
import { heldBack, holdsUnder } from '../../src/agent/choose/held-back.js';
import { unreviewed } from '../../src/agent/choose/review.js';
import { leavingFor } from '../../src/agent/choose/rollback.js';
import { checksInFirst, howChosen, resultFor } from '../../src/agent/deploy.js';
import { endedRecord, rollbackIn } from '../../src/agent/finish.js';
import { baselineDue } from '../../src/agent/health/baseline.js';
import { findingsOf } from '../../src/agent/health/health.js';
import { choiceFacts, releaseFacts } from '../../src/agent/record.js';
import { commitToLeave } from '../../src/agent/rollback.js';
import { targetOf } from '../../src/agent/rollback-target.js';
import { rejectedCommitLeft } from '../../src/agent/run.js';
import { isKnownToCarry } from '../../src/contract/bad-change.js';
import { AUTO_ROLLBACK, pinInForce } from '../../src/contract/hold.js';
import { newRecord } from '../../src/contract/run-record.js';
import { carriersAmong } from '../../src/rules/bad-change.js';
import { tallyAfter } from '../../src/rules/evidence.js';
import { asKilled } from '../../src/state/history/marker.js';
import {
  appliedFrom,
  badChangesIn,
  changeOf,
  fallbackOf,
  lastGoodRelease,
  releaseToStayOn,
} from '../../src/state/ledger/ledger.js';
import { EXIT, Failure } from '../../src/system/failure.js';
import { short } from './code.js';

const URL = 'git:puppet.git';
const BRANCH = { branch: 'canary', environment: 'production' };
const DRAFT = { ...newRecord(), configFile: '/etc/papply/config.yaml', startedBy: { trigger: 'schedule', user: null } };
const RUN_SECONDS = 20;
const { signal } = new AbortController();

const KILLED = Symbol('killed');
const OUTAGE = new Failure('fetch', 'The server is out of reach.', { kind: 'outage' });
const NO_CATALOG = new Failure('compile', 'Syntax error.');
const RESOURCES_FAILED = new Failure('apply', 'A resource failed.', { exitCode: EXIT.resourcesFailed });
const PUPPET_CRASHED = new Failure('apply', 'Puppet stopped half way.');
const WENT_BACK = new Failure('apply', 'A health check broke.');

const releaseOf = (commit) => ({ id: commit, url: URL, ...BRANCH, commit, subject: 'Change' });
const pinOf = (machine) => pinInForce(machine.state.pin, machine.now()) ?? undefined;
const isOffline = ({ isCutOff, world }) => isCutOff || world.isGitDown;
const checksOn = (machine) => [{ name: 'check', ok: machine.unhealthyFiles().length === 0, output: '' }];

function update({ state }, facts) {
  state.marker = { ...state.marker, ...facts };
}

function file({ state }, record) {
  state.runs = [{ serial: state.runs.length + 1, outcome: record.outcome, record }, ...state.runs];
  state.tally = tallyAfter(state.tally, record);
  state.marker = null;
}

function takeLock(machine) {
  if (!machine.state.marker) return;
  file(machine, asKilled(machine.state.marker));
  machine.enter({ kind: 'crashed' });
}

/** What a step gives, or the refusal or the kill that ended it. */
function outcomeOf(step) {
  try {
    return step();
  } catch (error) {
    if (error instanceof Failure || error === KILLED) return error;
    throw error;
  }
}

async function choose(machine, ignoreRejected) {
  const { state, world } = machine;
  const pin = pinOf(machine);
  const request = { ...BRANCH, ref: pin?.commit, from: pin ? 'pin' : 'config' };
  const isHere = pin && appliedFrom(state.ledger, URL).some(({ commit }) => commit === pin.commit);
  if (!isHere && isOffline(machine)) return { kind: 'failed', request, failure: OUTAGE };
  const tip = isHere ? undefined : world.code.canary.id;
  const revision = { ...BRANCH, commit: pin?.commit ?? tip, tip };
  machine.lastWanted = revision.commit === tip ? tip : undefined;
  const unknown = isHere ? [] : unreviewed(revision, URL, state.ledger);
  if (unknown.length > 0) {
    const findings = await carriersAmong(unknown, badChangesIn(state.ledger), world.code.history);
    machine.enter({ kind: 'reviewed', findings });
  }
  const held = outcomeOf(() => heldBack(revision, URL, state.ledger, holdsUnder(request, { ignoreRejected })));
  if (held instanceof Failure) return { kind: 'failed', request, revision, failure: held };
  return { kind: 'ready', request, revision, held, release: { ...releaseOf((held?.stay ?? revision).commit), tip } };
}

function baselineFor(machine, release) {
  if (!machine.autoRollback || pinOf(machine)) return undefined;
  const due = baselineDue(release, machine.state.ledger);
  if (due !== 'new') return due;
  return { failing: checksOn(machine).flatMap(({ name, ok }) => (ok ? [] : name)), missing: [], reachable: false };
}

function extractOf({ changes, refreshes, failed, completed }) {
  const resources = { total: 8, changed: changes.length, corrective: 0, pending: 0, failed, skipped: 0 };
  return { noop: false, completed, resources, changes, refreshes };
}

function deploy(machine, release, job) {
  const { state, world } = machine;
  const commit = world.code.byId(release.commit);
  const baseline = job.rollback ? undefined : baselineFor(machine, release);
  const checksIn = checksInFirst(release, state.ledger, job);
  const attempt = world.oracle.begins(machine, commit, {
    isPinned: pinOf(machine) !== undefined,
    isOnline: job.choice.revision?.tip !== undefined,
    rollback: job.rollback,
  });
  machine.enter({ kind: 'began', release: { ...release, ...howChosen(release, job, {}), baseline } });
  if (checksIn) world.store.checkIn(machine, { isRunning: true });

  const uncompiled = machine.compileErrorIn(commit);
  if (uncompiled) {
    attempt.ends({ failures: [{ file: uncompiled, kind: 'does not compile' }], isUntouched: true });
    machine.enter({ kind: 'ended', result: null });
    return { release, touched: false, failure: NO_CATALOG };
  }
  update(machine, { ...releaseFacts(release), noop: false });
  const report = machine.puppet(commit);
  attempt.ends(report);
  if (report.isKilled) throw KILLED;

  const failure = report.completed ? (report.failed > 0 ? RESOURCES_FAILED : undefined) : PUPPET_CRASHED;
  const deployed = { release, touched: true, extract: extractOf(report), failure, baseline };
  machine.enter({ kind: 'refreshed', report });
  if (resultFor(deployed, false) !== 'suspect') Object.assign(deployed, findingsOf(checksOn(machine), baseline));
  deployed.result = resultFor(deployed, false);
  machine.enter({ kind: 'ended', result: deployed.result });
  return deployed;
}

function fallBack(machine, choice, wanted) {
  if (wanted?.touched || choice.failure?.noFallback || choice.request.ref) return undefined;
  const last = fallbackOf(machine.state.ledger, URL, BRANCH.branch);
  if (!last || last.id === choice.release?.id) return undefined;
  return deploy(machine, releaseOf(last.commit), { choice, reason: 'The wanted commit could not be applied.' });
}

function autoRollback(machine, applied) {
  const good = applied?.broken?.length > 0 && lastGoodRelease(machine.state.ledger);
  if (!good) return undefined;
  const from = applied.release.commit;
  const why = { reason: 'it broke the health check', by: AUTO_ROLLBACK, at: machine.clock() };
  machine.enter({ kind: 'rejected', rejection: { ...changeOf(machine.state.ledger, applied.release), ...why } });
  const tried = deploy(machine, releaseOf(good.commit), { choice: leavingFor(from, good), rollback: true });
  const back = tried.touched ? tried : undefined;
  return { from, rejected: true, back, health: (back ?? applied).health, failure: WENT_BACK };
}

function applyChoice(machine, choice, { ignoreRejected, rollBackFrom }) {
  const before = machine.state.ledger;
  const lift = (list) => machine.enter({ kind: 'lifted', list, commit: choice.revision.commit });
  const lifts = ignoreRejected && choice.kind === 'ready';
  if (lifts) {
    machine.world.oracle.lifts(machine, machine.world.code.byId(choice.revision.commit));
    lift('failedRefreshes');
  }
  const wanted = choice.kind === 'ready' ? deploy(machine, choice.release, { choice }) : undefined;
  const fallback = fallBack(machine, choice, wanted);
  const applied = [wanted, fallback].find((each) => each?.touched);
  if (lifts && wanted.touched) lift('rejected');
  const recovery = autoRollback(machine, applied);
  return { wanted, fallback, applied, recovery, leaving: rejectedCommitLeft(before, applied) ?? rollBackFrom };
}

/** Gives the record, unless the run was turned away or killed. */
export async function run(machine, policy = {}) {
  const { state, world } = machine;
  if (pinInForce(state.disabled, machine.now())) return world.store.checkIn(machine);
  takeLock(machine);
  const stay = policy.rollBackFrom && releaseToStayOn(state.ledger);
  const choice = stay
    ? { kind: 'ready', ...leavingFor(policy.rollBackFrom, stay), release: releaseOf(stay.commit) }
    : await choose(machine, policy.ignoreRejected);
  const known = { ...DRAFT, id: `run-${state.runs.length}`, startedAt: machine.clock(), ...choiceFacts(choice, DRAFT) };
  if (stay) known.startedBy = { trigger: 'rollback', user: 'operator' };
  state.marker = known;
  world.oracle.starts(machine);
  const deploys = outcomeOf(() => applyChoice(machine, choice, policy));
  if (deploys === KILLED) return undefined;
  const rolledBack = rollbackIn(deploys, () => []);
  const record = endedRecord(known, { choice }, deploys, { noop: false, rolledBack, returnsTo: null });
  world.now += RUN_SECONDS;
  Object.assign(record, { seconds: RUN_SECONDS, uptime: machine.uptime() });
  record.outageSince &&= state.runs[0]?.record.outageSince ?? record.outageSince;
  file(machine, record);
  world.oracle.hasRun(machine);
  world.store.checkIn(machine);
  return record;
}

export async function rollBack(machine, commit, isNamed) {
  const { state, world } = machine;
  takeLock(machine);
  const { change, doubt } = await targetOf(commit.id, isNamed, state.ledger, {
    lastWanted: () => machine.lastWanted,
    carriersAmong: (commits, each) =>
      isOffline(machine) ? Promise.reject(OUTAGE) : carriersAmong(commits, [each], world.code.history),
    signal,
  });
  const rejection = { ...change, reason: null, by: 'operator', at: machine.clock() };
  const leaving = outcomeOf(() => commitToLeave(rejection, state.ledger, pinOf(machine), {}));
  if (leaving instanceof Failure) return world.tell(`  ${machine} refuses: ${leaving.message}`);
  const rollback = world.oracle.rejects(machine, commit, { isNamed, isOffline: isOffline(machine) });
  machine.enter({ kind: 'rejected', rejection });
  if (!leaving) world.store.checkIn(machine);
  const hasSucceeded = leaving ? (await run(machine, { rollBackFrom: leaving }))?.exitCode === EXIT.ok : !doubt;
  world.tell(`  the rollback of ${short(commit)} ${hasSucceeded ? 'succeeds' : 'fails'}`);
  if (hasSucceeded) rollback.succeeds();
}

/** `papply lift`. */
export function lift(machine, name) {
  const { state, world } = machine;
  takeLock(machine);
  const known = [...state.ledger.rejected, ...state.ledger.failedRefreshes].find(({ commit }) =>
    commit.startsWith(name),
  );
  if (!known) return;
  world.oracle.lifts(machine, world.code.byId(known.commit));
  for (const list of ['rejected', 'failedRefreshes']) machine.enter({ kind: 'lifted', list, commit: known.commit });
  state.tally = { ...state.tally, failedOn: state.tally.failedOn.filter((each) => !isKnownToCarry(each, known)) };
  world.store.checkIn(machine);
}
