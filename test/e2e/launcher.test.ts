import { expect, test } from 'vitest';
import { FACT_SPY, observe } from '../support/observe.js';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite({ allFacts: true });
const BYTECODE = `${STATE}/cache/bytecode`;

const SPY = {
  'manifests/site.pp': `spied { 'loaded by the autoloader': }
    file { '/srv/out/motd': content => spy() }
    exec { 'environment': command => '/bin/sh -c "(env | sort; umask; ls /proc/self/fd) > /srv/out/env"' }
    package { 'git': ensure => installed }
    ['one', 'two'].each |$word| { warning(inline_template('A warning, <%= @word %>')) }
    include spy::escape, spy::twice
    warning(literals('plain', "a\\tb\${1}", ['é', { key => /x/ }, 1.5, default], word, epp('spy/t.epp', { n => 2 }), @(END)))
      heredoc
      | END`,
  // The lexer warns of one, and validation of the other.
  'modules/spy/manifests/escape.pp': 'class spy::escape { $text = "\\q" }',
  'modules/spy/manifests/twice.pp': 'class spy::twice { $hash = { a => 1, a => 2 } }',
  'modules/spy/templates/t.epp': '<%- | $n | -%>\n<%= $n * 2 %> times',
  'modules/spy/lib/puppet/functions/literals.rb': `Puppet::Functions.create_function(:literals) do
    def literals(*values)
      (values + values.flatten).map { |value| [value, value.frozen?, (value.encoding if value.is_a?(String))] }.inspect
    end
  end`,
  'modules/spy/lib/puppet/type/spied.rb':
    '$type_loads = $type_loads.to_i + 1\nPuppet::Type.newtype(:spied) { newparam(:name) }',
  'modules/spy/lib/puppet/functions/spy.rb': `Puppet::Functions.create_function(:spy) do
    def spy
      require_relative '../type/spied'
      require 'puppet/provider/package/dpkg'
      "#{$type_loads} load, #{Puppet::Type.type(:package).providers.size} providers, #{TOPLEVEL_BINDING.local_variable_defined?(:cache)}, #{add_an_attribute}, #{reuse_an_inode}, #{install_a_gem}"
    end

    def add_an_attribute
      type = Puppet::Type.type(:spied)
      before = type.allattrs
      type.newparam(:late)
      type.allattrs - before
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

    def install_a_gem
      loader = Puppet::Util::Autoload
      environment = closure_scope.environment
      FileUtils.rm_f(spec = "#{Gem.user_dir}/specifications/late-1.gemspec")
      Gem.clear_paths
      before = loader.get_file('elsewhere/late', environment)
      FileUtils.mkdir_p([File.dirname(spec), folder = "#{Gem.user_dir}/gems/late-1/lib/elsewhere"])
      FileUtils.touch("#{folder}/late.rb")
      File.write(spec, Gem::Specification.new('late', '1').to_ruby)
      Gem.clear_paths
      [before, loader.load_file('elsewhere/late', environment), loader.files_to_load('elsewhere/', environment)].inspect
    ensure
      FileUtils.rm_f(spec)
    end
  end`,
  ...FACT_SPY,
};

