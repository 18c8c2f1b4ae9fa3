// That the answers are PuppetDB's is shown in ecosystem/puppetdb.test.ts. This has what the list refuses, and its own rules.
import { expect, test } from 'vitest';
import { factsText } from '../../src/agent/own-facts.js';
import { newIdentity } from '../../src/node-list/age.js';
import { entry, entryText } from '../../src/node-list/exports/entry.js';
import { pick, shapeOf } from '../../src/node-list/exports/facts.js';
import { Inventory } from '../../src/node-list/exports/inventory.js';
import { inCommon } from '../../src/node-list/exports/make-entry.js';
import { parsePolicy } from '../../src/node-list/policy.js';
import { signJson } from '../../src/node-list/signing.js';
import { withPins } from '../../src/operator/nodes/pins.js';
import { duplicatesIn, effectsOf } from '../../src/operator/update/effects.js';
import { parseFacts } from '../../src/store/facts.js';

const SHARED = { facts: ['role', 'networking.ip'], resources: ['Class[Role::Db]', 'Host'] };
const member = (title, tag = 'shop') => ({ type: 'Member', title, exported: true, tags: [tag], parameters: {} });
const collecting = (tag) => ({ type: 'Member', filter: ['tag', '==', tag], native: false });
const machine = (more = {}) => ({
  ...{ environment: 'production', extensions: {}, has: SHARED, resources: [], asks: [] },
  facts: { role: 'web', networking: { ip: '192.0.2.1' } },
  classes: { 'Role::Web': ['class'] },
  ...more,
});
const listOf = (entries, shared = SHARED) => new Inventory(shared, Object.entries(entries));
const ONE = listOf({ web1: machine() });

test.each([
  ['inventory { facts.os.family = "Debian" }', 'nodes policy facts os.family'],
  ['inventory[facts.networking.mac] {}', 'nodes policy facts networking.mac'],
  ['inventory { facts.networking = "x" }', 'nodes policy facts networking'],
  ['inventory { facts.role = "web" order by facts.uptime }', 'nodes policy facts uptime'],
  ['inventory { facts.constructor is null }', 'nodes policy facts constructor'],
  ['facts { name = "role" or name = "kernel" }', 'nodes policy facts kernel'],
  ['facts { name in ["role", "networking"] }', 'nodes policy facts networking'],
  ['facts { certname = "web1" }', 'must name those'],
  ['facts { name != "role" }', 'must name those'],
  ['facts { name = "role" or certname = "web1" }', 'must name those'],
  ['nodes { facts { name = "kernel" } }', 'nodes policy facts kernel'],
  [['from', 'nodes', ['=', ['fact', 'kernel'], 'Linux']], 'nodes policy facts kernel'],
  ['resources { type = "Package" }', 'nodes policy resources Package'],
  ['resources { exported = true or type = "User" }', 'nodes policy resources User'],
  ['resources { !(exported = true) }', 'must say which'],
  [
    'resources { type = "Class" and title = "Role::Web" and parameters.port = 80 }',
    "nodes policy resources 'Class[Role::Web]'",
  ],
  ['resources[file] { exported = true }', 'no "file" for resources'],
  ['fact_contents { path = ["os", "family"] }', 'only nodes, inventory'],
  ['inventory { facts.role >= "11" }', 'takes only a number'],
  ['nodes { report_timestamp > "2020" }', 'no "report_timestamp" for nodes'],
  ['nodes { certname = 5 }', 'does not take'],
  ['nodes { expired = false }', 'does not take'],
  ['nodes { node_state = "gone" }', 'does not take'],
  ['nodes { limit 0 }', 'does not take'],
  ['reports {}', 'only nodes, inventory, facts, resources'],
  ['constructor {}', 'only nodes, inventory, facts, resources'],
  ['facts[avg(value)] { name = "role" }', 'only function is count()'],
  ['nodes { certname ~ "[[:digit:]]" }', 'cannot read the pattern'],
  ['nodes { certname ~ "(" }', 'cannot read the pattern'],
  ['nodes { certname ~ "\\d" }', 'cannot read "\\d"'],
  ['nodes { certname = web1 }', 'a quoted text, a number, true or false should come at "web1 }"'],
  ['nodes { certname = "web1"', '"}" should come at its end'],
  ['nodes {} x', 'the end should come at "x"'],
  [['=', 'certname', 'web1'], 'does not take'],
  [['from', 'nodes', ['like', 'certname', 'web1']], 'does not take'],
])('%j is refused, even by a list with no machine', (query, words) => {
  for (const list of [ONE, listOf({})]) expect(() => list.query(query)).toThrow(words);
});

