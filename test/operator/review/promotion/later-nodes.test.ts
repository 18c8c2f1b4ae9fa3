import { expect, test } from 'vitest';
import { nodesOn } from '../../../../src/operator/review/promotion/later-nodes.js';
import { goodStatus } from '../../../support/statuses.js';

const saved = (name) => ({
  name,
  environment: 'saved',
  classified: false,
  read: () => ({ certname: name, facts: { papply: { branch: 'canary' } } }),
});

function machine(host, branch, environment) {
  const status = goodStatus('a'.repeat(40), { branch });
  return { host, outcome: 'ok', stale: false, status: { ...status, current: { ...status.current, environment } } };
}

const planFor = (names, machines) =>
  nodesOn('live', names.map(saved), machines).map(({ name, environment }) => `${name} in ${environment}`);

test("a node has its machine's environment, or every one of the branch, and is left out if it follows another", () => {
  const machines = [machine('db1', 'live', 'production'), machine('db2', 'live', 'eu'), machine('web1', 'canary', 'x')];
  expect(planFor(['db1', 'web1', 'new'], machines)).toEqual(['db1 in production', 'new in production', 'new in eu']);
});

test("with no report to go by, the branch's name is the environment, and the papply fact names that branch", () => {
  expect(planFor(['db1'], [{ host: 'db1', outcome: 'unreachable', stale: false, status: null }])).toEqual([
    'db1 in live',
  ]);
  expect(nodesOn('live', [saved('db1')], [])[0].read().facts.papply).toEqual({ branch: 'live' });
});
