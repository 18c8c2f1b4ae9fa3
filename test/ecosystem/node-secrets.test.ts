import { beforeEach, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { adminAt, HIERA } from '../support/secrets.js';
import { useSite } from '../support/site.js';

const { site, machine } = useSite();
const admin = adminAt(site);
const WORK = '/srv/site/work/puppet';
/** Every secret has this in it. */
const MARK = 'zq7mark';

beforeEach(async () => {
  await machine.sh('rm -rf /etc/papply/key /root/.config/papply');
  await site.configure({ nodes: 'papply-nodes', branch: 'master' });
  await site.push('master', { 'manifests/site.pp': '' });
  await admin.nodes("init --group own='node*' --group db='db*' --yes");
  await admin.acceptSelf();
});

const code = (manifest, secrets, more = {}) => ({
  'hiera.yaml': HIERA,
  'manifests/site.pp': manifest,
  'data/secrets.yaml': typeof secrets === 'string' ? secrets : stringify(secrets),
  ...more,
});
const WRITE = "file { '/srv/out/pw': content => lookup('pw') }";
const errorOf = async (args = 'run') => (await machine.papply(`${args} --json`)).json.error;

test('modules get each value exactly, however it is nested, merged or quoted, and no record has it', async () => {
  const odd = `a%{facts.os}'"\\0 é ${MARK}`;
  const lines = `first ${MARK}1\n\n  second\n`;
  const [oddValue, linesValue, theirs] = [
    await admin.encrypt('own', odd),
    await admin.encrypt('own', lines),
    await admin.encrypt('db', `theirs-${MARK}`),
  ];
  const secrets = `${stringify({
    'shop::password': oddValue,
    'shop::token': oddValue,
    'shop::port': await admin.encrypt('own', '5432'),
    nested: { list: [1, { key: oddValue }], theirs },
    merged: { password: oddValue },
    unused: theirs,
  })}folded: >\n${linesValue.replace(/.{1,60}/g, '  $&\n')}`;
  const common = {
    lookup_options: {
      'shop::token': { convert_to: 'Sensitive' },
      'shop::port': { convert_to: 'Integer' },
      merged: { merge: 'deep' },
    },
    merged: { password: theirs, user: 'shop' },
    url: "db://shop:%{lookup('shop::password')}@db",
    aliased: "%{alias('nested.list')}",
  };
  const manifest = `class shop(String $password, Sensitive[String] $token, Integer $port) {
      notice("Using \${password}")
      $all = [$password, $token.unwrap, $port, lookup('nested.list.1.key'), lookup('folded'), lookup('merged'), lookup('url'), lookup('aliased')]
      file { "/srv/out/all-\${port}": content => inline_template('<%= JSON.generate(@all) %>') }
    }
    include shop`;
  const hiera = HIERA.replace('data_hash: yaml_data', 'lookup_key: papply_secrets');
  await site.push('master', code(manifest, secrets, { 'data/common.yaml': stringify(common), 'hiera.yaml': hiera }));

  const plan = await machine.papply('plan --verbose');
  const run = await machine.papply('run --debug --stock -- --show_diff');
  expect([plan.code, run.code], plan.output + run.output).toEqual([0, 0]);
  expect(JSON.parse(await machine.read('/srv/out/all-5432'))).toEqual([
    ...[odd, odd, 5432, odd, lines],
    { password: odd, user: 'shop' },
    `db://shop:${odd}@db`,
    [1, { key: odd }],
  ]);
  expect(run.output).toContain('Using [redacted]');

  const hidden = await machine.papply('lookup shop::password --explain');
  const why = await machine.papply("why 'Class[Shop]'");
  expect(hidden.stdout).toMatch(/\[encrypted\].*\[redacted\]/s);
  expect([hidden.code, why.code]).toEqual([0, 0]);
  expect(plan.output + run.output + hidden.output + why.output).not.toMatch(new RegExp(`${MARK}|AGE-SECRET-KEY`));
  expect(
    (await machine.try(`grep -rlE '${MARK}|AGE-SECRET-KEY' /var/lib/papply /var/cache/puppet /run/papply`)).stdout,
  ).toBe('');
  expect((await machine.papply(`lookup url --reveal --json --dir ${WORK}`)).json.result.value).toBe(
    `db://shop:${odd}@db`,
  );
  expect(await errorOf('lookup unused')).toMatchObject({ message: expect.stringMatching(/secret unused .* group db/) });
});

test('a refused secret applies nothing, and its error names it and the next step', async () => {
  const good = await admin.encrypt('own', `good-${MARK}`);
  await site.push('master', code(WRITE, { pw: good }));
  expect((await machine.papply('run')).code).toBe(0);

  const cases = [
    [
      WRITE,
      await admin.encrypt('db', 'theirs'),
      /secret pw cannot be opened: it is for the group db, and node1.example.test is not/,
      /nodes group db/,
    ],
    [WRITE, good.replace(/.{8}\]$/, 'AAAAAAAA]'), /secret pw cannot be opened: its value is damaged/, /secret set/],
    [WRITE, good.slice(0, 80), /secret pw cannot be opened: its value is damaged/, /secret set/],
    [WRITE, await admin.encrypt('own', ''), /secret pw cannot be opened: its value is damaged/, /secret set/],
    [
      `exec { "/bin/echo \${lookup('pw')}": }`,
      good,
      /Exec\[\/bin\/echo \[redacted\]\] has the secret pw in its title.*site.pp, line: 1/,
      /another title/,
    ],
    [
      `file { '/srv/out/pw': content => Sensitive('${good}') }`,
      good,
      /File\[\/srv\/out\/pw\] has an encrypted value that was never opened/,
      /Hiera/,
    ],
  ];
  for (const [manifest, pw, message, hint] of cases) {
    await site.push('master', code(manifest, { pw }));
    const { json, output } = await machine.papply('run --json --no-fallback');
    expect(json.error).toMatchObject({
      stage: 'compile',
      kind: 'other',
      message: expect.stringMatching(message),
      hint: expect.stringMatching(hint),
    });
    expect(output).not.toContain(MARK);
  }
  expect(await machine.read('/srv/out/pw')).toBe(`good-${MARK}`);

  await site.push('master', code(WRITE, { pw: good }));
  await machine.sh('chmod 644 /etc/papply/key');
  expect(await errorOf()).toMatchObject({
    kind: 'node-list',
    message: expect.stringMatching(/secret pw .* Other users can read the key/),
  });
  await site.configure({ branch: 'master' });
  expect(await errorOf('plan')).toMatchObject({
    message: expect.stringMatching(/secret pw .* no node list/),
    hint: expect.stringMatching(/nodes: papply-nodes/),
  });
  expect(await machine.read('/srv/out/pw')).toBe(`good-${MARK}`);
});