test.each([
  ['facts[value] { name = "networking" }', [{ value: { ip: '192.0.2.1' } }]],
  ['resources[title] { type in ["Class", "Host"] }', [{ title: 'Role::Web' }]],
  ['resources[parameters] { type = "Class" and title = "Role::Db" }', []],
  ['inventory[trusted.hostname]{facts.trusted.certname="web1"}', [{ 'trusted.hostname': 'web1' }]],
  ['nodes[count()] { certname = "none" }', [{ count: 0 }]],
])('%j is answered', (query, rows) => {
  expect(ONE.query(query).rows).toEqual(rows);
});

test('only the facts that the policy names are picked', () => {
  const facts = JSON.parse('{"a":{"b":1,"c":2},"d":[1],"e":"x","__proto__":{"f":1}}');
  expect(pick(facts, shapeOf(['a.b', 'd', 'e.length', 'f', 'toString']))).toEqual({ a: { b: 1 }, d: [1] });
  expect(pick(facts, shapeOf(['a.b', 'a']))).toEqual({ a: facts.a });
});

test('an entry is read as it was written, with one resource to a line', () => {
  const written = machine({ digest: undefined, resources: [member('a'), member('b\n"')] });
  expect(entry.parse(JSON.parse(entryText(written)))).toEqual(written);
  expect(entryText(written).match(/^\{"type"/gm)).toHaveLength(2);
});

test('equal exports are named only where one collector matches both, and the first stays the first', () => {
  const start = listOf({ web2: machine({ resources: [member('x')] }), lb1: machine({ asks: [collecting('shop')] }) });
  expect(duplicatesIn(start.with([['web1', machine({ resources: [member('x', 'blog')] })]]))).toEqual([]);
  const doubled = start.with([['web1', machine({ resources: [member('x')] })]]).with([]);
  expect(duplicatesIn(doubled)).toMatchObject([{ node: 'web1', kind: 'duplicate' }]);
  expect(doubled.collect(collecting('shop')).map(({ certname }) => certname)).toEqual(['web2', 'web1']);
  const byPath = listOf({ ...Object.fromEntries(start.entries), a0: machine({ resources: [member('y')] }) });
  const taking = byPath.with([['a0', machine({ resources: [{ ...member('y'), names: ['x'] }] })]]);
  expect(duplicatesIn(taking)).toMatchObject([{ node: 'a0', message: expect.stringContaining('web2') }]);
  expect(doubled.with([['web2', machine()]]).exports).toEqual([{ ...member('x'), certname: 'web1' }]);
});

test.each([
  ['one of one goes', ['a:shop'], [], []],
  ['a third goes', ['a', 'b', 'c', 'd', 'e', 'f'], ['a', 'b', 'c', 'd'], []],
  ['all get new titles', ['a:shop', 'b:shop'], ['c:shop', 'd:shop'], []],
  ['most go', ['a', 'b', 'c'], ['a'], ['2 of the 3 Member exports would be removed.']],
  [
    'a pool loses its tag',
    ['a:shop', 'b:shop', 'c'],
    ['a', 'b', 'c'],
    ['2 of the 2 Member exports for lb1 would be removed.'],
  ],
])('whether an update asks, if %s', (_, before, after, concerns) => {
  const withMembers = (names) =>
    listOf({
      lb1: machine({ asks: [collecting('shop')] }),
      web1: machine({ resources: names.map((name) => member(...`${name}:other`.split(':'))) }),
    });
  expect(effectsOf(withMembers(before), withMembers(after), ['web1']).concerns).toEqual(concerns);
});

test('an update asks before a query loses most of its answer, or the fact that it needs', () => {
  const asks = [{ query: 'inventory[certname] { facts.role = "web" }' }];
  const withRole = (facts, shared?) =>
    listOf({ a: machine({ facts }), b: machine({ facts }), lb1: machine({ asks, facts: {} }) }, shared);
  const concernsOf = (after) => effectsOf(withRole({ role: 'web' }), after, ['a', 'b']).concerns;
  expect(concernsOf(withRole({ role: 'db' }))).toEqual(['2 of the 2 answers to a query of lb1 would be removed.']);
  expect(concernsOf(withRole({}, { ...SHARED, facts: [] }))[0]).toContain('no longer answer a query of lb1');
});

test('a machine is held while a pinned fact, an extension or its node name differs', () => {
  const node = { facts: { role: 'web' }, trusted: { extensions: {} } };
  const pinned = withPins({ key: 'k' }, node, ['role', 'rack']);
  const heldFor = (more, facts = ['role', 'rack']) => withPins(pinned, { ...node, ...more }, facts).held;
  expect(heldFor({})).toBeUndefined();
  expect(heldFor({ facts: { role: 'web', rack: 1 } })).toEqual({ rack: '1' });
  expect(heldFor({ facts: { role: 'db' } }, [])).toBeUndefined();
  expect(heldFor({ nodeName: 'db1' })).toEqual({ node_name: '"db1"' });
  expect(Object.keys(heldFor({ trusted: { extensions: { pp_role: 'db' } } }))).toEqual(['$trusted.extensions']);
  expect(withPins({ ...pinned, held: { role: '"db"' } }, node, ['role', 'rack'])).toEqual(pinned);
});

test.each([
  ['resources: [class[role::db]]', /line 3/],
  ['resources: ["Class[role::db]"]', /resources.0: write it with capitals/],
  ['resources: ["File[\'/etc/motd\']"]', /resources.0: write it with capitals/],
  ['facts: role, rack', /facts.0: a fact has a name such as/],
  ['facts: {role: x}', /facts.0/],
])('the policy may not have %s', (line, words) => {
  expect(() => parsePolicy(`admins:\n  a: age1${'q'.repeat(58)}\n${line}\n`)).toThrow(words);
});

test('a machine publishes no user data and no answer of its classifier, and text that Ruby cannot read is refused', async () => {
  const facts = {
    role: 'web',
    ec2_userdata: 'hidden',
    gce: { instance: { attributes: { 'user-data': 'hidden', a: 1 } } },
  };
  const node = { certname: 'web1', environment: null, trusted: { extensions: { pp_preshared_key: 'hidden' } }, facts };
  const text = factsText({ ...node, classifier: { pathInRepository: 'hidden', answer: 'hidden' } });
  expect(text).not.toContain('hidden');
  const identity = await newIdentity();
  const read = async (json, certname = 'web1') => parseFacts(Buffer.from(await signJson(json, identity)), certname);
  expect(await read(text)).toMatchObject({
    facts: { classified: true, facts: { gce: { instance: { attributes: { a: 1 } } } } },
  });
  expect(await read(text, 'web2')).toMatchObject({ problem: 'Its facts belong to another machine.' });
  expect(await read(text.replace('"web"', String.raw`"a\ud800"`))).toMatchObject({ problem: 'Its facts are damaged.' });
  expect(await read(text.replace('"web"', String.raw`"a\\ud800 \ud83d\ude00"`))).toHaveProperty('key');
});

test('of a policy that has changed, what an old entry still has counts', () => {
  const policy = { facts: ['networking', 'rack', 'os.family'], resources: ['Class', 'Host', 'User'] };
  expect(inCommon(policy, { ...SHARED, facts: [...SHARED.facts, 'os', 'ra'] })).toEqual({
    facts: ['os.family', 'networking.ip'],
    resources: ['Host', 'Class[Role::Db]'],
  });
});
