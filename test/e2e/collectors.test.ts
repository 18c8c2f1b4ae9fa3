import { expect, onTestFinished, test } from 'vitest';
import { PUPPET_STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const run = async (args = '') => (await machine.papply(`run --json ${args}`)).json;
const MODULES = '/opt/checkout/.cache/real-site/modules';
const before = `cp -rL ${MODULES}/{concat,sshkeys_core} modules; git add -A`;

const PURGE = "file { '/srv/out/watched': ensure => directory, recurse => true, purge => true }";
const code = (more) => ({
  'modules/watch/manifests/init.pp': `class watch {
    ${PURGE}
    concat_file { '/srv/out/watched/pool': }
    concat_fragment { 'head': target => '/srv/out/watched/pool', content => "pool\\n" }
    resources { 'sshkey': purge => true }
  }`,
  'modules/watch/manifests/member.pp': `define watch::member {
    concat_fragment { $title: target => '/srv/out/watched/pool', content => "$title\\n" }
  }`,
  'manifests/site.pp': `include watch\n${more}`,
});
const COLLECTORS = 'File <<| |>>\nSshkey <<| |>>\nWatch::Member <<| |>>\nNotify <<| |>>';
/** What a server's catalog had in the collectors' place. */
const COLLECTED = `file { '/srv/out/watched//alder.cfg': content => 'x' }
  sshkey { 'alder': type => 'ssh-ed25519', key => 'AAAA' }
  watch::member { 'alder': }`;
const withAlder = () => machine.sh('grep -rl alder /etc/ssh/ssh_known_hosts /srv/out || true; ls /srv/out/watched');

test('no run deletes what was collected, until the site says that collectors are meant to find nothing', async () => {
  await site.push('master', code(COLLECTED), { before });
  expect((await run()).error).toBeNull();
  // As if a former agent had done that, with other packages, and its state had since been damaged.
  await machine.sh(`rm -r ${PUPPET_STATE}/papply_* ${PUPPET_STATE}/state.yaml /var/lib/papply/history`);
  await machine.write('/var/lib/puppet/state/state.yaml', ': [ {');
  onTestFinished(() => machine.sh('rm /var/lib/puppet/state/state.yaml'));
  const kept = await withAlder();
  expect(kept).toMatch(/known_hosts\n.*pool\nalder.cfg/);

  // A run that has the collectors, but purges nothing yet, allows nothing.
  await site.push('master', { ...code(''), 'manifests/site.pp': COLLECTORS }, { before });
  expect((await run()).error).toBeNull();
  const commit = await site.push('master', code(COLLECTORS), { before });

  // Nor does a look at what would go.
  expect(await run('--noop --no-storeconfigs')).toMatchObject({ error: null, resources: { pending: 3 } });
  const stopped = await run();
  expect(stopped).toMatchObject({ exitCode: 1, commit: null, fallback: false, error: { kind: 'no-collector-source' } });
  expect(stopped.error.message.split('\n').sort()).toEqual([
    '  File <<| |>> at manifests/site.pp:2',
    '  File[/srv/out/watched/alder.cfg]',
    '  Sshkey <<| |>> at manifests/site.pp:3',
    expect.stringMatching(/^ {2}Sshkey\[alder/),
    '  Watch::Member <<| |>> at manifests/site.pp:4',
    '  lines of /srv/out/watched/pool',
    expect.stringContaining('would delete'),
    expect.stringContaining('have no source'),
  ]);
  expect(stopped.error.hint).toMatch(/"puppetdb".*"storeconfigs: false"/);
  expect((await machine.papply('plan --stock --json')).json.error).toEqual(stopped.error);
  expect(await withAlder()).toBe(kept);
  expect((await machine.papply('status --json')).json.evidence.failedOn).not.toContain(commit);
  expect((await machine.papply('status --check')).stdout).toContain('its exported resources have no source');

  await site.configure({ storeconfigs: true });
  expect((await run()).error).toMatchObject({ kind: 'no-collector-source', message: expect.stringMatching(/plugins/) });

  await site.configure({ storeconfigs: false });
  expect(await run()).toMatchObject({ error: null, commit });
  expect(await withAlder()).toBe('pool');
});

test('a new machine goes ahead, and so does one that runs that way already', async () => {
  const stray = () => machine.write('/srv/out/watched/stray', '');
  await machine.write('/srv/out/pool', "A package's default\n");
  const collecting = "File <<| |>> Concat_fragment <<| |>> concat_file { '/srv/out/pool': }";
  await site.push(
    'master',
    { 'manifests/purge.pp': PURGE, 'manifests/site.pp': collecting, 'modules/.keep': '' },
    { before },
  );
  // The second run goes by papply's own note, and the third by the history, as after an upgrade from 1.1.0.
  for (const prepare of ['', '', `rm ${PUPPET_STATE}/papply_*`]) {
    await Promise.all([stray(), machine.sh(prepare)]);
    expect((await run()).error).toBeNull();
    expect(await machine.exists('/srv/out/watched/stray')).toBe(false);
  }
});

test('a collector that takes the place of plain resources is stopped, but only for its own type', async () => {
  const push = (more) => site.push('master', { 'manifests/site.pp': `${PURGE}\n${more}` });
  await push("file { ['/srv/out/watched/a', '/srv/out/watched/b']: content => '' }");
  expect((await run()).error).toBeNull();
  await push("file { '/srv/out/watched/b': content => '' } define member {} Member <<| |>>");
  expect((await run()).error).toBeNull();
  await push('File <<| |>>');
  expect((await run()).error.kind).toBe('no-collector-source');
  expect(await machine.sh('ls /srv/out/watched')).toBe('b');
});

test("a package's own file is no loss, but a changed one is, and so is a purge that cannot be checked", async () => {
  await machine.sh(`mkdir -p /tmp/p/DEBIAN /tmp/p/srv/out/watched; cd /tmp/p
    printf 'Package: watch\\nVersion: 1\\nArchitecture: all\\n' >DEBIAN/control
    touch srv/out/watched/{default,changed}; dpkg-deb -b . ../p.deb; dpkg -i ../p.deb
    echo collected >/srv/out/watched/changed`);
  onTestFinished(() => machine.sh('dpkg --purge watch'));
  await machine.write(`${PUPPET_STATE}/state.yaml`, '--- {}');
  await machine.sh('mkdir /srv/out/late; touch /srv/out/late/{a,b}');
  const late = "file { '/srv/out/late': recurse => true, purge => true, max_files => 1 }";
  await site.push('master', { 'manifests/site.pp': `${PURGE} ${late} File <<| |>>` });
  expect((await run()).error.message.split('before:\n')[1].split('\n')).toEqual([
    '  File[/srv/out/watched/changed]',
    '  what File[/srv/out/late] purges (could not be checked)',
  ]);
});
