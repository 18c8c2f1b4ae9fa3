import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { motd, REPORT, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite({ allFacts: true });
const BYTECODE = `${STATE}/cache/bytecode`;

/** Facts that differ from one moment to the next. */
const RESTLESS = /uptime|load_averages|^memory|^swap|^mountpoints$|^processors$|^_timestamp$/;

const SPY = {
  'manifests/site.pp': `spied { 'loaded by the autoloader': }
    file { '/srv/out/motd': content => spy() }
    exec { 'environment': command => '/bin/sh -c "(env | sort; umask; ls /proc/self/fd) > /srv/out/env"' }
    package { 'git': ensure => installed }
    warning('A warning')`,
  'modules/spy/lib/puppet/type/spied.rb':
    '$type_loads = $type_loads.to_i + 1\nPuppet::Type.newtype(:spied) { newparam(:name) }',
  'modules/spy/lib/puppet/functions/spy.rb': `Puppet::Functions.create_function(:spy) do
    def spy
      require_relative '../type/spied'
      require 'puppet/provider/package/dpkg'
      "#{$type_loads} load, #{Puppet::Type.type(:package).providers.size} providers, #{reuse_an_inode}"
    end

    def reuse_an_inode
      File.write('/srv/out/old.rb', '')
      Puppet::Util::Autoload.mark_loaded('old', '/srv/out/old.rb')
      sleep 0.05
      File.rename('/srv/out/old.rb', '/srv/out/new.rb')
      File.write('/srv/out/new.rb', '$new_file = "new file loaded"')
      require '/srv/out/new.rb'
      $new_file
    end
  end`,
  'modules/spy/lib/puppet/reports/spy.rb': `Puppet::Reports.register_report(:spy) do
    def process
      File.write('/srv/out/facts', Puppet::Node::Facts.indirection.find(Puppet[:certname]).values.to_json)
    end
  end`,
};

async function observe(args) {
  await machine.sh('rm -rf /srv/out/* /var/cache/puppet/state');
  const { code, output } = await machine.papply(`run ${args} -- --reports spy --graph --graphdir /srv/out/graphs`);
  expect(code, output).toBe(0);
  const facts = Object.entries(JSON.parse(await machine.read('/srv/out/facts')));
  const varying = /time$|^corrective_change$|uuid$|^metrics$/;
  const report = JSON.stringify(
    parse((await machine.read(REPORT)).replace(/ !ruby\S+/g, '')),
    (key, value) => (varying.test(key) ? undefined : value),
    1,
  );
  return {
    factNames: facts.map(([name]) => name).sort(),
    facts: Object.fromEntries(facts.filter(([name]) => !RESTLESS.test(name))),
    catalog: await machine.sh('cat /srv/out/graphs/{resources,expanded_relationships}.dot /srv/out/motd'),
    report: report.replace(/in [\d.]+ seconds/g, ''),
    complaints: output.match(/^.*warning.*$/gim),
    environment: await machine.read('/srv/out/env'),
  };
}

test("the facts, the catalog, the report and the commands' environment are those of --stock", async () => {
  await site.push('master', SPY);
  await machine.sh(`rm -rf ${BYTECODE}`);
  const stock = await observe('--stock');
  expect(stock.catalog).toMatch(/1 load, .* new file loaded/);
  expect(stock.facts.augeas.version).toMatch(/^\d/);
  expect(await machine.sh(`ls ${BYTECODE} 2>/dev/null || true`)).toBe('');

  expect(await observe('')).toEqual(stock);
  expect(Number(await machine.sh(`ls ${BYTECODE}/* | wc -l`))).toBeGreaterThan(500);
  expect(await machine.sh(`ls ${BYTECODE}/*`)).not.toMatch(/papply|spy|spied/);
  expect(await observe('')).toEqual(stock);
});

test('a cache that is damaged, outdated or cannot be written is ignored', async () => {
  await site.push('master', motd("${inline_template('<%= Puppet.respond_to?(:upgraded) %>')}"));
  const applied = async () => {
    await machine.sh('rm -f /srv/out/motd');
    expect((await machine.papply('run')).code).toBe(0);
    return machine.read('/srv/out/motd');
  };
  expect(await applied()).toBe('false');
  const before = await machine.sh(`ls ${BYTECODE}`);

  await machine.sh(`for file in ${BYTECODE}/*/*%puppet%util%*; do printf XXXXXXXX | dd of=$file bs=1 seek=300 conv=notrunc status=none; done
    echo 'def Puppet.upgraded; end' >> $(gem which puppet/version)
    mount --bind -o ro ${BYTECODE} ${BYTECODE}`);
  expect(await applied()).toBe('true');

  await machine.sh(`umount ${BYTECODE}; touch /usr/bin/puppet`);
  expect(await applied()).toBe('true');
  expect((await machine.sh(`ls ${BYTECODE}`)).split('\n')).toEqual([expect.not.stringContaining(before)]);
});

test("Puppet's paths are asked for once, and again when puppet.conf changes", async () => {
  await site.push('master', motd('hello'));
  await machine.write('/srv/wrapper', '#!/bin/sh\necho $1 >> /srv/out/starts\nexec puppet "$@"', '755');
  await site.configure({ puppet: '/srv/wrapper' });
  await machine.sh('papply disable; papply enable; papply status');
  await machine.write('/etc/puppet/puppet.conf', '[agent]\nclassfile = /srv/out/classes.txt\n');
  expect((await machine.papply('run')).code).toBe(0);
  expect(await machine.read('/srv/out/starts')).toBe('config\nconfig\napply\n');
  expect(await machine.exists('/srv/out/classes.txt')).toBe(true);
});
