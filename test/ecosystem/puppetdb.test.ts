import { beforeAll, expect, test } from 'vitest';
import { severalAt } from '../support/exports.js';
import { until } from '../support/machine.js';
import { CODE, FACTS, KNOWN_DIFFERENCES, POLICY, QUERIES } from '../support/puppetdb-cases.js';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();
const DIR = '/srv/puppetdb';
const SETTINGS = {
  puppetdb: 'https://localhost:8081',
  'ca-file': `${DIR}/cert.pem`,
  'client-cert': `${DIR}/cert.pem`,
  'client-key': `${DIR}/key.pem`,
};
const runAs = async (certname, args = '') => await machine.papply(`run --json --certname ${certname} ${args}`);
const query = async (pql) =>
  JSON.parse(await machine.sh(`curl -sfG http://127.0.0.1:8080/pdb/query/v4 --data-urlencode 'query=${pql}'`));
/** PuppetDB stores one machine's commands in order, and a run's report comes last. */
const reportsReach = (certname, count) =>
  until(async () => (await query(`reports[status] { certname = "${certname}" }`)).length >= count, 120);

beforeAll(async () => {
  await machine.install('puppetdb', 'puppet-terminus-puppetdb', 'postgresql', 'puppet-module-puppetlabs-sshkeys-core');
  await machine.write(
    `${DIR}/conf/puppetdb.ini`,
    `[global]
vardir = ${DIR}
logging-config = ${DIR}/logback.xml
[puppetdb]
disable-update-checking = true
[database]
subname = //127.0.0.1:5439/puppetdb
username = puppetdb
password = unchecked
[jetty]
port = 8080
ssl-host = 127.0.0.1
ssl-port = 8081
ssl-key = ${DIR}/key.pem
ssl-cert = ${DIR}/cert.pem
ssl-ca-cert = ${DIR}/cert.pem
`,
  );
  await machine.sh(`cd ${DIR}; cp /etc/puppetdb/conf.d/auth.conf conf; echo '<configuration/>' > logback.xml
    openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem
    install -d -o postgres data; bin=$(echo /usr/lib/postgresql/*/bin)
    su postgres -c "$bin/initdb -A trust -E UTF8 --no-sync data && $bin/pg_ctl -D data -l data/log -o '-p 5439 -F' -w start"
    psql -h 127.0.0.1 -p 5439 -U postgres -c 'create user puppetdb superuser' -c 'create database puppetdb owner puppetdb'
    psql -h 127.0.0.1 -p 5439 -U puppetdb -c 'create extension pg_trgm'`);
  const server =
    await machine.start(`java -Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp /usr/share/puppetdb/puppetdb.jar clojure.main \
    -m puppetlabs.puppetdb.core services --config ${DIR}/conf --bootstrap-config /etc/puppetdb/bootstrap.cfg`);
  await until(async () => {
    if (!(await machine.exists(`/proc/${server.pid}`)))
      throw new Error(`PuppetDB did not start:\n${await server.output()}`);
    // Each look costs processes, on cores that the start needs.
    await machine.sh('sleep 1');
    return query('nodes {}').catch(() => undefined);
  }, 400);
});

test('one machine exports, another collects, and only real runs publish', async () => {
  await site.configure(SETTINGS);
  const manifest = (key) => ({
    'manifests/site.pp': `node 'web1' {
        @@sshkey { 'web1': type => 'ssh-ed25519', key => '${key}', target => '/srv/out/known_hosts' }
        @@file { '/srv/out/watched/web1': content => '' }
      }
      node 'web2' {
        Sshkey <<| |>>
        File <<| |>>
        file { '/srv/out/watched': ensure => directory, recurse => true, purge => true }
        file { '/srv/out/motd': content => puppetdb_query('facts[value] { name = "colour" and certname = "web1" }')[0]['value'] }
      }`,
  });
  const before =
    'mkdir modules; cp -rL /usr/share/puppet/modules.available/puppetlabs-sshkeys-core modules/sshkeys_core; git add -A';
  await site.push('master', manifest('AAAAreal'), { before });
  expect((await runAs('web1', '--fact colour=red')).json.error).toBeNull();
  expect((await runAs('web1', '--fact colour=blue')).json.error).toBeNull();

  await site.push('master', manifest('AAAApreview'), { before });
  expect((await runAs('web1', '--fact colour=blue -- --noop')).json.error).toBeNull();
  expect((await machine.papply('plan --certname web1 --fact colour=planned')).code).toBe(0);
  // Only the machine's usual run reports that it could apply nothing.
  await site.configure({ ...SETTINGS, certname: 'web1', fact: { colour: 'failed' }, branch: 'gone' });
  expect((await machine.papply('run')).code).toBe(1);
  await site.configure(SETTINGS);
  await reportsReach('web1', 4);

  expect((await runAs('web2')).json.error).toBeNull();
  expect(await machine.read('/srv/out/known_hosts')).toContain('web1 ssh-ed25519 AAAAreal');
  expect(await machine.read('/srv/out/motd')).toBe('blue');
  await reportsReach('web2', 1);
  const reports = await query('reports[certname, status] { order by start_time }');
  expect(reports.map(({ certname, status }) => `${certname} ${status}`)).toEqual([
    ...Array(3).fill('web1 unchanged'),
    'web1 failed',
    'web2 changed',
  ]);
  expect(await machine.exists('/etc/puppet/puppetdb.conf')).toBe(false);

  // Without the setting, what was collected stays.
  await site.configure({ certname: 'web2' });
  await site.git(
    "sed -i /puppetdb_query/d manifests/site.pp; git commit -qam 'Ask nothing'; git push -q origin HEAD:master",
  );
  expect((await runAs('web2')).json.error.kind).toBe('no-collector-source');
  expect(await machine.exists('/srv/out/watched/web1')).toBe(true);
});

