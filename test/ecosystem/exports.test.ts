// Exported resources through the node list, with several machines on one.
import pMap from 'p-map';
import { expect, test } from 'vitest';
import { STORE, useSeveral } from '../support/exports.js';
import { HIERA, MARK, ORIGIN } from '../support/secrets.js';

const { site, machine, admin, papply, configure, add, run, update, onList, addToPolicy } = useSeveral();
const LONG = { timeout: 400_000 };

/** Machines with the role "web" are members of lb1's pool, which is a purged folder. */
const pool = (port = 80, more = '') => ({
  'manifests/site.pp': `define member($port, $note = '', $file = $title) { file { "/srv/out/pool/\${file}": content => "\${port}\${note}" } }
    node 'lb1' {
      file { '/srv/out/pool': ensure => directory, recurse => true, purge => true }
      Member <<| tag == 'shop' |>>
    }
    node default {
      if $facts['broken'] { fail('out of order') }
      if $facts['role'] == 'web' { @@member { pick_name(): port => ${port}, note => $facts['note'], file => $facts['file'], tag => 'shop' } }
      @@notify { "watch \${trusted['certname']}": message => $facts['rack'], loglevel => $facts['level'] }
    }
    function pick_name() { if $facts['as'] { $facts['as'] } else { $trusted['certname'] } }
    ${more}`,
});
const WEB = { role: 'web' };
const members = () => machine.sh('cd /srv/out/pool; grep -r "" . | sort | sed s,^./,, | paste -s');
const runAll = (names, args = '') => pMap(names.split(' '), (name) => run(name, args), { concurrency: 1 });
const change = async (name, fact) => {
  await configure(name, { fact });
  return run(name);
};
const kinds = ({ problems }) => Object.fromEntries(problems.map(({ node, kind }) => [node, kind]));

async function startPool(code = pool(), machines = { web1: WEB, web2: WEB, web3: WEB }) {
  await site.push('master', code);
  await add({ ...machines, lb1: {} });
  await runAll([...Object.keys(machines), 'lb1'].join(' '), '--noop');
  expect((await update()).problems).toEqual([]);
  expect((await run('lb1')).error).toBeNull();
}

