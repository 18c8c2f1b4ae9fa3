import { expect, test } from 'vitest';
import { SettledTips } from '../../../../src/operator/fleet/jobs/tips.js';

const config = (more = {}) => ({ repo: 'r', offline: false, environments: {}, ...more });
const found = (commit, tipCommit = commit, branch = 'master') => ({ branch, commit, tipCommit });

test.each([
  ['is offline', config({ offline: true }), found('old', null), undefined],
  ['has a ref', config(), found('old', 'new'), 'new'],
  ['did not ask the server', config(), found('old', null), undefined],
  ['has another repository', config({ repo: 'other' }), found('foreign'), undefined],
])('what a host that %s settles for the others', (_, its, answer, settled) => {
  const tips = new SettledTips({ branch: 'master', wait: 1 });
  tips.settle(its, answer);
  expect(tips.known(config())?.commit).toBe(settled);
});

test('an environment has one commit for each branch that the hosts map it to', () => {
  const tips = new SettledTips({ environment: 'production', wait: 1 });
  const mapping = (production) => config({ environments: { production } });
  tips.settle(mapping('master'), found('first'));

  expect([tips.known(mapping('stable')), tips.known(config())]).toEqual([undefined, undefined]);
  expect(tips.settle(mapping('stable'), found('own', 'own', 'stable')).commit).toBe('own');
  expect(tips.settle(mapping('master'), found('later')).commit).toBe('first');
});
