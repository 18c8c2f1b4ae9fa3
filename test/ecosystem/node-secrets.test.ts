import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { code, HIERA, MARK, useNodeList, WORK } from '../support/secrets.js';

const { site, machine, admin, errorOf } = useNodeList();
const WRITE = "file { '/srv/out/pw': content => lookup('pw') }";

test('a refused secret applies nothing, and its error names it and the next step', async () => {
  const good = await admin.encrypt('own', `good-${MARK}`);
  await site.push('master', code(WRITE, { pw: good }));
  expect((await machine.papply('run')).code).toBe(0);

  const cases = [
    [
      WRITE,
      await admin.encrypt('db', 'theirs'),
      /secret pw cannot be decrypted: it is for the group db, and node1.example.test is not/,
      /nodes group db/,
    ],
    [WRITE, good.replace(/.{8}\]$/, 'AAAAAAAA]'), /secret pw cannot be decrypted: its value is damaged/, /secret set/],
    [WRITE, good.slice(0, 80), /secret pw cannot be decrypted: its value is damaged/, /secret set/],
    [WRITE, await admin.encrypt('own', ''), /secret pw cannot be decrypted: its value is damaged/, /secret set/],
    [
      `exec { "/bin/echo \${lookup('pw')}": }`,
      good,
      /Exec\[\/bin\/echo \[redacted\]\] has the secret pw in its title.*site.pp, line: 1/,
      /another title/,
    ],
    [
      `file { '/srv/out/pw': content => Sensitive('${good}') }`,
      good,
      /File\[\/srv\/out\/pw\] has an encrypted value that was never decrypted/,
      /Put it in Hiera data as a value/,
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

  await site.push('master', code(`${WRITE}\n$other = lookup('good')`, { pw: 'Of %{facts.owner}', good }));
  expect((await errorOf(`run --no-fallback --fact 'owner=${await admin.encrypt('own', 'other')}'`)).message).toMatch(
    /never decrypted/,
  );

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

test("import changes no lookup's answer, and Debian's age opens what it wrote", async () => {
  const keys = '--pkcs7-private-key /srv/out/private.pem --pkcs7-public-key /srv/out/public.pem';
  await machine.sh(`eyaml createkeys ${keys}; openssl genrsa -out /srv/out/other.pem`);
  const eyaml = (text) => machine.sh(`eyaml encrypt ${keys} --stdin --output string`, { input: text });
  const [line, lines] = [await eyaml(`é ${MARK}\n`), await eyaml(`one ${MARK}\ntwo\n`)];
  const data = `# Top\nline: ${line} # note\nfolded: >\n${lines.replace(/.{1,60}/g, '  $&\n')}nested: [1, { url: "db://u:${lines}@db" }]\nplain: x\n`;
  const hiera = HIERA.replace(
    'data_hash: yaml_data',
    'lookup_key: eyaml_lookup_key, options: { pkcs7_private_key: /srv/out/private.pem, pkcs7_public_key: /srv/out/public.pem }',
  );
  const manifest = `$all = ['line', 'folded', 'nested', 'plain'].map |$key| { lookup($key) }
    file { '/srv/out/all': content => inline_template('<%= JSON.generate(@all) %>') }`;
  await site.push('master', code(manifest, data, { 'hiera.yaml': hiera }));
  const answers = () => machine.sh('papply run --no-fallback >&2; cat /srv/out/all; rm /srv/out/all');
  const before = await answers();
  expect(JSON.parse(before).slice(0, 2)).toEqual([`é ${MARK}`, `one ${MARK}\ntwo\n`]);

  const [file, convert] = [`${WORK}/data/secrets.yaml`, 'secret import data/secrets.yaml --group own --eyaml-key'];
  const refusals = [
    [
      'other',
      '',
      /Cannot import line in data\/secrets.yaml: .*other.pem does not decrypt it|value of line .* not UTF-8/,
    ],
    ['private', `fact: ${await eyaml('a%{facts.os}')}\n`, /Cannot import fact .* expands the %\{…\}/],
    ['private', 'gpg: ENC[GPG,YQ==]\n', /Cannot import gpg .* not eyaml's PKCS7/],
  ];
  for (const [key, more, message] of refusals) {
    await machine.write(file, data + more);
    expect(await admin.try(`${convert} /srv/out/${key}.pem`)).toMatch(message);
    expect(await machine.read(file)).toBe(data + more);
  }
  await machine.write(file, data);
  expect(await admin.papply(`${convert} /srv/out/private.pem`)).toContain('Converted 3 values');
  const converted = await machine.read(file);
  expect(converted.replace(/ENC\[AGE,own\.1,[^\]]+\]/g, 'V')).toBe(
    '# Top\nline: V # note\nfolded: V\nnested: [1, { url: "V" }]\nplain: x\n',
  );
  await site.push('master', code(manifest, converted, { 'hiera.yaml': hiera }));
  expect(await answers()).toBe(before);

  const [, wayOut] = /## Without papply.*?```sh\n(.*?)```/s.exec(readFileSync('docs/secrets.md', 'utf8'));
  const script = wayOut
    .replaceAll('groups/db', 'groups/own')
    .replace('NAME', 'root')
    .replace('shop::db_password', 'line');
  await admin.nodes('rekey own --yes');
  expect(await site.git(`git fetch -q\n${script}`)).toBe(`é ${MARK}`);
});

test('doctor says whether this machine is accepted, and whether its secrets open', async () => {
  const findings = async () =>
    (await machine.papply('doctor --json')).json.findings
      .filter(({ check }) => check === 'nodes')
      .map(({ result, message }) => `${result}: ${message}`);
  await site.push('master', code(WRITE, { pw: await admin.encrypt('own', 'mine') }));
  expect(await findings()).toEqual([
    'ok: node1.example.test is accepted, and has the keys of: own',
    "ok: Each secret in this machine's catalog can be decrypted",
  ]);
  await site.push('master', code(WRITE, { pw: await admin.encrypt('db', 'theirs') }));
  expect((await findings())[1]).toMatch(/^failed: The secret pw cannot be decrypted: it is for the group db/);
  await admin.nodes('remove node1.example.test --yes');
  expect(await findings()).toEqual(['failed: node1.example.test has a key that was removed.']);
  await machine.sh('rm /etc/papply/key');
  expect(await findings()).toEqual(['failed: This machine has no key at /etc/papply/key.']);
  expect(await machine.exists('/etc/papply/key')).toBe(false);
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
  expect(await offline('--nodes other')).toMatch(/from the node list cannot be checked.*exit 1/s);
  await site.git('git update-ref -d refs/remotes/origin/papply-nodes');
  expect(await offline('')).toMatch(/secret pw cannot be checked.*exit 1/s);
  expect(await admin.try('lookup pw --dir . --facts /srv/out/node1.json')).toMatch(
    /placeholder.*papply-secret-\w+.*exit 0/s,
  );
});
