// The long cases are in ecosystem/exports.test.ts.
import { expect, test } from 'vitest';
import { useSeveral } from '../support/exports.js';

const { site, machine, add, papply, run, update, addToPolicy } = useSeveral();

test('one machine exports, another collects and queries, and an update commits only a change', async () => {
  const manifest = `define member($port, $via) { file { "/srv/out/member-\${title}": content => "\${port} \${type($port)} \${via}" } }
    node 'web1' { @@member { 'web1': port => $facts['weight'], via => [$servername, $server_facts['servername']], tag => $facts['role'] } }
    node 'lb1' {
      Member <<| tag == 'shop' |>>
      $found = puppetdb_query('inventory[certname] { facts.role = "shop" }')
      file { '/srv/out/motd': content => "\${found[0]['certname']} \${settings::storeconfigs}" }
    }`;
  await site.push('master', { 'manifests/site.pp': manifest, 'modules/a/facts.d/a.json': '{"weight": 1.0}' });
  await addToPolicy('facts: role');
  await add({ web1: { role: 'shop' }, lb1: {} });
  await machine.write('/etc/puppet/puppet.conf', '[agent]\nserver = old.test\n');
  const first = await papply('web1', 'run --json');
  expect(first.json.error).toBeNull();
  expect(first.stderr.match(/^Warning: .*(export|storeconfigs).*/gm)).toEqual([
    expect.stringMatching(/no exports yet.*nodes update/),
  ]);
  await machine.write('/etc/puppet/puppet.conf', '[main]\nserver = other.test\n');
  expect((await run('lb1')).error).toMatchObject({ kind: 'node-list', hint: expect.stringContaining('nodes update') });

  expect(await update()).toMatchObject({
    problems: [],
    commit: expect.any(String),
    collectors: [{ type: 'Member', nodes: ['lb1'], gains: ['Member[web1]'], loses: [] }],
  });
  expect((await run('lb1')).error).toBeNull();
  expect(await machine.read('/srv/out/motd')).toBe('web1 true');
  expect(await machine.read('/srv/out/member-web1')).toBe('1.0 Float[1.0, 1.0] [old.test, old.test]');
  expect(await update()).toMatchObject({ exitCode: 0, commit: null, compiled: 0 });
});
