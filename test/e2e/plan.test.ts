import { expect, test } from 'vitest';
import { gated, openGate, reachGate } from '../support/gate.js';
import { until } from '../support/machine.js';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();

test('a plan shows values and diffs, hides secrets, and leaves every trace of the last run alone', async () => {
  const files = (word, more = '') =>
    motd(
      `same\\n${word}\\n`,
      `file { '/srv/out/secret': content => Sensitive('s3cret-${word}') }
      file { '/srv/out/quiet': content => 's3cret-${word}', show_diff => false, mode => '${word === 'old' ? '0644' : '0600'}' }
      ${more}`,
    );
  await site.configure({ 'report-url': 'http://autoserver/reports', noop: false });
  await site.push('master', files('old'));
  await machine.papply('run');
  await machine.papply('disable');
  await site.push(
    'master',
    files('new', "class extra { file { '/srv/out/fresh': content => 'x', noop => false } } include extra"),
  );
  const traces = () =>
    machine.sh(
      `find /srv/out /srv/site/reports /var/cache/puppet/{state,public} ${STATE}/{history,environments,applied.json,status.json} ! -type d -printf '%p %l %C@\\n'`,
    );
  const before = await traces();

  const { code, stdout, output } = await machine.papply('plan --detailed-exitcodes');
  expect(code).toBe(2);
  expect(stdout).toMatch(/~ File\[\/srv\/out\/motd\] would be changed\n +content:\n +@@.*\n +same\n +-old\n +\+new\n/);
  expect(stdout).toContain('mode: 0644 → 0600');
  expect(stdout).toMatch(/\+ File\[\/srv\/out\/fresh\] would be created\n +ensure: absent → file\n +content:\n +\+x\n/);
  expect(stdout).toMatch(/Plan for master at \w{7} "Change master": 4 to change, 0 failing/);
  expect(output).not.toContain('s3cret');

  const plain = await machine.papply('plan --json -- --no-noop');
  expect(plain.json).toMatchObject({ outcome: 'pending', exitCode: 0, noop: true, resources: { pending: 4 } });
  expect(plain.output).not.toMatch(/\+new|\+x/);
  const withDiffs = await machine.papply('plan --json --diff');
  expect(withDiffs.json.changes[0].diff).toContain('+new');
  expect(withDiffs.output).not.toContain('s3cret');

  await site.push('master', { 'manifests/site.pp': 'include broken' });
  expect((await machine.papply('plan --json')).json).toMatchObject({
    exitCode: 1,
    fallback: false,
    error: { stage: 'compile' },
  });
  expect(await traces()).toBe(before);
  expect(await machine.exists(`${STATE}/environments/master/manifests/site.pp`)).toBe(true);
});

const REFRESHING = `
  define job($command = "/usr/bin/touch /srv/out/did-\${title}") {
    exec { $title: command => $command, refreshonly => true }
  }
  define daemon($running, $wanted = undef) {
    service { $title: ensure => $wanted, provider => base, hasstatus => true,
      status => "/bin/\${running} && test ! -e /srv/stopped-\${title}", stop => "/usr/bin/touch /srv/stopped-\${title}",
      start => '/bin/true', restart => "/usr/bin/touch /srv/out/did-\${title}" }
  }
  class conf { file { '/srv/out/conf': content => 'x' } file { '/srv/out': ensure => directory } }
  class app {
    job { 'first': } ~> job { 'second': }
    daemon { 'up': running => true, wanted => running; 'starting': running => false, wanted => running;
      'stopping': running => true, wanted => stopped; 'found-up': running => true; 'found-down': running => false }
    package { 'bash': }
  }
  include conf, app
  Class['conf'] ~> Class['app']
  Service['found-down'] ~> job { 'beyond': }
  Exec['second'] ~> job { 'broken': command => '/bin/false' }
  File['/srv/out/conf'] -> job { 'only-ordered': }
  file { '/srv/out/held': content => 'x', noop => true } ~> job { 'held': }
  File['/srv/out/held'] ~> Service['up']
  Integer[1, 11].each |$n| { file { "/srv/out/\${n}": content => '' } ~> Job['busy'] }
  job { 'busy': }`;

