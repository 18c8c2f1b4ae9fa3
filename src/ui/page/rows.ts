import type { RunSummary } from '../../contract/history.js';
import { labelOf } from '../../operator/fleet/result.js';
import type { Machine } from '../../operator/fleet/status/machine.js';
import { needsLook } from '../../rules/fleet-state.js';
import { CONDITIONS } from '../../rules/machine-state.js';
import { capitalised } from '../../system/text/text.js';
import { epochSeconds } from '../status.js';
import { causeFor, factsOf, notesOn } from './notes.js';
import type { Row, RowRun, RowState, RunGroup } from './shared/row.js';
import { plain, plainOrNull } from './text.js';

/** This bounds the size of the file. `fleet history` has the rest. */
const MAX_RESOURCES = 12;

const commitOrNull = (commit: string | null | undefined): string | null => plainOrNull(commit, 64);

function plainGroup(group: RunGroup): RunGroup {
  return {
    ...group,
    outcome: plain(group.outcome, 20),
    branch: plainOrNull(group.branch),
    commit: commitOrNull(group.commit),
    subject: plainOrNull(group.subject, 100),
    wanted: commitOrNull(group.wanted),
    wentBackFrom: commitOrNull(group.wentBackFrom),
    cause: group.cause && capitalised(plain(group.cause)),
    failed: group.failed.map((name) => plain(name)),
  };
}

/** Runs that did the same share one group from `known`, which saves a large fleet much time and memory. */
function runOf(summary: RunSummary, known: Map<string, RunGroup>): RowRun {
  const { id, startedAt, outcome, trial, branch, commit, subject, wantedCommit, rolledBack, cause, repeats } = summary;
  const failed = summary.failed.slice(0, MAX_RESOURCES);
  const changed = summary.changed.slice(0, Math.max(1, MAX_RESOURCES - failed.length)).map((name) => plain(name));
  const unlisted = summary.unlisted + summary.failed.length + summary.changed.length - failed.length - changed.length;
  const wanted = wantedCommit === commit || rolledBack ? null : wantedCommit;
  const wentBackFrom = rolledBack?.from ?? null;
  const facts = { outcome, trial, branch, commit, subject, wanted, wentBackFrom, cause, failed, unlisted };
  const key = JSON.stringify(Object.values(facts));
  const group = known.get(key) ?? plainGroup(facts);
  known.set(key, group);
  return {
    group,
    changed,
    at: epochSeconds(startedAt),
    times: repeats?.count ?? 1,
    id: outcome === 'failed' ? plain(id, 40) : null,
  };
}

function rowStateOf(machine: Machine, branch: string | null): RowState {
  const { status, conditions, recentRuns } = machine;
  const run = status?.lastWholeRun;
  const code = status?.current;
  const withSubject = [run, ...recentRuns].find((each) => each?.subject && each.commit === code?.commit);
  return {
    conditions,
    needsLook: needsLook(machine),
    rank: 2 * CONDITIONS.indexOf(conditions[0] ?? 'fine') - Number(needsLook(machine)),
    branch,
    otherBranch: machine.onBranch === machine.follows || code?.dir ? null : plainOrNull(machine.onBranch),
    commit: commitOrNull(code?.commit),
    folder: plainOrNull(code?.dir),
    subject: plainOrNull(withSubject?.subject, 100),
    progress: branch === null ? null : machine.progress,
    isBehind: machine.behind === true,
    cause: causeFor(machine),
    notes: notesOn(machine),
  };
}

/** All that the page keeps of a machine. Its text is plain from here on. */
export function rowOf(machine: Machine, branch: string | null, groups: Map<string, RunGroup>): Row {
  return {
    host: plain(labelOf(machine), 300) || '(no name)',
    rowState: rowStateOf(machine, branch),
    facts: factsOf(machine),
    activeAt: epochSeconds(machine.lastActiveAt),
    checkedInAt: epochSeconds(machine.checkedInAt),
    runs: machine.recentRuns.map((run) => runOf(run, groups)),
  };
}