test('nothing that goes wrong with a member empties the pool or stops its collector', LONG, async () => {
  await admin.nodes('policy pinned role --yes');
  expect(await admin.nodes('policy')).toEqual({ facts: [], resources: [], pinned: ['role'], branches: [] });
  await startPool(pool(), { web1: WEB, web2: WEB, web3: WEB, web4: WEB, a0: WEB });
  const whole = 'a0:80\tweb1:80\tweb2:80\tweb3:80\tweb4:80';
  expect(await members()).toBe(whole);

  await change('web1', { ...WEB, broken: 'yes' });
  await machine.sh(`truncate -s 300 ${STORE}/web2.facts`);
  await change('web3', { role: 'db' });
  await machine.sh(`sed -i 's/"role":"web"/"role":"bad"/' ${STORE}/web4.facts`);
  await configure('new');
  await run('new');
  const troubled = await update('--notify http://127.0.0.1/reports');
  await update('--notify http://127.0.0.1/reports');
  // A second post would make this no JSON.
  const { text, events } = JSON.parse(await machine.sh('cat /srv/site/reports/*'));
  expect(events.map(({ kind, host }) => `${kind} ${host}`)).toEqual([
    'waiting new',
    ...['web1', 'web2', 'web3', 'web4'].map((name) => `exports-failing ${name}`),
  ]);
  expect(text).toContain('`web1`\nWhy: `its catalog does not compile`');
  await machine.sh(`rm ${STORE}/new.*`);
  expect(kinds(troubled)).toEqual({ web1: 'compile', web2: 'bad-facts', web3: 'held', web4: 'bad-facts' });
  expect(troubled).toMatchObject({ exitCode: 1, collectors: [] });
  expect(await admin.try(`nodes update --from ${STORE} --quiet`)).toMatch(
    /out of order.*web3\n +It has changed role from "web" to "db".*exit 1/s,
  );
  await machine.sh(`mv ${STORE} ${STORE}.away`);
  expect((await update()).error.message).toContain('there is no such folder');
  await machine.sh(`mkdir ${STORE}`);
  expect(await update()).toMatchObject({ exitCode: 1, commit: null });
  await machine.sh(`rmdir ${STORE}; mv ${STORE}.away ${STORE}`);
  await site.stopGit();
  expect((await run('lb1')).resources).toMatchObject({ changed: 0 });
  await site.startGit();
  expect(await members()).toBe(whole);

  await change('web1', { ...WEB, level: 'loud' });
  const invalid = await update();
  expect(invalid.collectors).toEqual([]);
  expect(invalid.problems.filter(({ node }) => node === 'web1').map(({ message }) => message)).toEqual([
    expect.stringMatching(/^Notify\[watch web1\] .* Invalid value "loud"/),
  ]);

  // The newcomer sorts first, and still loses.
  await change('a0', { ...WEB, as: 'web2', note: ' stolen' });
  await change('web1', WEB);
  await runAll('web2 web4');
  const doubled = await update();
  expect(kinds(doubled)).toEqual({ a0: 'duplicate', web3: 'held' });
  const { json, stderr } = await papply('lb1', 'run --json');
  expect(json.error).toBeNull();
  expect(stderr).toContain('Member[web2], exported by a0, is left out');
  expect(await members()).toBe('web1:80\tweb2:80\tweb3:80\tweb4:80');

  expect((await admin.nodes('list')).nodes.find(({ problem }) => problem)).toMatchObject({ certname: 'web3' });
  expect(await admin.papply(`nodes accept web3 --from ${STORE} --yes`)).toContain(
    'web3 changes role from "web" to "db"',
  );
  expect(await admin.papply('nodes remove a0 --yes')).toContain('Collectors lose these exports: 1 Member, 1 Notify');
  await admin.nodes('rename web4 web5 --yes');
  expect((await update()).collectors).toMatchObject([{ nodes: ['lb1'], loses: ['Member[web3]'] }]);
  await run('lb1');
  expect(await members()).toBe('web1:80\tweb2:80\tweb4:80');
});

test('a large loss asks first, a dry run shows it, and two updates at once lose nothing', LONG, async () => {
  await startPool();
  await change('web1', { role: 'db' });
  await change('web2', { role: 'db' });
  const tip = await onList('exports/web1.json');
  expect(await admin.papply(`nodes update --from ${STORE} --dry-run`)).toMatch(
    /Collected by\n {2}lb1\n {4}- Member\[web1\]\n {4}- Member\[web2\]\n.*would ask first:\n2 of the 3 Member exports would be removed/s,
  );
  expect(await admin.try(`nodes update --from ${STORE}`)).toMatch(/Nothing was pushed.*2 of the 3.*--yes.*exit 1/s);
  expect(await onList('exports/web1.json')).toBe(tip);

  // One at a time is a large loss too.
  await machine.sh(`cp -r ${STORE} /srv/out/part; rm /srv/out/part/web2.facts`);
  await admin.try('nodes update --from /srv/out/part');
  expect((await update()).error.message).toMatch(
    /2 of the 3 Member exports would be removed. That counts the last 6 hours/,
  );
  expect((await update('--yes')).commit).not.toBeNull();

  // The first update waits in its push until the second has pushed. Each sees only one of the changes.
  await change('web1', WEB);
  await change('web2', WEB);
  await machine.sh(
    `rm -r /srv/out/part; cp -r ${STORE} /srv/out/a; cp -r ${STORE} /srv/out/b; rm /srv/out/a/web2.facts /srv/out/b/web1.facts`,
  );
  const hook =
    '#!/bin/sh\nmkdir /srv/out/first 2>/dev/null || exit 0\nuntil test -e /srv/out/second; do sleep 0.1; done';
  await machine.write('/srv/out/hooks/pre-receive', hook, '755');
  const output = await site.git(`git -C ${ORIGIN} config core.hooksPath /srv/out/hooks
    papply nodes update --from /srv/out/a 2>&1 &
    timeout 60 sh -c 'until test -e /srv/out/first; do sleep 0.1; done'
    papply nodes update --from /srv/out/b || true; touch /srv/out/second; wait`);
  expect(output).toContain('starts again from theirs');
  await run('lb1');
  expect(await members()).toBe('web1:80\tweb2:80\tweb3:80');
  expect(await update()).toMatchObject({ commit: null, compiled: 0 });
});