test('PuppetDB gets a catalog and a report with no secret, but for what is exported', async () => {
  await site.configure(SETTINGS);
  const more = `$secrets = ['zq7mark-1', 'zq7mark-2'].map |$each| { Sensitive($each).unwrap }
    $secrets.each |$secret| { exec { "/bin/echo \${secret}": require => File['/srv/out/motd'] } }
    @@notify { 'grant': message => $secrets[0] }`;
  await site.push('master', motd("pw=${Sensitive('zq7mark-3').unwrap}", more));
  expect((await runAs('db1')).json.error).toBeNull();
  await reportsReach('db1', 1);
  const resources = await query('resources { certname = "db1" }');
  const holding = resources.filter((each) => JSON.stringify(each).includes('zq7mark'));
  expect(holding.map(({ title }) => title)).toEqual(['grant']);
  expect(resources.filter(({ type }) => type === 'Exec')).toHaveLength(2);
  const rest = [await query('edges { certname = "db1" }'), await query('reports { certname = "db1" }')];
  expect(JSON.stringify(rest)).toMatch(/echo \[redacted\] \(2\)/);
  expect(JSON.stringify(rest)).not.toContain('zq7mark');
});

test('with PuppetDB down, a catalog is applied with a warning, unless it collects', async () => {
  await site.configure({ ...SETTINGS, puppetdb: 'https://localhost:8082' });
  await site.push('master', motd('alone', "@@notify { 'exported': }"));
  const alone = await runAs('web1');
  expect(alone.json).toMatchObject({ exitCode: 0, outcome: 'changed' });
  expect(alone.stderr).toMatch(/^Warning: .*PuppetDB/im);

  await site.push('master', motd('collecting', 'Notify <<| |>>'));
  expect((await runAs('web1')).json).toMatchObject({
    exitCode: 1,
    error: { stage: 'compile', hint: expect.stringContaining('PuppetDB') },
  });
  expect(await machine.read('/srv/out/motd')).toBe('alone');
});

test('the node list gives collectors and queries what PuppetDB gives them', { timeout: 400_000 }, async () => {
  const { admin, add, configure, run, update, addToPolicy } = severalAt(site, machine);
  await site.push('master', CODE);
  await admin.nodes('init --yes');
  await addToPolicy(POLICY);
  // As a site would move: with both set, PuppetDB is the source while the list is filled.
  await add(FACTS, SETTINGS);
  for (const name of Object.keys(FACTS)) {
    await run(name);
    await until(
      async () =>
        (await query(`resources { certname = "${name}" and type = "M0" }`).catch(() => [])).length > 0 ||
        name === 'web2',
      120,
    );
  }
  expect((await run('web2')).error).toBeNull();
  await until(async () => (await query('resources { certname = "web2" and type = "M0" }')).length > 0, 120);
  expect((await update()).problems).toEqual([]);

  const inAnyOrder = (rows) =>
    rows.map((row) => ({ ...row, tags: row.tags?.sort() })).sort((a, b) => sortKey(a).localeCompare(sortKey(b)));
  const sortKey = (row) =>
    JSON.stringify(
      Object.entries(row)
        .filter(([, value]) => !(value instanceof Object))
        .sort(),
    );
  const answers = async () => {
    await machine.sh('rm -rf /srv/out/got');
    expect((await run('web2')).error).toBeNull();
    const all = JSON.parse(await machine.read('/srv/out/got/queries'));
    const named = [...QUERIES, ...KNOWN_DIFFERENCES].map((each, index) => {
      const [name, rows] = [JSON.stringify(each), all[index]];
      return [name, /order.by/.test(name) || rows === 'error' ? rows : inAnyOrder(rows)];
    });
    return {
      collected: (await machine.sh('cd /srv/out/got; rm queries; grep "" *')).split('\n'),
      queries: Object.fromEntries(named.slice(0, QUERIES.length)),
      different: named.slice(QUERIES.length).map(([, rows]) => rows),
    };
  };
  const real = await answers();
  await configure('web2', { fact: FACTS.web2 });
  const list = await answers();
  expect(real.collected.length).toBeGreaterThan(35);
  expect.soft(Object.keys(real.queries).filter((name) => real.queries[name] === 'error')).toEqual([]);
  expect.soft(list.collected).toEqual(real.collected);
  expect.soft(list.queries).toEqual(real.queries);
  expect([real.different, list.different]).toEqual([
    ['error', []],
    [[{ certname: 'db1' }], [{ certname: 'web1' }]],
  ]);
});
