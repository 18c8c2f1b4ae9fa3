import { afterEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { motd, PUPPET_RUBY, REPORT, useSite } from '../support/site.js';

const { site, machine } = useSite();

/** Makes a new "release" of Puppet, with a sed script for each of these libraries. */
async function changePuppet(edits) {
  for (const [library, script] of Object.entries(edits)) {
    await machine.sh(`file=$(gem which puppet/${library}); echo $file >>/srv/edited
      sed -E -i.before '${script}' $file; ! cmp -s $file $file.before`);
  }
}
const restorePuppet = () =>
  machine.sh('touch /srv/edited; for file in $(cat /srv/edited); do mv $file.before $file; done; rm /srv/edited');
afterEach(restorePuppet);

const REFRESHES = {
  'manifests/site.pp': `file { '/srv/out/conf': content => "$greeting" }
    ~> exec { 'restart': command => '/bin/touch /srv/out/restarted', refreshonly => true }
    exec { 'reload': command => '/bin/false', refreshonly => true, subscribe => File['/srv/out/conf'] }`,
  classify: '#!/bin/sh\necho "parameters: { greeting: hello }"\n',
};
const refreshesOf = ({ json }) => json.refreshes.map(({ resource, status, triggers }) => [resource, status, triggers]);

test('a run does what bare puppet apply does, with the launcher and with --stock', async () => {
  await site.push('master', {
    'hiera.yaml': 'version: 5\nhierarchy: [{ name: common, path: common.yaml }]',
    'data/common.yaml': 'app::port: 8080',
    'modules/app/files/logo': 'a logo',
    'modules/app/templates/conf.erb':
      'port <%= @port %> on <%= @facts["os"]["family"] %> for <%= @trusted["certname"] %>',
    'modules/app/manifests/init.pp': `class app(Integer $port) {
      file { '/srv/out/conf': content => template('app/conf.erb'), mode => '0640' }
      file { '/srv/out/logo': source => 'puppet:///modules/app/logo' }
      file { '/srv/out/keys': content => String([$facts['os'], $facts['networking'], $facts['identity']].map |$fact| { $fact.keys }) }
      file { '/srv/out/link': ensure => link, target => 'conf' }
      file { '/srv/out/held': content => 'no', noop => true } ~> Exec['spared']
    }`,
    'manifests/site.pp': `include app
      exec { default: refreshonly => true, path => '/bin';
        'restart': command => 'sh -c "echo once >>/srv/out/restarts"', subscribe => Class['app'];
        'spared': command => 'touch /srv/out/spared';
        'broken': command => 'false', subscribe => Exec['restart'] }
      exec { '/bin/false': } -> file { '/srv/out/skipped': content => 'no' }`,
  });
  await machine.sh('mkdir -p /srv/environments; ln -sfn /srv/site/work/puppet /srv/environments/master');
  const outcome = async (command) => {
    await machine.sh('rm -rf /srv/out/* /var/cache/puppet/state');
    const { code, stdout } = await machine.try(`${command} --detailed-exitcodes`);
    const report = parse((await machine.read(REPORT)).replace(/ !ruby\S+/g, ''));
    const resources = Object.entries(report.resource_statuses).map(([name, status]) => [
      name,
      ...['changed', 'failed', 'skipped', 'failed_to_restart'].filter((flag) => status[flag]),
      ...status.events.map(({ status, message }) => `${status}: ${message}`),
    ]);
    const counts = Object.fromEntries(report.metrics.resources.values.map(([name, , count]) => [name, count]));
    const files = await machine.sh(`cd /srv/out; find . -printf '%p %y %m %u %l\\n' | sort; grep -r '' . | sort`);
    return { seen: { code, files, resources, counts }, stdout };
  };

  const { seen: bare } = await outcome(
    'puppet apply --environmentpath /srv/environments --environment master /srv/environments/master/manifests',
  );
  expect(bare).toMatchObject({ code: 6, counts: { restarted: 1, failed_to_restart: 1, skipped: 1 } });
  expect(bare.files).toMatch(/conf:port 8080 on Debian for \S+\n.*keys:.*'family'.*\n.*logo:a logo\n.*restarts:once$/);
  for (const flag of ['', '--stock']) {
    const { seen, stdout } = await outcome(`papply run --json ${flag}`);
    expect(seen).toEqual(bare);
    const json = JSON.parse(stdout);
    expect(json.resources).toMatchObject({
      total: bare.counts.total,
      changed: bare.counts.changed,
      failed: 2,
      skipped: 1,
    });
    expect(json.refreshes.map(({ resource, status }) => [resource, status]).sort()).toEqual([
      ['Exec[broken]', 'failure'],
      ['Exec[restart]', 'success'],
      ['Exec[spared]', 'noop'],
    ]);
  }
});

test('--stock overrides no private method, and notices nothing when those are renamed', async () => {
  await changePuppet({
    'transaction/event_manager': 's/(process_callback|process_noop_events|add_callback_status_event)/new_\\1/g',
    'indirector/node/exec': 's/(translate|create_node|def execute)\\(/\\1_anew(/g',
    'parser/scope': 's/@(parent|symtable)/@new_\\1/g; s/attr_reader :parent/def parent() @new_parent end/',
  });
  await site.push('master', {
    ...REFRESHES,
    'manifests/spy.pp': `file { '/srv/out/private': content => spy() }
      file { '/srv/out/version': content => $serverversion }`,
    // The guard gives each override the visibility of Puppet's own method.
    'modules/spy/lib/puppet/functions/spy.rb': `Puppet::Functions.create_function(:spy) do
      def spy
        methods = ObjectSpace.each_object(Module).flat_map do |owner|
          owner.private_instance_methods(false).map { |name| owner.instance_method(name) }
        end
        ours = methods.select { |method| method.source_location&.first&.include?('/papply/') }
        ours.select { |method| method.owner.instance_of?(Module) && method.owner.name.nil? }.map(&:name).uniq.join(' ')
      end
    end`,
  });
  await site.configure({ enc: 'classify' });
  const run = await machine.papply('run --stock --json');
  expect(run.stderr).not.toContain('Warning');
  expect(refreshesOf(run)).toEqual([
    ['Exec[restart]', 'success', ['File[/srv/out/conf]']],
    ['Exec[reload]', 'failure', ['File[/srv/out/conf]']],
  ]);
  expect(await machine.read('/srv/out/conf')).toBe('hello');
  expect(await machine.read('/srv/out/version')).toMatch(/^\d+\./);
  expect(await machine.read('/srv/out/private')).toBe('initialize');
});

test('without a required patch, nothing is applied, monitoring is told, and the commit is not blamed', async () => {
  await site.push('master', motd('hello'));
  await changePuppet({ transaction: 's/stop_processing/halt/g' });
  for (const flag of ['', '--stock']) {
    const { code, json } = await machine.papply(`run --json ${flag}`);
    expect([code, json.commit, json.fallback]).toEqual([1, null, false]);
    expect(json.error).toMatchObject({
      stage: 'apply',
      message: expect.stringMatching(
        /^papply cannot stop between two resources with Puppet \d\S+: Puppet::Transaction#stop_processing\? is gone\.$/,
      ),
      hint: expect.stringContaining('Upgrade papply, or go back'),
    });
  }
  expect(await machine.exists('/srv/out/motd')).toBe(false);
  expect(await machine.read(REPORT)).toMatch(/^status: failed$[\s\S]*cannot stop between/m);
  expect((await machine.papply('status --json')).json.evidence.failedOn).toEqual([]);
  expect((await machine.papply('doctor')).stdout).toMatch(/^failed +puppet +papply cannot stop between/m);

  await restorePuppet();
  expect((await machine.papply('run')).code).toBe(0);
  expect(await machine.read('/srv/out/motd')).toBe('hello');
});

test('a plan, facts, diff and why are refused as well, and none of them answers', async () => {
  await site.push('master', motd('hello', "file { '/srv/out/eager': content => 'x', noop => false }"));
  await machine.write('/srv/out/web1.json', '{ "certname": "web1", "facts": { "kernel": "Linux" } }');
  const refusal = async (command) => {
    const { code, json } = await machine.papply(`${command} --json`);
    expect(code).toBe(1);
    return json.error.message;
  };
  const saved = '--dir /srv/site/work/puppet --facts /srv/out/web1.json';

  await changePuppet({
    type: 's/@resource.noop = false/@resource.instance_variable_set(:@noop, false)/',
    'parser/compiler': 's/evaluate_node_classes/evaluate_classifier/g',
  });
  expect(await refusal('plan')).toMatch(/^papply cannot keep a plan from changing the machine .*noop => false/);
  expect(await machine.exists('/srv/out/eager')).toBe(false);
  expect(await refusal(`why /srv/out/motd ${saved}`)).toMatch(/^papply cannot tell who included a class/);

  await changePuppet({
    'ssl/oids': 's/subtree_of/beneath/g',
    'pops/types/p_sensitive_type': 's/def unwrap$/def unwrap(key)/',
  });
  expect(await refusal('facts')).toMatch(/^papply cannot fill in \$trusted.*Puppet::SSL::Oids.subtree_of\? is gone/);
  expect(await refusal(`diff HEAD ${saved}`)).toMatch(/^papply cannot keep Sensitive .*unwrap takes other arguments/);
});

test.each([
  ['overrides', 'queue_events_for_resource', 'queue_events_for_resource is gone'],
  ['calls', 'queued_events', 'queued_events is gone'],
])(
  'without a method that an optional patch %s, a run warns once and still tells the truth',
  async (_, name, reason) => {
    await changePuppet({ 'transaction/event_manager': `s/${name}/renamed/g` });
    await site.push('master', REFRESHES);
    await site.configure({ enc: 'classify' });

    const plan = await machine.papply('plan');
    expect(plan.stdout).toMatch(
      /Exec\[restart\] would be refreshed\s+triggered by resources that Puppet does not name/,
    );
    expect(plan.stdout).toContain('2 to refresh');

    const run = await machine.papply('run --json');
    expect(run.stderr.match(/^.*papply cannot.*$/gm)).toEqual([
      expect.stringMatching(`^Warning: papply cannot tell what triggers a refresh with Puppet .*${reason}`),
    ]);
    expect(run.code).toBe(4);
    expect(refreshesOf(run)).toEqual([
      ['Exec[restart]', 'success', []],
      ['Exec[reload]', 'failure', []],
    ]);
    expect(await machine.exists('/srv/out/restarted')).toBe(true);
  },
);

test('a patch for speed is left out without a word', async () => {
  const patched = `[Puppet::Util::Autoload.method(:mark_loaded), Puppet::Confine.method(:test),
    Puppet::Transaction::Persistence.instance_method(:enabled?)].map { |each| each.source_location[0].include?("papply") }`;
  await site.push('master', motd(`\${inline_template('<%= ${patched} %>')}`));
  await changePuppet({
    'util/autoload': 's/def mark_loaded\\(name, file/&, quiet = false/',
    confine: 's/@tests/@known/g',
  });
  const { code, stderr } = await machine.papply('run');
  expect([code, await machine.read('/srv/out/motd')]).toEqual([0, '[false, false, true]']);
  expect(stderr).not.toContain('Warning');
});

test.each([
  ['m(a)', 'm(a)', true],
  ['m(a, b = 1, c: 2)', 'm(a, *)', true],
  ['m(a, b = 1)', 'm(a)', false],
  ['m(a, c: 2)', 'm(a)', false],
  ['m(a = 1)', 'm(a, *)', false],
  ['m(a)', 'm(a, b = 1)', false],
  ['other(a)', 'm(a)', false],
])('where Puppet has %s, a patch with %s is made whole or not at all', async (theirs, ours, isMade) => {
  const script = `require '/opt/checkout/src/puppet/ruby/patch'
    module Included; def first; end; end
    class Base; include Included; end
    class Target < Base; def ${theirs}; end; end
    patch = Papply::Patch.speed do
      override(Included) { def first() [:patched, *super] end }
      override(Target) { def ${ours}; super; end }
    end
    Target.new.m(1, 2, c: 3) if ${theirs.includes('b = 1, c')}
    p [patch.active?, Target.new.first]`;
  expect(await machine.sh(PUPPET_RUBY, { input: script })).toBe(isMade ? '[true, [:patched]]' : '[false, nil]');
});