test("a canary's export waits until the collectors' code can take it", LONG, async () => {
  await addToPolicy('branches: [master, canary]');
  await startPool();
  const renamed = { 'manifests/site.pp': pool()['manifests/site.pp'].replaceAll('port', 'listen') };
  await site.push('canary', renamed);
  await configure('web1', { fact: WEB, branch: 'canary' });
  await run('web1');
  await change('web2', { ...WEB, note: '!' });
  const held = await update();
  expect(held.problems).toMatchObject([
    { node: 'web1', kind: 'breaks', message: expect.stringMatching(/lb1 would not.*'listen'/s) },
  ]);
  expect((await run('lb1')).error).toBeNull();
  expect(await members()).toBe('web1:80\tweb2:80!\tweb3:80');

  // It also waits if the collector's own commit was forced off the branch.
  const before = await site.git(`git rev-parse origin/master
    git push -qf origin $(git commit-tree -m Reworded origin/master^{tree}):refs/heads/master`);
  expect(kinds(await update())).toMatchObject({ web1: 'breaks' });
  await site.git(`git push -qf origin ${before}:refs/heads/master`);

  // So does one that clashes with another inside the type. In a damaged list, the last good one serves.
  await change('web3', { ...WEB, file: 'web2' });
  expect(kinds(await update())).toEqual({ web1: 'breaks', web3: 'breaks' });
  await change('web3', WEB);
  await site.git(
    `cd $(mktemp -d); git clone -q -b papply-nodes ${ORIGIN} .; echo >exports/web2.json; git commit -qam Oops; git push -q`,
  );
  expect(await run('lb1')).toMatchObject({ error: { kind: 'node-list' }, resources: { changed: 0, failed: 0 } });

  // The collector cannot move first, since the new code takes none of the old exports.
  await site.git('git push -q origin HEAD:master');
  await runAll('web2 web3 lb1');
  expect((await update()).problems).toEqual([]);
  expect((await run('lb1')).error).toBeNull();

  await site.git('git push -q origin HEAD:refs/heads/feature');
  await configure('web2', { fact: WEB, branch: 'feature' });
  await run('web2');
  expect((await update()).problems).toMatchObject([
    { node: 'web2', message: expect.stringContaining('It follows feature') },
  ]);
});

test('a machine finds itself with a query, and a new fact counts only once every machine has it', LONG, async () => {
  const first = `if $facts['role'] == 'db' { notify { puppetdb_query('inventory[certname] { facts.role = "db" }')[0]['certname']: } }
    if $facts['rack'] { @@notify { 'now': message => "\${Timestamp()}" } }`;
  await addToPolicy('facts:\n  - role');
  await startPool(pool(80, first), { db1: { role: 'db' }, web1: WEB });
  expect((await run('db1')).error).toBeNull();

  await machine.sh(`echo >${STORE}/web1.facts`);
  await addToPolicy('  - rack');
  await update();
  expect(JSON.parse(await onList('exports.json')).facts).toEqual(['role']);
  await change('web1', { ...WEB, rack: 'r1' });
  expect(await admin.try(`nodes update --from ${STORE}`)).toMatch(/different exports or classes here .*: web1\./);
  expect(JSON.parse(await onList('exports.json')).facts).toEqual(['role', 'rack']);
});

