import { expect, test } from 'vitest';
import { names, useDeveloper } from '../support/developer.js';

const { asRoot, asDev, edit, commit, diff } = useDeveloper();

const factsFiles = (nodes) =>
  Object.fromEntries(Object.entries(nodes).map(([name, facts]) => [`${name}.json`, JSON.stringify(facts)]));

const SITE = {
  'environment.conf': 'modulepath = site\n',
  'hiera.yaml': `version: 5
hierarchy:
  - { name: Secrets, path: secrets.eyaml, lookup_key: eyaml_lookup_key, options: { pkcs7_private_key: /etc/none.pem } }
  - { name: Common, path: common.yaml }`,
  'data/common.yaml':
    'web::port: 80\nweb::token: first-token\nlookup_options: { web::token: { convert_to: Sensitive } }',
  'data/secrets.eyaml': 'web::key: ENC[PKCS7,b2xk]\nweb::other: >\n  ENC[PKCS7,c2Ft\n  ZQ==]\n',
  'bin/classify': '#!/bin/sh\necho "parameters: { tier: gold }"\n',
  'manifests/site.pp': `node /^web/ { include web }
node 'quiet' { file { '/etc/path': content => "\${settings::environmentpath} \${settings::modulepath}" } }
node 'old' { include role::gone }
node 'mended' { fail('Not yet') notify { 'now': } }
node 'gold' { notify { $tier: } }
node default { include "role::\${trusted['certname']}" }`,
  'site/web/manifests/init.pp': `class web ($port, $token, $key, $other) {
  web::site { 'shop': port => $port, notify => Service['nginx'] }
  service { 'nginx': ensure => running }
  service { 'idle': subscribe => File['/etc/motd'] }
  file { '/etc/motd': content => "Hello\\n", backup => false }
  file { '/etc/banner': source => 'puppet:///modules/web/banner' }
  file { '/etc/tools': source => 'puppet:///modules/web/tools', recurse => true, purge => true }
  file { ['/etc/gone', '/etc/tools/extra']: content => "old\\n" }
  file { '/etc/token': content => $token }
  file { '/etc/unwrapped': content => "port \${port} token \${token.unwrap}\\n" }
  $pem = Sensitive("BEGIN\\nMIIEvQIBADANBgkqhkiG\${port}\\nEND")
  file { '/etc/indented': content => $pem.unwrap.regsubst('^', '  ', 'G') }
  file { '/etc/key': content => $key }
  file { '/etc/other': content => $other }
  file { '/etc/later': content => Deferred('upcase', ['x']), mode => Deferred('join', [['06', '44']]) }
  user { 'shop': password => "hash\${port}" }
  exec { '/bin/true': user => 'shop' }
  @@notify { "peer \${port}": }
  Notify <<| |>>
}`,
  'site/web/manifests/site.pp':
    'define web::site ($port) { file { "/etc/${title}.conf": content => "listen ${port}\\n" } }',
  'site/web/files/banner': 'one\ntwo\n',
  'site/web/files/tools/a': 'a\n',
  'site/web/files/tools/b': 'b\n',
  'site/web/lib/facter/rack.rb': "Facter.add(:rack) { setcode { 'a' } }",
  'site/role/manifests/syntax.pp': 'class role::syntax { }',
  'site/role/manifests/cycle.pp': "class role::cycle { file { ['/srv/a', '/srv/a/b']: ensure => directory } }",
  'site/role/manifests/source.pp': 'class role::source { }',
  'site/role/manifests/mode.pp': 'class role::mode { }',
};