test("the facts, the catalog, the report and the commands' environment are those of --stock", async () => {
  await site.push('master', SPY);
  // Puppet 8 would refuse the key that is given twice.
  await machine.sh(`rm -rf ${BYTECODE}; puppet config set strict warning`);
  const stock = await observe(machine, '--stock');
  expect(stock.catalog).toMatch(/1 load, .* \[:late\], new file loaded, \[nil, true, \[\W+elsewhere\/late.rb/);
  expect(stock.complaints.join()).toMatch(/Unrecognized escape.*more than once.*heredoc/s);
  // conda-forge's Ruby has no Augeas.
  if (!(await machine.exists('/opt/puppetlabs'))) expect(stock.facts.augeas.version).toMatch(/^\d/);
  expect(await machine.sh(`ls ${BYTECODE} 2>/dev/null || true`)).toBe('');

  expect(await observe(machine, '')).toEqual(stock);
  expect(Number(await machine.sh(`ls ${BYTECODE}/* | wc -l`))).toBeGreaterThan(500);
  expect(await machine.sh(`ls ${BYTECODE}/*`)).not.toMatch(/papply|spy|spied/);
  expect(await observe(machine, '')).toEqual(stock);
});

test("a file is parsed again only if its text has changed, and only the last run's code is kept", async () => {
  const parses = "${inline_template('<%= $parsed.join(%q( )) %>')}";
  const files = {
    'code/manifests/site.pp': `include one, two
      [1, 2].each |$n| { epp('one/looped.epp') }
      if find_file('/srv/outside.epp') { epp('/srv/outside.epp') epp('one/dropped.epp') }
      file { '/srv/out/motd': content => "\${one::word} \${two::word}: ${parses}" }`,
    'code/modules/one/manifests/init.pp': "class one { $word = 'old' }",
    // Ruby warns of this pattern whenever it is loaded.
    'code/modules/two/manifests/init.pp': "class two { $word = 'old' $pattern = /[o]ld]/ }",
    'code/modules/one/templates/looped.epp': 'text',
    'code/modules/one/templates/dropped.epp': 'hunter1',
    'outside.epp': 'hunter2',
    'code/modules/one/lib/facter/spy.rb': `$parsed ||= []
      module Spy def lex_file(file) $parsed << (file[/\\w+(?=.epp)/] || file[/one|two|site/]); super end end
      Puppet::Pops::Parser::Lexer2.prepend(Spy)`,
  };
  for (const [name, text] of Object.entries(files)) await machine.write(`/srv/${name}`, text);
  const run = async () => {
    const { code, output } = await machine.papply('run --dir /srv/code');
    expect(code, output).toBe(0);
    const kept = await machine.sh(`grep -aho 'hunter.' ${BYTECODE}/*/syntax-trees | uniq || true`);
    return { motd: await machine.read('/srv/out/motd'), warned: output.includes('without escape'), kept };
  };

  expect(await run()).toEqual({ motd: 'old old: site one two looped outside dropped', warned: true, kept: 'hunter1' });
  await machine.sh(`cd /srv/code/modules/two/manifests; cp -p init.pp /tmp
    sed -i 's/ld]/lds/; s/old/new/' init.pp; touch -r /tmp/init.pp init.pp`);
  expect(await run()).toEqual({ motd: 'old new: two outside', warned: false, kept: 'hunter1' });
  await machine.sh('rm /srv/outside.epp');
  expect(await run()).toEqual({ motd: 'old new: ', warned: false, kept: '' });
});

test('the tweaks that read what Puppet does are made, and step aside when it does something else', async () => {
  const methods = `[Puppet::Resource::Catalog.instance_method(:resources), Puppet::Type.method(:type),
    Puppet::Transaction::Report.indirection.method(:save), Facter::FactLoader.instance_method(:construct_reject_lists),
    Puppet::Type.method(:allattrs), Puppet::Util::Autoload.method(:gem_directories), Puppet::Util::Log.method(:create),
    Facter::Resolvers::Linux::Networking.method(:retrieve_network_info), Facter::Resolvers::SELinux.method(:retrieve_facts)]`;
  await site.push(
    'master',
    motd(`\${inline_template('<%= ${methods}.count { |each| each.source_location[0][/launcher/] } %>')}`),
  );
  await machine.sh('papply run');
  expect(await machine.read('/srv/out/motd')).toBe('9');

  // Each of these means what it did, but reads otherwise.
  await machine.sh(`edit() { sed -i "$2" "$(gem which $1)"; }
    edit puppet/resource/catalog 's/@resources.collect do/@resources.each.map do/'
    edit puppet/metatype/manager 's/@types.include? name/@types.key? name/'
    edit puppet/configurer 's/ignore_terminus: true/:ignore_terminus => true/'
    edit facter/framework/core/fact_loaders/fact_loader 's/#{blocked}/#{blocked.to_s}/'
    edit puppet/type 's/(parameters & .:provider.)/(parameters \\& %i[provider])/'
    edit puppet/pops/parser/evaluating_parser 's/:emit_warnings => true/emit_warnings: true/'
    edit puppet/util/autoload 's/def get_file(name, env)/def get_file(name, env, _more = nil)/'
    for name in linux/networking selinux; do edit facter/resolvers/$name 's/fact_name/name/g'; done
    papply run`);
  expect(await machine.read('/srv/out/motd')).toBe('0');
});

test("where the order of Facter's facts cannot be kept, plain Puppet runs in the launcher's place", async () => {
  await site.push('master', motd("${inline_template('<%= defined?(Papply::FACT_ORDER).inspect %>')}"));
  const rename = (from, to) =>
    `sed -i s/${from}/${to}/ $(dirname $(gem which facter))/facter/framework/core/fact_loaders/*.rb`;
  await machine.sh(rename('discover_classes', 'classes_of_os'));
  const { code } = await machine.papply('run');
  await machine.sh(rename('classes_of_os', 'discover_classes'));
  expect([code, await machine.read('/srv/out/motd')]).toEqual([0, 'nil']);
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