test('with signatures, an update checks the list and the code, and signs', LONG, async () => {
  await machine.sh(`cd /srv/out; ssh-keygen -q -t ed25519 -N '' -f signer; echo "* $(cat signer.pub)" >signers`);
  await site.push('master', pool());
  await site.git('git config gpg.format ssh; git config user.signingKey /srv/out/signer');
  await add({ web1: WEB, lb1: {} });
  await runAll('web1 lb1');
  const signed = '--allowed-signers /srv/out/signers';
  expect((await update(signed)).error.message).toContain('The node list on papply-nodes is refused');
  await admin.nodes("group db 'db*' --yes --sign --trust $(git ls-remote origin papply-nodes | cut -f1)");
  expect(kinds(await update(signed))).toEqual({ web1: 'code', lb1: 'code' });
  await site.push('master', pool(), { commitArgs: '-S' });
  await configure('lb1', { 'allowed-signers': '/srv/out/signers' });
  await runAll('web1 lb1');
  expect((await update(signed)).problems).toEqual([]);
  expect((await run('lb1')).error).toBeNull();
  expect(await members()).toBe('web1:80');
});

test('--if-changed runs for what this machine collects, and why and diff show where that is from', LONG, async () => {
  await startPool();
  const outcomes = async () => (await runAll('lb1 web2', '--if-changed')).map(({ outcome }) => outcome);
  await runAll('web1 web2 web3');
  await change('web1', { ...WEB, rack: 'r7' });
  expect((await update()).exporters).toMatchObject([{ node: 'web1', changes: ['Notify[watch web1]'] }]);
  expect(await outcomes()).toEqual(['skipped', 'skipped']);
  await change('web1', { ...WEB, note: '!' });
  await update();
  expect(await outcomes()).toEqual(['changed', 'skipped']);
  expect(await outcomes()).toEqual(['skipped', 'skipped']);

  const why = await papply('lb1', 'why /srv/out/pool/web1');
  expect(why.stdout).toContain('It comes from an export of web1');
  expect((await papply('lb1', "why 'Member[web3]' --json")).json.matches).toMatchObject([{ exportedBy: 'web3' }]);
  expect((await papply('lb1', 'doctor')).stdout).toContain("The node list answers this machine's collectors");

  await site.push('next', pool(8080));
  const diff = async (args) => JSON.parse(await admin.papply(`diff HEAD~ HEAD ${args} --json || true`));
  const all = await diff(`--from ${STORE}`);
  expect(all).toMatchObject({ error: null, gaps: [] });
  expect(JSON.stringify(all.nodes.find(({ node }) => node === 'lb1'))).toMatch(/"changed".*pool\/web1.*8080!/);
  const alone = await diff(`--facts ${STORE}/lb1.facts`);
  expect(alone.gaps).toMatchObject([{ nodes: ['lb1'], message: expect.stringContaining('exports of 3 machines') }]);
  await machine.sh(`echo >${STORE}/web2.facts`);
  const partial = await diff(`--from ${STORE}`);
  expect(partial.nodes.find(({ node }) => node === 'web2')).toMatchObject({ state: 'not-compared' });
  expect(partial.exitCode).toBe(1);

  // Exports follow the commit that each machine has applied.
  await site.push('canary', pool(8080));
  await configure('web2', { fact: WEB, branch: 'canary' });
  await run('web2');
  await run('web3', '--noop --branch canary');
  await update();
  await run('lb1');
  expect(await members()).toBe('web1:80!\tweb2:8080\tweb3:80');
});

