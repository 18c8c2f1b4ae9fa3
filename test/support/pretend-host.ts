import { newRecord } from '../../src/contract/run-record.js';
import { readAnswer } from '../../src/operator/fleet/remote.js';
import { fromError } from '../../src/operator/fleet/result.js';

export const HOLD = { by: 'ann', at: '2026-12-25T10:00:00Z', until: null };
export const commitOf = (start) => start.padEnd(40, '0');
export const pinTo = (commit, more = {}) => ({ ...HOLD, ref: commit, commit, kind: 'commit', ...more });

/** The record of a good run of `commit` on master, at that hour. */
export const ran = (commit, hour = 10, more = {}) => ({
  ...newRecord(),
  outcome: 'changed',
  exitCode: 0,
  branch: 'master',
  branchFrom: 'config',
  commit,
  wantedCommit: commit,
  noop: false,
  seconds: 1,
  startedAt: `2026-12-25T${String(hour).padStart(2, '0')}:00:00Z`,
  resources: { total: 1, changed: 1, corrective: 0, pending: 0, failed: 0, skipped: 0 },
  ...more,
});

/** What `status` prints on a host that is on `commit`. */
export function statusOn(commit, more = {}) {
  const { lastRun = ran(commit) } = more;
  return {
    lastRun,
    lastWholeRun: lastRun,
    lastCheckAt: null,
    lastSeen: null,
    current: { branch: 'master', environment: 'production', commit, good: true },
    evidence: { follows: 'master', good: null, failedOn: [] },
    running: null,
    disabled: null,
    pin: null,
    interval: 1800,
    ...more,
  };
}

export function configWith(values = {}) {
  const all = { repo: 'r', dir: null, offline: false, environments: {}, ...values };
  return { settings: Object.fromEntries(Object.entries(all).map(([key, value]) => [key, { value, source: 'file' }])) };
}

/**
 * A session with a host that gives these answers, by command. A function is given the arguments. Each answer is read as
 * one that came over SSH is.
 */
export function pretendHost(answers, name = 'web1') {
  const sent: string[] = [];
  const ask = async (args, schema) => {
    sent.push(args.join(' '));
    const given = { config: configWith(), ...answers }[args[0]];
    const answer = typeof given === 'function' ? given(args) : given;
    const stdout = `papply-answer-follows\n${JSON.stringify(answer)}`;
    return readAnswer({ code: args[0] === 'show' ? 0 : (answer.exitCode ?? 0), stdout, stderr: '' }, schema);
  };
  return { name, sent, ask, act: ask, io: { emit() {} } };
}

/** The result of `job` on such a host, and the last command that it was sent. */
export async function visit(job, answers) {
  const host = pretendHost(answers);
  return { host: host.name, ...(await job(host).catch(fromError)), sent: host.sent.at(-1) };
}
