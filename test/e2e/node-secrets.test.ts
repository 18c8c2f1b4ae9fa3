import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { code, HIERA, MARK, useNodeList, WORK } from '../support/secrets.js';

const { site, machine, admin, errorOf } = useNodeList();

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
  expect((await machine.papply(`lookup url --show-sensitive --json --dir ${WORK}`)).json.value).toBe(
    `db://shop:${odd}@db`,
  );
  expect(await errorOf('lookup unused')).toMatchObject({ message: expect.stringMatching(/secret unused .* group db/) });
});