test('an ordinary user sees what an uncommitted edit does to each node, with no secret and no trace', async () => {
  await commit('site', SITE);
  const plain = ['web1', 'web2', 'quiet', 'old', 'mended', 'syntax', 'cycle', 'source', 'mode'];
  await edit('nodes', {
    ...factsFiles(Object.fromEntries(plain.map((name) => [name, { kernel: 'Linux' }]))),
    'saved.json': JSON.stringify({
      certname: 'gold',
      facts: { kernel: 'Linux' },
      classifier: { pathInRepository: 'bin/classify', answer: 'parameters: { tier: stale }' },
    }),
  });
  await edit('site', {
    'data/common.yaml': SITE['data/common.yaml'].replace('80', '8080').replace('first', 'second'),
    'data/secrets.eyaml': 'web::key: ENC[PKCS7,bmV3]\nweb::other: ENC[PKCS7,c2FtZQ==]\n',
    'bin/classify': SITE['bin/classify'].replace('gold', 'silver'),
    'manifests/site.pp': `\n${SITE['manifests/site.pp'].replace("fail('Not yet')", '')}`,
    'site/web/manifests/init.pp': SITE['site/web/manifests/init.pp']
      .replace("['/etc/gone', '/etc/tools/extra']", "'/etc/new'")
      .replace('backup => false', "backup => '.bak'"),
    'site/web/files/banner': 'one\nthree\n',
    'site/web/files/tools/c': 'c\n',
    'site/web/lib/facter/rack.rb': "Facter.add(:rack) { setcode { 'b' } }",
    'site/role/manifests/syntax.pp': 'class role::syntax { file { }',
    // The cycle closes only through what Puppet requires by itself.
    'site/role/manifests/cycle.pp': `class role::cycle {
      file { ['/srv/a', '/srv/a/b']: ensure => directory }
      File['/srv/a/b'] -> notify { 'between': } -> File['/srv/a'] }`,
    'site/role/manifests/source.pp': "class role::source { file { '/etc/x': source => 'puppet:///modules/web/nope' } }",
    'site/role/manifests/mode.pp': "class role::mode { file { '/etc/x': mode => 'wide' } }",
  });
  const disk = () => asRoot('find /home/dev /tmp /var/tmp /etc -xdev -user dev -printf "%p %T@\\n" | sort');
  const before = await disk();

  const { code, output, json, nodes } = await diff('site/data', '--facts ~/nodes');
  expect(code, output).toBe(1);
  expect(await disk()).toBe(before);
  expect(Object.fromEntries(json.nodes.map(({ node, state }) => [node, state]))).toEqual({
    ...{
      web1: 'changed',
      web2: 'changed',
      gold: 'changed',
      quiet: 'unchanged',
      old: 'already-broken',
      mended: 'mended',
    },
    ...{ syntax: 'broken', cycle: 'broken', source: 'broken', mode: 'broken' },
  });
  expect(nodes.syntax.error.message).toMatch(/Syntax error.*\(file: site\/role\/manifests\/syntax.pp\)/);
  expect(nodes.cycle.error.message).toMatch(/dependency cycle: .*Notify\[between\]/);
  expect(nodes.source.error.message).toContain('puppet:///modules/web/nope');
  expect(nodes.mode.error.message).toMatch(/mode.*wide/);
  expect([names(nodes.gold.removed), names(nodes.gold.added)]).toEqual([['Notify[gold]'], ['Notify[silver]']]);

  const { added, removed, changed, refreshes } = nodes.web1;
  expect(names(added)).toEqual(['@@Notify[peer 8080]', 'File[/etc/new]']);
  expect(removed.map(({ resource, takenAwayBy }) => [resource, takenAwayBy])).toEqual([
    ['@@Notify[peer 80]', null],
    ['File[/etc/gone]', null],
    ['File[/etc/tools/extra]', 'File[/etc/tools]'],
  ]);
  const placeholder = expect.stringMatching(/^-eyaml-secret-\w+\n\+eyaml-secret-\w+$/m);
  expect(Object.fromEntries(changed.map(({ resource, changes }) => [resource, changes]))).toEqual({
    'File[/etc/banner]': [{ parameter: 'content', diff: '@@ -1,2 +1,2 @@\n one\n-two\n+three' }],
    'File[/etc/indented]': [{ parameter: 'content', hidden: true }],
    'File[/etc/key]': [{ parameter: 'content', diff: placeholder }],
    'File[/etc/motd]': [{ parameter: 'backup', from: false, to: '.bak' }],
    'File[/etc/shop.conf]': [{ parameter: 'content', diff: '@@ -1,1 +1,1 @@\n-listen 80\n+listen 8080' }],
    'File[/etc/token]': [{ parameter: 'content', hidden: true }],
    'File[/etc/tools]': [{ parameter: 'content', path: 'c', diff: '+c' }],
    'File[/etc/unwrapped]': [{ parameter: 'content', diff: expect.stringContaining('+port 8080 token [redacted]') }],
    'User[shop]': [{ parameter: 'password', hidden: true }],
  });
  expect(refreshes).toEqual([{ resource: 'Service[nginx]', triggers: ['File[/etc/shop.conf]'] }]);
  expect(json.plugins).toEqual({ facts: ['web/lib/facter/rack.rb'] });
  expect(json.gaps).toContainEqual({ message: expect.stringContaining('Notify <<| |>>'), nodes: ['web1', 'web2'] });
  expect(output).not.toMatch(/(first|second)-token|hash80|MIIE|papply-scratch/);

  const text = await asDev(
    'site',
    'papply diff --facts ~/nodes/web1.json --facts ~/nodes/web2.json --detailed-exitcodes',
  );
  expect(text.code, text.output).toBe(2);
  expect(text.stdout).toMatch(/^2 nodes changed: web1, web2$/m);
  expect(text.stdout).toMatch(/- File\[\/etc\/gone\]\n +no longer managed: stays on the machine/);
  expect(text.stdout.match(/\+listen 8080/g)).toHaveLength(1);
  expect(text.stdout).toContain('no catalog shows that');
});

