import { expect, test } from 'vitest';
import { groupsFor, parsePolicy } from '../../src/node-list/policy.js';

const ADMINS = `admins:\n  first: age1${'q'.repeat(58)}\n`;

test('a pattern matches the whole certname, and may be written alone or in a list', () => {
  const policy = parsePolicy(
    `${ADMINS}groups:\n  db: db*\n  all: ['*']\n  pg: ['pg[0-9].example.com', 'x?']\n  none:\nlater: section\n`,
  );
  expect(groupsFor(policy, 'db1.example.com')).toEqual(['db', 'all']);
  expect(groupsFor(policy, 'pg1.example.com')).toEqual(['all', 'pg']);
  for (const name of ['webdb1', 'pg1.example.com.evil', 'pg1-example.com', 'pgx.example.com'])
    expect(groupsFor(policy, name)).toEqual(['all']);
});

test.each([
  ['', /sections admins and groups/],
  ['groups: {}', /admins: there must be at least one/],
  ['admins:\n  first: ssh-ed25519 AAAA', /admins.first: this is not an age public key/],
  [`${ADMINS}groups:\n  all: *\n`, /line 4/],
  [`${ADMINS}groups:\n  all: *.example.com\n`, /alias/],
  [`${ADMINS}groups:\n  db: a\n  db: b\n`, /line 5: Map keys must be unique/],
  [`${ADMINS}groups:\n  db: db1, db2\n`, /groups.db.0: a pattern is/],
  [`${ADMINS}groups:\n  db: '*a*a*a*a'\n`, /up to three/],
  [`${ADMINS}groups:\n  ../db: db*\n`, /lower case/],
  [`${ADMINS}groups:\n\tdb: db*\n`, /line 4/],
  [`${ADMINS}pools:\n  w: worker-*\n`, /pools.w: a pool has key, patterns and groups/],
])('a policy of %j is refused with its cause', (text, cause) => {
  expect(() => parsePolicy(text)).toThrow(cause);
});