test('no secret is exported, a fact stays data, and a machine chooses nothing else', LONG, async () => {
  await admin.nodes("group db 'db*' --yes");
  const secret = await admin.encrypt('db', `${MARK}-password`);
  const more = `node 'db1' {
      $password = lookup('password')
      @@notify {
        'plain': message => "user:\${password}";
        'hashed': message => "sum \${sha256($password)}";
        'split': message => $password.split('-')[0];
        'length': message => "\${$password.length}";
        'sensitive': message => Sensitive('in the code');
        'inner': message => { 'a' => [Sensitive('in the code')] };
        'deferred': message => Deferred('file', ['/etc/shadow']);
        'cut': message => Sensitive('user:from the code').unwrap.split(':')[1];
        'fine': message => 'nothing to hide';
      }
    }`;
  const code = { ...pool(80, more), 'hiera.yaml': HIERA, 'data/secrets.yaml': `password: ${secret}` };
  const note = ' ${trusted} %{lookup("password")} <%= 1 %> "\'\\ é';
  await startPool(code, { web1: { ...WEB, note }, web2: WEB });
  expect(await machine.read('/srv/out/pool/web1')).toBe(`80${note}`);
  await add({ db1: {} });
  expect((await run('db1')).error).toBeNull();
  const { problems, exporters } = await update();
  expect(exporters).toMatchObject([{ node: 'db1', gains: ['Notify[fine]'] }]);
  expect(problems.map(({ message }) => /\[(.*)\]/.exec(message)[1]).sort()).toEqual(
    'cut deferred hashed inner length plain sensitive split'.split(' '),
  );
  expect((await run('lb1')).error).toBeNull();
  const everything = `git -c safe.directory='*' --git-dir ${ORIGIN} log -p papply-nodes; cat ${STORE}/* /srv/out/db1/state/node-lists/*`;
  expect(await machine.sh(everything)).not.toMatch(new RegExp(`${MARK}|(in|from) the code|papply-secret`));

  // A machine that was broken into can have its own run export anything, and say that its classifier did.
  await machine.write('/srv/out/enc', '#!/bin/sh\necho "parameters: {a: 1}"', '755');
  await configure('web1', { fact: WEB, enc: '/srv/out/enc' });
  await site.push('scratch', {
    'manifests/site.pp': "@@member { 'evil': port => 1, tag => 'shop' } define member($port) {}",
  });
  await configure('web2', { fact: WEB, branch: 'scratch' });
  await runAll('web1 web2');
  await site.git('git push -q origin :scratch');
  const refused = await update();
  expect(kinds(refused)).toMatchObject({ web1: 'code', web2: 'code' });
  expect(refused.collectors).toEqual([]);
  expect(await admin.try(`diff HEAD~ HEAD~ --from ${STORE}`)).toMatch(/web1.*It has a classifier.*exit 1/s);
  expect((await update('--enc /srv/out/enc')).collectors).toMatchObject([{ changes: ['Member[web1]'] }]);
});

test('a query names what the policy lacks, and is answered once that is added', LONG, async () => {
  const asking = (code) =>
    pool(80, `if $trusted['certname'] == 'lb1' { file { '/srv/out/motd': content => "\${${code}}" } }`);
  const errorWith = async (code) => {
    await site.push('master', asking(code));
    return (await run('lb1', '--no-fallback')).error?.message;
  };
  await startPool(pool(), { web1: WEB });
  expect(await errorWith(`puppetdb_query('resources { type = "Class" }')[0]['parameters']`)).toMatch(
    /nodes policy resources 'Class\[\w+\]'/,
  );
  expect(await errorWith(`puppetdb_query('inventory {}')[1].dig('facts', 'os')`)).toContain('nodes policy facts os');
  expect(await errorWith(`puppetdb_query('inventory { facts.role = "web" }')[0]['facts']['role']`)).toContain(
    'nodes policy facts role',
  );
  expect((await papply('lb1', 'doctor')).stdout).toContain('nodes policy facts role');
  await addToPolicy('facts: [role]');
  expect((await run('lb1', '--no-fallback')).error.message).toContain('nodes policy facts role');
  await update();
  expect((await run('lb1', '--if-changed')).error).toBeNull();
  expect(await machine.read('/srv/out/motd')).toBe('web');
  // An update does not pass for an admin's having seen an edit by hand.
  expect(await admin.try('nodes rekey --yes')).toContain('edited by hand');
  expect(await admin.try("nodes policy resources 'class[x]' --yes")).toMatch(/write it with capitals.*exit 64/s);
  await addToPolicy('pined: [role]');
  expect((await update()).error.hint).toBe('Did you mean "pinned"?');
});

