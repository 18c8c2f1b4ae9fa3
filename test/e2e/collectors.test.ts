import { expect, test } from 'vitest';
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
  const kept = await withAlder();
  expect(kept).toMatch(/known_hosts\n.*pool\nalder.cfg/);
  const commit = await site.push('master', code(COLLECTORS), { before });

  // A look at what would go allows nothing.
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
  // The second run goes by papply's own note, and the third by the log, as after an upgrade from 1.1.0.
  for (const prepare of ['', '', `rm ${PUPPET_STATE}/papply_*`]) {
    await Promise.all([stray(), machine.sh(prepare)]);
    expect((await run()).error).toBeNull();
    expect(await machine.exists('/srv/out/watched/stray')).toBe(false);
  }
});