test.each(['', '--stock'])('a plan names the refreshes that the run then makes, and their triggers %s', async (how) => {
  await machine.sh('mkdir -p /srv/out');
  await site.push('master', { 'manifests/site.pp': REFRESHING });
  const byName = ({ refreshes }) =>
    Object.fromEntries(refreshes.map(({ resource, status, triggers }) => [resource, [status, ...triggers.sort()]]));
  const conf = 'File[/srv/out/conf]';
  const held = 'File[/srv/out/held]';
  const expected = (status) => ({
    'Exec[first]': [status, conf],
    'Exec[second]': [status, 'Exec[first]', conf],
    'Exec[beyond]': [status, conf],
    'Exec[broken]': [status, 'Exec[second]'],
    'Exec[held]': ['noop', held],
    'Exec[busy]': [status, ...Array(10).fill(expect.stringMatching(/^File\[\/srv\/out\/\d+\]$/))],
    'Service[up]': [status, conf],
    'Service[found-up]': [status, conf],
  });

  const plan = await machine.papply(`plan --json ${how}`);
  expect(byName(plan.json)).toEqual({ ...expected('noop'), 'Service[up]': ['noop', conf, held] });
  expect(await machine.sh('ls /srv/out')).toBe('');

  const run = await machine.papply(`run --json --verbose ${how}`);
  expect(byName(run.json)).toEqual({ ...expected('success'), 'Exec[broken]': ['failure', 'Exec[second]'] });
  expect(run.output).not.toContain('Caching catalog');
  const done = (await machine.sh('cd /srv/out; echo did-*')).trim();
  expect(done).toBe('did-beyond did-busy did-first did-found-up did-second did-up');
  const { stdout } = await machine.papply('show');
  expect(stdout).toContain(`Service[up]: triggered by ${conf}\n`);
  expect(stdout).toContain('Exec[broken]: failed, triggered by Exec[second]\n');
  expect(stdout).toMatch(/Exec\[busy\]: triggered by .* and more\n/);
});

test('a plan whose only effect is a refresh has changes', async () => {
  const manifest = `file { '/srv/watched': audit => content } ~> exec { 'reboot': command => '/bin/true', refreshonly => true }`;
  await site.push('master', { 'manifests/site.pp': manifest });
  await machine.sh('echo old >/srv/watched');
  await machine.papply('run');
  await machine.sh('echo new >/srv/watched');
  const { code, stdout } = await machine.papply('plan --detailed-exitcodes');
  expect(stdout).toContain('* Exec[reboot] would be refreshed\n    triggered by File[/srv/watched]\n');
  expect(stdout).toContain('0 to change, 1 to refresh, 0 failing');
  expect(code).toBe(2);
});

test("a new file's content is shown by the rules of a diff", async () => {
  await machine.sh(`mkdir /srv/from /srv/from/tree; cd /srv/from; echo s3cret >secret; echo leaf >tree/leaf
    printf 'a\\0b' >binary; printf 'caf\\351' >latin; head -c 5000000 <(yes aéé) >huge`);
  await site.push('master', {
    'modules/app/files/conf': 'from the module\n',
    'manifests/site.pp': `file {
      '/srv/text': content => "één\\n\\ntwo\\n";
      '/srv/module': source => 'puppet:///modules/app/conf';
      '/srv/tree': source => '/srv/from/tree', recurse => true;
      '/srv/binary': source => '/srv/from/binary';
      '/srv/latin': source => '/srv/from/latin';
      '/srv/huge': source => '/srv/from/huge';
      '/srv/empty': ensure => file;
      '/srv/sensitive': content => Sensitive('s3cret');
      '/srv/sensitive-source': source => Sensitive('/srv/from/secret');
      '/srv/deferred': content => Deferred('new', [Sensitive, 's3cret']);
      '/srv/quiet': content => 's3cret', show_diff => false;
      '/srv/quiet-tree': source => '/srv/from', recurse => true, show_diff => false;
    }`,
  });
  const { json, output } = await machine.papply('plan --json --diff --verbose');
  expect(json.error).toBeNull();
  expect(Object.fromEntries(json.changes.flatMap(({ resource, diff }) => (diff ? [[resource, diff]] : [])))).toEqual({
    'File[/srv/text]': '+één\n+\n+two\n',
    'File[/srv/module]': '+from the module\n',
    'File[/srv/tree/leaf]': '+leaf\n',
    'File[/srv/binary]': '(binary)',
    'File[/srv/latin]': '(binary)',
    'File[/srv/huge]': expect.stringMatching(/^\+aéé\n[\s\S]{100000,200000}…$/),
  });
  expect(json.changes.filter(({ from }) => from !== 'absent')).toEqual([]);
  expect(output).not.toContain('s3cret');
});

test('a plan waits for a run in progress, takes the branch that it is asked for, and says how to keep $environment', async () => {
  const failsIfMerged = "if $environment == 'master' { file { '/srv/out/x': source => 'puppet:///modules/no/x' } }";
  await site.push('canary', motd('${environment}', failsIfMerged));
  await site.push('master', gated());
  await machine.papply('pin master');
  const run = await machine.start('papply run');
  await reachGate(machine);
  const plan = await machine.start('papply plan --branch canary');
  await until(async () => (await plan.output()).includes('Waiting for'));
  await openGate(machine);
  await run.ended();
  const { code, output } = await plan.ended();
  expect([code, output]).toEqual([0, expect.stringMatching(/-finished[\s\S]*\+canary/)]);

  const [, cure] = /Anything that uses \$environment .*\n.*add: (--environment master)\n$/.exec(output);
  const merged = await machine.papply(`plan --branch canary ${cure}`);
  expect(merged.stdout).toContain('+master');
  expect(merged.output).not.toContain('$environment');
  expect(merged.output.match(/Could not retrieve information/g), merged.output).toHaveLength(1);
});