test('the fallback, a rollback, a pin and a folder all open their values across a rotation, in an outage too', async () => {
  const first = await site.push('master', code(WRITE, { pw: await admin.encrypt('own', 'first-1') }));
  await machine.sh('papply run');
  const other = JSON.parse(await admin.papply('nodes key --json --key-file /srv/out/other.key'));
  await admin.nodes(`accept node2 --key ${other.key} --yes`);
  expect((await admin.nodes('remove node2 --yes')).rotated).toEqual(['own']);
  const second = await admin.encrypt('own', 'second-2');
  expect(second).toMatch(/^ENC\[AGE,own\.2,/);
  await site.push('master', code(WRITE, { pw: second }));
  const pwAfter = async (args) => {
    const { code, output } = await machine.papply(args);
    return [code, await machine.sh('cat /srv/out/pw; rm /srv/out/pw').catch(() => output)];
  };
  expect(await pwAfter(`run --dir ${WORK}`)).toEqual([0, 'second-2']);
  expect(await pwAfter('run')).toEqual([0, 'second-2']);

  await site.stopGit();
  expect(await pwAfter(`run --dir ${WORK}`)).toEqual([0, 'second-2']);
  expect(await pwAfter('run')).toEqual([1, 'second-2']);
  expect(await pwAfter('rollback')).toEqual([0, 'first-1']);
  await machine.sh(`papply pin ${first}`);
  expect(await pwAfter('run')).toEqual([0, 'first-1']);
});

test('diff needs no key, and fails a node that would be refused a secret', async () => {
  await site.push('master', code(WRITE, { pw: await admin.encrypt('own', `old-${MARK}`) }));
  await machine.sh('papply facts >/srv/out/node1.json; rm /etc/papply/key /root/.config/papply/identity');
  const diffWith = async (files, flags = '') => {
    await site.push('master', files);
    const { json } = await machine.papply(`diff HEAD~ HEAD --dir ${WORK} --facts /srv/out/node1.json --json ${flags}`, {
      env: { GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' },
    });
    return { exitCode: json.exitCode, ...json.nodes[0] };
  };
  const own = await admin.encrypt('own', `new-${MARK}`);
  expect(await diffWith(code(WRITE, { pw: own }))).toMatchObject({ exitCode: 0, state: 'changed' });
  expect(await diffWith(code(WRITE, { pw: await admin.encrypt('db', 'theirs') }))).toMatchObject({
    exitCode: 1,
    state: 'broken',
    error: { message: expect.stringMatching(/secret pw .* group db/), hint: expect.stringMatching(/nodes group db/) },
  });
  expect(await diffWith(code("notify { lookup('pw'): }", { pw: own }))).toMatchObject({
    exitCode: 1,
    error: { message: expect.stringMatching(/secret pw in its title/) },
  });

  await site.push('master', code(WRITE, { pw: 'plain' }));
  await site.git('git fetch -q origin; git remote set-url origin /srv/out/gone');
  const offline = async (flags) => {
    await machine.write(`${WORK}/data/secrets.yaml`, stringify({ pw: own }));
    return admin.try(`diff HEAD --facts /srv/out/node1.json ${flags}`);
  };
  expect(await offline('')).toMatch(/node list that this checkout last fetched.*exit 0/s);
  expect(await offline('--nodes other')).toMatch(/secret pw cannot be checked.*exit 1/s);
  expect(await admin.try('lookup pw --dir . --facts /srv/out/node1.json')).toMatch(
    /placeholder.*papply-secret-\w+.*exit 0/s,
  );
});
