import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findNodeFiles, savedNodes } from '../../../src/operator/review/saved-facts/read.js';
import { scratchDir } from '../../support/scratch.js';

function saved(content: string | Buffer, name = 'web1.example.com.json') {
  const file = join(scratchDir(), name);
  writeFileSync(file, content);
  return file;
}
const read = (content: string | Buffer, name?: string) => savedNodes([saved(content, name)])[0].read();

const facts = { os: { release: { full: '1.10' } }, cores: 4, is_virtual: true, owner: 'Zoë' };
const json = JSON.stringify(facts, null, 2);
const yaml = "os:\n  release:\n    full: '1.10'\ncores: 4\nis_virtual: true\nowner: Zoë\n";
const cache = `--- !ruby/object:Puppet::Node::Facts\nname: web1.example.com\nvalues:\n${yaml.replace(/^(?=.)/gm, '  ')}timestamp: 2026-01-02 03:04:05.1 Z\n`;
const boltResult = { target: 'db1', action: 'task', object: 'facts', status: 'success', value: facts };
const bolt = (...results: object[]) =>
  JSON.stringify({ items: results.map((each) => ({ ...boltResult, ...each })), target_count: results.length });

describe('a file of facts', () => {
  test.each([
    ['facter --json', json],
    ['facter --yaml', yaml],
    ['puppet facts find', JSON.stringify({ name: 'web1.example.com', values: facts, timestamp: 'now' })],
    ["Puppet's cache", cache],
    ['a BOM and CRLF', `\ufeff${json.replaceAll('\n', '\r\n')}`],
    ['PowerShell', Buffer.from(`\ufeff${cache.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['a warning above JSON', `\x1b[1;33mWarning: It is deprecated.\n   (location: x.rb:1)\x1b[0m\n${json}`],
    ['a warning above YAML', `[2026-01-02 03:04:05.1 ] WARN Facter - slow\nWarning: old\n${cache}`],
    ['sudo', `sudo: unable to resolve host web1\n${yaml}`],
    ['ssh -t', `${json}\r\nConnection to web1 closed.\r\n`],
  ])('from %s is read whole', (_, content) => {
    expect(read(content)).toEqual({
      certname: 'web1.example.com',
      environment: null,
      facts: { ...facts, clientcert: 'web1.example.com' },
      trusted: { extensions: {} },
      classifier: null,
    });
  });

  test.each([
    ['{name: a, values: {trusted: {certname: db1}, clientcert: b}}'],
    ['{name: a, values: {clientcert: db1, fqdn: b}}'],
    ['{name: db1, values: {fqdn: b}}'],
    ['{networking: {fqdn: DB1}, name: a}'],
    ['{fqdn: db1}'],
    ['{certname: DB1, facts: {fqdn: b}}'],
  ])('that holds %s is the node db1, whatever it is called', (content) => {
    expect(read(`---\n${content}`).certname).toBe('db1');
  });

  test('that names no node is named after the file, as Puppet would spell that', () => {
    expect(read(json, 'Debian-12.facts').certname).toBe('debian-12');
  });

  test('from papply keeps its own name, and all that it says', () => {
    const node = {
      certname: 'db1',
      environment: 'production',
      facts,
      trusted: { extensions: { pp_role: 'db' } },
      classifier: { pathInRepository: 'classify', answer: 'classes: [a]' },
    };
    expect(read(JSON.stringify(node))).toEqual(node);
    expect(read('certname: db1\nfacts: {role: db}')).toMatchObject({ certname: 'db1', facts: { role: 'db' } });
  });

  test("from a server gives its trusted data as that, and not as a fact's", () => {
    const node = read('values: {role: db, trusted: {extensions: {pp_role: db}}}');
    expect(node.trusted.extensions).toEqual({ pp_role: 'db' });
    expect(node.facts).not.toHaveProperty('trusted');
  });

  const about = { certname: 'db1', environment: 'staging' };
  const stored = { ...facts, trusted: { certname: 'db1', extensions: { pp_role: 'db' } } };
  const pairs = Object.entries(stored).map(([name, value]) => ({ name, value }));
  const factset = { ...about, timestamp: 'now', facts: { data: pairs, href: '/pdb/query/v4/factsets/db1/facts' } };
  const inventory = { ...about, timestamp: 'now', facts: stored, trusted: stored.trusted };
  test.each([
    ['/factsets/NAME', factset],
    ['/factsets', [factset]],
    ['/inventory', [inventory]],
    ['/inventory, taken out of its list', inventory],
    ['/nodes/NAME/facts', pairs.map((pair) => ({ ...about, ...pair }))],
    ['query for some fields', [{ ...about, facts: stored }]],
    ['export', { ...about, values: stored, producer_timestamp: 'now' }],
  ])("from PuppetDB's %s keeps its own name and environment", (_, answer) => {
    expect(read(JSON.stringify(answer))).toEqual({
      ...about,
      facts: { ...facts, clientcert: 'db1' },
      trusted: { extensions: { pp_role: 'db' } },
      classifier: null,
    });
  });

  test('from Facter may have one that is called "values" or "error"', () => {
    const odd = { ...facts, values: { a: 1 }, error: 'none' };
    expect(read(JSON.stringify(odd)).facts).toMatchObject(odd);
  });

  test.each([
    ['y', 'y'],
    ['Off', false],
    ['1e3', '1e3'],
    ['1.5e+3', 1500],
    ['0644', 420],
    ['089', '089'],
    ['-0x1f', -31],
    ['1,000', 1000],
    ['10.0.0.1', '10.0.0.1'],
    ['52:54:00:12:34:56', '52:54:00:12:34:56'],
    ['2026-01-02', '2026-01-02'],
    [':name', 'name'],
    ['!ruby/sym name', 'name'],
    ['!!str 4', '4'],
    ['!binary Wm/Dqw==', 'Zoë'],
    ['', null],
  ])('in YAML reads %j as %j', (text, value) => {
    expect(read(`fact: ${text}`).facts.fact).toBe(value);
  });

  test.each([
    ['', /is empty/],
    ['Error: Could not run\n', /holds no facts, only this:\nError: Could not run/],
    ['os => {\n  family => "Debian"\n}\n', /Facter's plain output/],
    ['Warning: old\n{\n"a": 1,\n}', /line 4: this is not JSON/],
    ['a: 1\n---\na: 2\n', /line 2: .*a second document/],
    ['sudo: a password is required\n', /holds no facts, only this:\nsudo: a password/],
    ['os:\n  family:\u00a0Debian\n', /line 2: a no-break space/],
    [JSON.stringify({ ...factset, certname: '' }), /certname is empty/],
    ['a: *missing', /has no anchor/],
    ['[{"name": "a"}]', /it is a list/],
    ['{}', /names no fact/],
    ['[]', /a query that found no node/],
    ['{"error": "No information is known about factset db1"}', /holds the error "No information/],
    ['{"error": {"stage": "settings", "message": "Needs root."}}', /holds the error "Needs root\."/],
    ['classes: [a]\nparameters: {}', /a classifier's answer/],
    ['{"ansible_facts": {"ansible_fqdn": "a"}, "changed": false}', /it is Ansible's facts/],
    ['{"ansible_system": "Linux", "ansible_os_family": "Debian"}', /it is Ansible's facts/],
    ['{"fqdn": "a", "ohai_time": 1}', /it is Ohai's facts/],
    ['{"name": "a", "resources": [], "edges": []}', /it is a catalog/],
    ['{"items": []}', /not what "bolt task run facts" gives/],
    [bolt({ object: 'package' }), /not what "bolt task run facts" gives/],
    [bolt({}, { target: 'db2', status: 'failure' }), /task failed on db2/],
    ['{"certname": "a", "facts": []}', /"facts" is not as/],
    ['facts: {a: 1}', /"certname" is not as/],
    [Buffer.from('owner: Zoë', 'latin1'), /line 1: this is not UTF-8/],
  ])('that holds %j is refused with the cause', (content, cause) => {
    expect(() => read(content)).toThrow(cause);
  });

  test('has a limit to its size', () => {
    expect(() => read(Buffer.alloc(9 * 1024 * 1024, ' '))).toThrow(/limit of 8 MB/);
  });

  test('has a limit to its nesting', () => {
    expect(() => read(`{"a":${'['.repeat(200_000)}${']'.repeat(200_000)}}`)).toThrow(/web1.* limit of 100 levels/);
  });

  test('from PuppetDB may hold many nodes', () => {
    const rows = ['db1', 'db2'].flatMap((certname) => ['a', 'b'].map((name) => ({ certname, name, value: certname })));
    expect(savedNodes([saved(JSON.stringify(rows))]).map((node) => [node.name, node.read().facts.b])).toEqual([
      ['db1', 'db1'],
      ['db2', 'db2'],
    ]);
  });

  test('from Bolt may hold many nodes, whose facts name them before their targets do', () => {
    const nodes = savedNodes([saved(bolt({}, { target: '192.0.2.1', value: { fqdn: 'db2', cores: 2 } }))]);
    expect(nodes.map((node) => [node.name, node.read().facts.cores])).toEqual([
      ['db1', 4],
      ['db2', 2],
    ]);
  });

  test("may share its node with another, as FacterDB's do", () => {
    const files = ['debian', 'rocky'].map((os) => saved(`{"fqdn": "foo", "os": "${os}"}`, `${os}.facts`));
    expect(savedNodes(files).map((node) => [node.name, node.read().certname, node.read().facts.os])).toEqual([
      [`foo (${files[0]})`, 'foo', 'debian'],
      [`foo (${files[1]})`, 'foo', 'rocky'],
    ]);
  });

  test('may be a pipe, if it names its node', () => {
    const piped = (content) => {
      const pipe = join(scratchDir(), 'pipe.json');
      execFileSync('mkfifo', [pipe]);
      spawn('cp', [saved(content), pipe]);
      return savedNodes([pipe])[0];
    };
    const node = piped('fqdn: db1');
    expect([node.read().certname, node.read().certname]).toEqual(['db1', 'db1']);
    expect(() => piped(json)).toThrow(/pipe.json does not say whose facts it holds/);
  });
});

test('--facts takes files and folders, and names what is not there', () => {
  const dir = scratchDir();
  mkdirSync(join(dir, 'empty.json'));
  for (const name of ['b.yml', 'a.json', 'c.YAML', 'd.facts', 'README.md', '._a.json'])
    writeFileSync(join(dir, name), '');
  expect(findNodeFiles([dir, join(dir, 'a.json')])).toEqual(
    ['a.json', 'b.yml', 'c.YAML', 'd.facts'].map((name) => join(dir, name)),
  );
  expect(() => findNodeFiles([join(dir, 'empty.json')])).toThrow(/has no .json, .yaml, .yml or .facts file/);
  expect(() => findNodeFiles([join(dir, 'gone')])).toThrow(/gone: it does not exist/);
});
