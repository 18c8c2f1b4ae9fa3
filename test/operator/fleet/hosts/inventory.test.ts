import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHost } from '../../../../src/operator/fleet/hosts/host.js';
import { parseHostList, readInventory } from '../../../../src/operator/fleet/hosts/inventory.js';
import { Failure } from '../../../../src/system/failure.js';

const SEEDED = { seed: 20261225, numRuns: 500 };
const names = (text, output?) => parseHostList(Buffer.from(text), 'hosts', output).map(({ name }) => name);
const output = (value) => ({ sensitive: false, type: 'any', value });

const host = fc
  .record({
    user: fc.option(fc.stringMatching(/^[a-z_][a-z0-9_.-]{0,8}$/), { nil: undefined }),
    address: fc.oneof(fc.domain(), fc.ipV4(), fc.ipV6()),
    port: fc.option(fc.integer({ min: 1, max: 65_535 }), { nil: undefined }),
  })
  .map(({ user, address, port }) => {
    const place = port ? `${address.includes(':') ? `[${address}]` : address}:${port}` : address;
    return { name: user ? `${user}@${place}` : place, user, address, port };
  });

const FORMS = [
  (list) => list.join('\n'),
  (list) => `# The fleet\n\n${list.map((name) => ` ${name}\t # a note \n \n`).join('')}`,
  (list) => JSON.stringify(list, null, 2),
  (list) => `\n${JSON.stringify(Object.fromEntries(list.map((name, index) => [`m${index}`, name])))} \n`,
  (list) => JSON.stringify({ web: output(list) }, null, 2),
];
const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
];

test('a list gives the same hosts in every form, encoding and line ending', () => {
  const ways = [FORMS, ENCODINGS, ['\n', '\r\n']].map((choices) => fc.constantFrom(...choices));
  fc.assert(
    fc.property(fc.array(host, { minLength: 1 }), ...ways, (hosts, write, encode, lineEnd) => {
      const text = write(hosts.map(({ name }) => name)).replaceAll('\n', lineEnd);
      expect(parseHostList(encode(text), 'hosts')).toEqual(hosts);
    }),
    SEEDED,
  );
});

test('any text is refused with a cure, or gives hosts that no shell or option parser could misread', () => {
  const pieces = fc.constantFrom(...'-@:[]{}"\'`$;|&#%\\ \n,', 'web', '1', '::1', 'null', '\u001b');
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 8 }), (text) => {
      let hosts: ReturnType<typeof parseHostList>;
      try {
        hosts = parseHostList(Buffer.from(text), 'hosts');
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
        expect(error).toMatchObject({
          exitCode: 64,
          message: expect.stringMatching(/^hosts/),
          hint: expect.any(String),
        });
        return;
      }
      for (const { user, address } of hosts)
        expect(`${user ?? 'u'} ${address}`).toMatch(/^\w[\w.@+-]* [\w:][\w.:%+-]*$/);
    }),
    { ...SEEDED, numRuns: 5000 },
  );
});

test.each([
  ['web1\n\nweb2 web3\n', 'hosts, line 3: "web2 web3" is not a host: it has a space in it.'],
  ['-oProxyCommand=x', 'it begins with "-"'],
  ['root@-x', 'it begins with "-"'],
  ['web1:99999', 'a port is from 1 to 65535'],
  ['[webservers]\nweb1', 'line 1: "[webservers]" is not a host'],
  ['["web1", null]', 'hosts, item 2: null is not a host.'],
  ['{"a": "web1", "b": ""}', 'hosts, "b": "" is not a host.'],
  ['["web1",', 'hosts: this is not JSON'],
  ['\n["web1"\n"web2"]', 'hosts, line 3: this is not JSON'],
  ['["web1",]', "this is not JSON: Unexpected token ']'"],
  ['db\nweb[20-01]', 'hosts, line 2: "web[20-01]" has a range that runs backwards.'],
  ['web[1-020]', 'padded differently'],
  ['web[a-f]', 'a range that is not numeric'],
  ['web[1-3,]', 'a range that is not numeric'],
  ['web[1-3', 'is not a host'],
  ['[1-3]', 'only an address goes in brackets'],
  ['web[1-999999999]', 'more than 10,000 hosts'],
  ['r[1-200]n[1-200]', 'more than 10,000 hosts'],
  ['{}', 'holds no Terraform output'],
])('%j is refused', (text, message) => {
  expect(() => names(text)).toThrow(message);
});

test.each([
  ['web[08-11]', 'web08 web09 web10 web11'],
  ['web[9-10]', 'web9 web10'],
  ['web[0-1]', 'web0 web1'],
  ['web[099:100]', 'web099 web100'],
  ['me@web[1-2, 7].example.com:2222', 'me@web1.example.com:2222 me@web2.example.com:2222 me@web7.example.com:2222'],
  ['r[1-2]n[1,3]', 'r1n1 r1n3 r2n1 r2n3'],
  ['10.0.0.[1-2]', '10.0.0.1 10.0.0.2'],
  ['[1,3].example.com', '1.example.com 3.example.com'],
  ['[2001:db8::[1-2]]:22', '[2001:db8::1]:22 [2001:db8::2]:22'],
  ['me@[1::2]:22', 'me@[1::2]:22'],
])('%s is written out alike in a list, in JSON and as an argument', async (range, written) => {
  const asArgument = (await readInventory({ names: [range] })).map(({ name }) => name);
  expect([names(range), names(JSON.stringify([range])), asArgument]).toEqual(Array(3).fill(written.split(' ')));
});

test('--output chooses among several Terraform outputs, and is needed then', () => {
  const text = JSON.stringify({ db: output('db1'), web: output({ a: 'web1', b: ['web2'] }) });
  expect([names(text, 'db'), names(text, 'web')]).toEqual([['db1'], ['web1', 'web2']]);
  expect(() => names(text)).toThrow('several Terraform outputs: db, web');
  expect(() => names(text, 'wbe')).toThrow('has no output "wbe"');
  expect(() => names('web1', 'web')).toThrow('has no outputs');
});

test('a user name may hold "@", and an IPv6 address needs no brackets', () => {
  expect(parseHost('me@corp.example@2001:db8::1')).toMatchObject({ user: 'me@corp.example', address: '2001:db8::1' });
});

test('many ranges are refused before they fill the memory', () => {
  expect(() => names('a[1-9999]\n'.repeat(5000))).toThrow('line 11: "a[1-9999]" takes the list far past 10,000 hosts');
});

test('duplicates count once, also towards the limit', async () => {
  const hosts = await readInventory({ names: ['web1', 'WEB1', 'web1:2222', 'me@web1', 'web1'] });
  expect(hosts.map(({ name }) => name)).toEqual(['web1', 'web1:2222', 'me@web1']);
  const many = Array.from({ length: 10_000 }, (_, index) => `web${index}`);
  expect(await readInventory({ names: [...many, 'web0'] })).toHaveLength(10_000);
  await expect(readInventory({ names: [...many, 'db'] })).rejects.toThrow('10,001 hosts, and the limit is 10,000');
});
