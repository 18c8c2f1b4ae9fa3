import { expect, test } from 'vitest';
import { coverageGaps } from '../../src/rules/coverage.js';
import { goodStatus } from '../support/statuses.js';

function machine({ environment = 'production', classes = [], ...run } = {}) {
  const status = goodStatus('a');
  return {
    ...status,
    classes,
    current: { ...status.current, environment },
    lastWholeRun: { ...status.lastWholeRun, ...run },
  };
}
const gaps = (canaries, later = []) => coverageGaps(canaries.map(machine), later.map(machine), 'production');

test("an environment counts if the later branch's machines use it, or else if it has that branch's name", () => {
  expect(gaps([{}], [{}]).environments).toEqual([]);
  expect(gaps([{ environment: 'canary' }]).environments).toEqual(['production']);
  expect(gaps([{ environment: 'live' }], [{ environment: 'live' }]).environments).toEqual([]);
  expect(gaps([{}, { environment: 'canary' }], [{}, { environment: 'dmz' }]).environments).toEqual(['dmz']);
});

test('each module that is not pinned has every version that a canary ran', () => {
  const canaries = ['1', '2', '1'].map((shop) => ({ unpinnedModules: { shop } }));
  expect([...gaps([...canaries, {}]).modules]).toEqual([['shop', ['1', '2']]]);
});

test('tags are a gap unless a canary has none, or has those of each later machine', () => {
  const slow = { skipTags: ['slow'] };
  expect(
    [gaps([slow], [{}]), gaps([slow]), gaps([slow], [slow]), gaps([slow, {}], [{}])].map(({ tags }) => tags),
  ).toEqual([true, true, false, false]);
});

test('roles are named where a site has them, and otherwise classes', () => {
  const later = [{ classes: ['role::db', 'mysql'] }, { classes: ['role::web', 'settings'] }];
  expect(gaps([{ classes: ['role::web'] }], later)).toMatchObject({ roles: ['role::db'], areClasses: false });
  expect(gaps([{ classes: ['nginx'] }], [{ classes: ['mysql', 'nginx', 'settings'] }])).toMatchObject({
    roles: ['mysql'],
    areClasses: true,
  });
});