test('auto-rollback rejects a bad commit, and not one that came with a bad list', LONG, async () => {
  await startPool();
  await configure('lb1', { 'auto-rollback': true, 'health-check': '! grep -rq bad /srv/out/pool', 'health-wait': 0 });
  await run('lb1');
  await change('web1', { ...WEB, note: 'bad' });
  await update();
  await site.push('master', pool(80, '# A harmless change'));
  const { error } = await run('lb1');
  expect(error.message).toMatch(/node list has changed too. So \w+ is not rejected/);
  expect((await papply('lb1', 'status --json')).json.rejected).toEqual([]);

  await change('web1', WEB);
  await update();
  expect((await run('lb1')).error).toBeNull();
  await change('web1', { ...WEB, note: 'good' });
  await update();
  const commit = await site.push(
    'master',
    pool(80, "if $trusted['certname'] == 'lb1' { file { '/srv/out/pool/x': content => 'bad' } }"),
  );
  expect((await run('lb1')).error.message).toContain('is rejected');
  expect((await papply('lb1', 'status --json')).json.rejected).toMatchObject([{ commit }]);
});

test('a machine that comes from a server loses nothing to a list that is only partly filled', LONG, async () => {
  await site.push('master', pool());
  await add({ web1: WEB, lb1: {} });
  await machine.sh(`mkdir -p /srv/out/pool /srv/out/lb1/var/state; printf 80 | tee /srv/out/pool/web{1,2}
    echo '--- {}' >/srv/out/lb1/var/state/state.yaml`);
  expect((await papply('lb1', 'doctor')).stdout).toMatch(/has no source for them.*papply nodes update/s);
  expect((await run('lb1', '--noop')).error.hint).toContain('papply nodes update');
  expect((await update()).error.message).toContain('which lacks web1');
  await run('web1', '--noop');
  await update();
  const { error } = await run('lb1');
  expect(error.message).toMatch(/for the first time.*File\[\/srv\/out\/pool\/web2\]/s);
  expect((await papply('lb1', 'status --check')).stdout).toContain('the node list may lack exports');
  const plan = await papply('lb1', 'plan');
  expect(plan).toMatchObject({ code: 1, stdout: expect.stringContaining('File[/srv/out/pool/web2] would be removed') });
  expect(plan.stderr).toMatch(/A run would stop.*for the first time.*--ignore-losses/s);
  expect(await members()).toBe('web1:80\tweb2:80');
  await add({ web2: WEB });
  await run('web2', '--noop');
  await update();
  expect((await papply('lb1', 'plan')).code).toBe(0);
  expect((await run('lb1')).error).toBeNull();

  await admin.nodes('remove web2 --yes');
  await run('lb1');
  expect(await members()).toBe('web1:80');
  await machine.sh('echo {} >/srv/out/lb1/var/state/papply_uncollected.json; touch -d yesterday /srv/out/pool/old');
  expect((await run('lb1')).error.hint).toContain('--ignore-losses');
  expect((await run('lb1', '--ignore-losses')).error).toBeNull();
  expect(await members()).toBe('web1:80');
});

test("a collector's own resource wins over an export of the same name or path", LONG, async () => {
  const manifest = `define late() { file { '/srv/out/late': content => 'own'; 'mine': path => '/srv/out/later', content => 'own' } }
    node 'web1' {
      @@file {
        ['/srv/out/early', '/srv/out/late', '/srv/out/later', '/srv/out/free']: content => 'exported';
        'other title': path => '/srv/out/aliased', content => 'exported';
      }
    }
    node 'lb1' {
      File <<| |>> { mode => '0640' } -> notify { 'done': }
      file { ['/srv/out/early', '/srv/out/aliased']: content => 'own' }
      late { 'x': }
    }`;
  await startPool({ 'manifests/site.pp': manifest }, { web1: {} });
  expect(await machine.sh('cd /srv/out; grep -h "" early aliased late later free | paste -s; stat -c %a free')).toBe(
    'own\town\town\town\texported\n640',
  );
});