test('a node that could not be compared fails the job, which says whether the code or the set-up is at fault', async () => {
  const ruby = (name, body) => ({
    [`modules/site/lib/puppet/functions/${name}.rb`]: `Puppet::Functions.create_function(:${name}) { def ${name}\n${body}\nend }`,
  });
  const nodes = {
    fine: 'notify { [kept(), $settings::confdir, $settings::vardir]: }',
    old: "fail('Old') include site",
    bare: '',
    module: 'include only_on_the_machines',
    gem: 'gem()',
    crash: 'crash()',
    legacy: "if $facts['osfamily'] != 'Debian' { fail('Unsupported') }",
    classified: '',
  };
  await commit('gate', {
    ...Object.fromEntries(
      Object.entries(nodes).map(([name, code]) => [`manifests/${name}.pp`, `node '${name}' { ${code} }`]),
    ),
    'modules/site/manifests/init.pp': 'class site { }',
    classify: '#!/bin/sh\necho The database is down; exit 1',
    ...ruby(
      'kept',
      "file = File.join(Puppet[:vardir], 'kept'); File.write(file, rand) unless File.exist?(file); file + File.read(file)",
    ),
    ...ruby('gem', "require 'only_on_the_machines'"),
    ...ruby('crash', 'Process.kill(:KILL, Process.pid)'),
  });
  await edit('all', {
    ...factsFiles(Object.fromEntries(Object.keys(nodes).map((name) => [name, { kernel: 'Linux' }]))),
    'classified.json': JSON.stringify({
      certname: 'classified',
      facts: {},
      classifier: { pathInRepository: 'classify', answer: '' },
    }),
  });

  const all = await diff('gate', '--facts ~/all --allow-broken');
  expect([all.code, all.json.error.kind], all.output).toEqual([1, 'bad-setup']);
  const lacking = (hint) => ({ state: 'not-compared', error: { hint: expect.stringContaining(hint) } });
  expect(all.nodes).toMatchObject({
    fine: { state: 'unchanged' },
    old: { state: 'already-broken', error: { hint: null } },
    bare: { state: 'unchanged', catalog: 'empty' },
    module: lacking('module'),
    gem: lacking('library'),
    crash: lacking('memory'),
    legacy: lacking('legacy facts'),
    classified: lacking('Try it by hand'),
  });
  expect(all.json.gaps).toEqual([
    { message: expect.stringContaining('catalog is empty'), nodes: ['bare'] },
    { message: expect.stringContaining('lack: osfamily'), nodes: ['legacy'] },
  ]);

  // No compile comes to these.
  await edit('gate', {
    'manifests/fine.pp': "node 'fine' { }",
    'modules/site/manifests/init.pp': 'class site {',
    'modules/site/templates/bad.erb': '<% if true %>',
    'modules/site/templates/good.erb': '<% if true -%>\n<% end -%>',
    'data/old.yaml': 'a: [',
  });
  const piped = '--facts ~/all/old.json --facts <(echo fqdn: fine) --allow-broken';
  const hidden = await diff('gate', piped);
  expect([hidden.code, hidden.json.error.kind], hidden.output).toEqual([1, 'bad-code']);
  expect(hidden.json.syntaxErrors).toEqual(
    ['data/old.yaml', 'site/manifests/init.pp', 'bad.erb'].map((name) => expect.stringContaining(name)),
  );
  expect(names(hidden.nodes.fine.removed)).toEqual([
    expect.stringMatching(/^Notify\[\/etc\/puppet(labs\/puppet)?]/),
    expect.stringMatching(/^Notify\[\/(var\/cache\/puppet|opt\/puppetlabs\/puppet\/cache)]/),
    expect.stringMatching(/^Notify\[\/(var|opt)\/.*puppet.*\/kept0\./),
  ]);
  expect(await asRoot('ls -A /home/dev')).not.toContain('.puppet');

  const unread = await asDev('gate', 'echo "{" | papply diff --facts - --markdown');
  expect([unread.code, unread.stdout]).toEqual([
    64,
    expect.stringMatching(/failed.*standard input.*set-up is at fault/s),
  ]);
});

test("nothing of one node reaches another's catalog: all at once gives what one process for each does", async () => {
  await commit('leaky', { 'manifests/site.pp': '' });
  await edit('leaky', {
    'modules/leak/types/word.pp': 'type Leak::Word = String',
    'modules/leak/functions/typed.pp': 'function leak::typed(Leak::Word $word) { $word }',
    'modules/leak/lib/puppet/type/leaky.rb': '$leak_loaded = true\nPuppet::Type.newtype(:leaky) { newparam(:name) }',
    'hiera.yaml': 'version: 5\nhierarchy: [{ name: Role, path: "%{facts.role}.yaml" }]',
    'data/a.yaml': 'colour: red',
    'manifests/site.pp': `if $facts['role'] == 'a' { include leak }
      define typed (Integer $number) { }
      if $facts['role'] == 'c' { typed { 'wrong': number => 'x' } }
      notify { 'seen': message => [leak::remember($facts['role']), old_facter(), lookup('colour', undef, undef, 'none'),
        defined('stowaway'), defined(Class['leak']), $trusted['certname'], $settings::certname, fqdn_rand(1000000),
        $facts['networking']['mtu'], $facts['networking']['fqdn']] }
      if inline_template('<%= $leak_loaded %>') != '' { notify { 'loaded': } }`,
    'modules/leak/manifests/init.pp': 'class leak { class inner { } leaky { leak::typed(leak::loads()): } }',
    'modules/leak/lib/puppet/functions/leak/remember.rb': `Puppet::Functions.create_function(:'leak::remember') do
      def remember(role) [$leak_first ||= role, @first ||= role] end
    end`,
    'modules/leak/lib/puppet/functions/leak/loads.rb': `$leak_loaded = true
      Puppet::Functions.create_function(:'leak::loads') { def loads() 'inside' end }`,
    'modules/leak/lib/puppet/parser/functions/old_facter.rb': `Puppet::Parser::Functions.newfunction(:old_facter, type: :rvalue) do |_|
      [Facter.value(:role), Facter[:role].value, Facter.fact('networking.fqdn').value, Facter.to_hash['role'], Facter[:kernel]].join
    end`,
  });
  const roles = ['a', 'b', 'c'];
  await edit(
    'roles',
    factsFiles(
      Object.fromEntries(roles.map((role) => [role, { role, fqdn: role, networking: { fqdn: role, mtu: 1500 } }])),
    ),
  );

  const together = await diff('leaky', '--facts ~/roles --fact networking.mtu=9000');
  const message = [['b', 'b'], 'bbbb', 'none', false, false, 'b', 'b', expect.any(Number), 9000, 'b'];
  expect(together.nodes.b.added, together.output).toMatchObject([{ changes: [{ parameter: 'message', to: message }] }]);
  expect(together.nodes.c).toMatchObject({ state: 'broken', error: { message: expect.stringContaining('Integer') } });
  // The first node has a fresh process anyway.
  expect((await diff('leaky', '--facts ~/roles/b.json --fact networking.mtu=9000')).nodes.b).toEqual(together.nodes.b);
});

test("in CI's shallow checkout, the fetch that it advises lets it compare a subdir, a submodule and a Puppetfile's modules", async () => {
  for (const [name, version] of [
    ['motd', 1],
    ['motd', 2],
    ['held', 1],
    ['held', 2],
  ]) {
    await commit(name, { 'manifests/init.pp': `class ${name} { notify { '${name} ${version}': } }` });
    await edit(name, {}, `git tag v${version}`);
  }
  const puppetfile = (tag) => ({ 'puppet/Puppetfile': `mod 'motd', git: '/home/dev/motd', tag: '${tag}'` });
  const files = {
    'puppet/environment.conf': 'modulepath = modules:../vendor',
    'puppet/manifests/site.pp': 'include motd, held',
  };
  await commit(
    'server',
    { ...files, ...puppetfile('v1') },
    'git submodule -q add ~/held vendor/held; git -C vendor/held checkout -q v1',
  );
  await commit('server', puppetfile('v2'), 'git checkout -qb change; git -C vendor/held checkout -q v2');
  await edit(
    '.',
    { 'n1.json': '{"kernel":"Linux"}' },
    'git clone -q --depth 1 --recursive -b change file://$HOME/server ci; git -C ci checkout -q --detach',
  );

  const command = 'GITHUB_BASE_REF=main papply diff --facts ~/n1.json --subdir puppet --markdown';
  const refused = await asDev('ci', command);
  expect(refused.code).toBe(1);
  const { code, stdout, output } = await asDev('ci', `${/git fetch .*/.exec(refused.stderr)}; ${command}`);
  expect(code, output).toBe(0);
  expect(stdout.match(/^[-+] Notify.*/gm)).toEqual([
    '+ Notify[held 2]',
    '+ Notify[motd 2]',
    '- Notify[held 1]',
    '- Notify[motd 1]',
  ]);
  const misplaced = await asDev('ci', command.replace('--subdir puppet', ''));
  expect([misplaced.code, misplaced.stderr]).toEqual([1, expect.stringMatching(/has no manifest.*--subdir/s)]);
});
