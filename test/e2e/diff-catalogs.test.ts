import { expect, test } from 'vitest';
import { names, useDeveloper } from '../support/developer.js';

const { edit, commit, diff } = useDeveloper();

const LINUX = { kernel: 'Linux' };

/** A site in which each node has its own code, and a folder of those nodes' facts. */
const manifest = (nodes) =>
  Object.entries(nodes)
    .map(([name, code]) => `node '${name}' {\n${code}\n}\n`)
    .join('');
const factsOf = (nodes) =>
  Object.fromEntries(
    Object.keys(nodes).map((name) => [
      `${name}.json`,
      JSON.stringify(/^win/.test(name) ? { kernel: 'windows' } : LINUX),
    ]),
  );
const gapsOf = ({ gaps }, node) =>
  gaps
    .filter(({ nodes }) => nodes.includes(node))
    .map(({ message }) => message)
    .join('\n');
const changesOf = ({ changed }) => Object.fromEntries(changed.map(({ resource, changes }) => [resource, changes]));

const SECRETS = {
  'hiera.yaml': 'version: 5\nhierarchy: [{ name: Secrets, path: secrets.eyaml, lookup_key: eyaml_lookup_key }]',
  'data/secrets.eyaml': `lookup_options: { shop::port: { convert_to: Integer }, shop::pin: { convert_to: Sensitive } }
${['secret', 'shop::key', 'shop::port', 'shop::pin', 'number::port'].map((key) => `${key}: ENC[PKCS7,b2xk]`).join('\n')}`,
  'modules/shop/manifests/init.pp': `class shop (Pattern[/\\A\\h{32}\\z/] $key, Integer[1] $port, Sensitive[String[4, 4]] $pin) {
    file { '/etc/shop': content => "\${key} \${$port + 1}" } }`,
  'modules/number/manifests/init.pp': 'class number (Integer $port) { }',
  'modules/shop/manifests/check.pp': `class shop::check (Boolean $ok, Array $problems) {
    unless $ok { fail('Not ok') }
    unless empty($problems) { fail('Problems') } }`,
  'modules/shop/templates/key.erb': `<% if @kernel -%>
    <% unless @secret =~ /^\\h+$/ -%>
    <% raise "No key on #{@kernel}" -%>
    <% end end -%>`,
  'modules/shop/lib/puppet/functions/decode.rb': `Puppet::Functions.create_function(:decode) do
    def decode(text) JSON.parse(text.unpack1('m0')) end
  end`,
  'modules/shop/lib/puppet/functions/misspelt.rb': `Puppet::Functions.create_function(:misspelt) do
    def misspelt(text) text.upcas end
  end`,
  'modules/shop/lib/puppet/parser/functions/validate_key.rb': `Puppet::Parser::Functions.newfunction(:validate_key) do |args|
    raise Puppet::ParseError, 'Not a key' unless args[0].size == 32
  end`,
};

const TYPES = {
  'modules/shop/lib/puppet/type/shelf.rb': `Puppet::Type.newtype(:shelf) do
    newparam(:name) { validate { |path| raise 'Not absolute' unless Puppet::Util.absolute_path?(path) } }
    newparam(:folder) { validate { |path| raise 'No such folder' unless File.directory?(path) } }
    newparam(:label)
    validate { raise 'A label of one letter is required' unless self[:label]&.size == 1 }
  end`,
};

const SOUND = {
  shelf: "shelf { '/a': label => 'a', folder => '/on/the/machine' } shelf { '/b': label => $secret }",
  typed: `include shop
    assert_type(Enum['a', 'b'], $secret)
    lookup('secret', Pattern[/^\\d+$/])
    [$secret].each |String[64] $each| { notify { 'typed': } }`,
  parsed: `validate_key($secret)
    $login = assert_type(Hash, decode($secret))
    $login['users'].each |$name, $uid| { user { $name: uid => $uid } }
    [$user, $password] = $secret.split(':')
    assert_type(String, $secret.split(':')[1])
    notify { 'parsed': message => [$login['name'], Integer($secret), inline_template('<%= @secret.unpack1("m0") %>')] }`,
  checked: `if $secret =~ /^(\\w+):/ { $user = $1 } else { fail('No user') }
    $length = $secret.length
    unless $length == 32 { fail('Wrong length') }
    case $secret { 'a', 'b': { } default: { fail('Neither') } }
    $_ok = $secret =~ Pattern[/^x/] or fail('No x')
    notify { 'checked': message => [assert_type(String, $user), $secret ? { 'a' => 1 }] }`,
  carried: `class { 'shop::check': ok => $secret =~ /^\\h+$/, problems => $secret ? { /^x/ => [], default => [1] } }
    $kind = $secret ? { /^\\h+$/ => 'hex', default => 'other' }
    if "is \${kind}" != 'is hex' { fail('Not hex') }
    if $secret =~ /^x/ { $sizes = { 'key' => 1 } $set = true } else { $sizes = { 'key' => 2 } $problem = 'No x' }
    if $sizes['key'] == 2 { fail('Wrong size') }
    if $problem { fail($problem) }
    unless $set { fail('Not set') }
    if $secret =~ /^y/ { $once = 1 }
    if $secret !~ /^y/ { $once = 2 }
    if $secret == 'changeme' { include no_such_class }
    notify { $kind: message => [template('shop/key.erb'), sprintf('%d', $secret)] }`,
  resources: `file { '/etc/a': ensure => Deferred('downcase', ['FILE']), mode => $secret, content => 'a' }
    ~> exec { 'enrol': command => Deferred('join', [['/bin/true']]), refreshonly => true }
    exec { 'secret': command => Sensitive($secret) }
    notify { 'bare': message => Deferred('upcase') }`,
  win: `file { 'C:/shop/a.txt': content => 'a' } ~> exec { 'C:\\shop\\reload.exe': cwd => 'C:\\shop', refreshonly => true }`,
};

/** Each has a placeholder close to its fault. */
const BROKEN = {
  later: ['include shop, no_such_class', /no_such_class/],
  integer: ['include number', /expects an Integer/],
  template: ["notify { epp('shop/missing.epp', { key => $secret }): }", /Could not find template/],
  slip: ['misspelt($secret)', /upcas/],
  failing: ['if $secret and $secret != "" and !empty($secret) { fail("No user for ${secret}") }', /No user/],
  nested: ["if $secret != 'changeme' { if $kernel == 'Linux' { fail('Not here') } }", /Not here/],
  beside: ["$all = { 'ok' => $secret =~ /x/, 'port' => 0 } if $all['port'] == 0 { fail('No port') }", /No port/],
  looped: ["$all = [0].each |$_| { if $secret =~ /x/ { } } if $all[0] == 0 { fail('No port') }", /No port/],
  printed: [`notice(inline_template('<%= @secret %><%= @nope["x"] %>'))`, /nil/],
  both: ["file { '/etc/a': content => $secret, source => '/etc/b' }", /more than one of/],
  mode: ["file { '/etc/a': content => Deferred('upcase', ['a']), mode => 'wide' }", /mode.*wide/],
  deferred: ["file { '/etc/a': content => Deferred('epp', ['shop/missing']) }", /does not exist: shop\/missing/],
  unknown: ["notify { 'a': message => Deferred('shop::nothing', []) }", /does not exist: shop::nothing/],
  cycle: [`${SOUND.resources} Exec['enrol'] -> File['/etc/a']`, /dependency cycle/],
  relative: ["shelf { 'a': label => $secret }", /Not absolute/],
  required: ["shelf { '/a': }", /label of one letter/],
  linux: ["file { 'C:/a': } notify { 'a': require => File['C:/a'] }", /^[^\n]*fully qualified[^\n]*$/],
  winposix: ["file { '/etc/motd': }", /fully qualified/],
};

/** Each may fail for its secret's placeholder, or with any secret. */
const UNDECIDED = {
  splat: "file { '/etc/a': * => decode($secret) }",
  format: "notice(sprintf('%s:%s', $secret))",
  pattern: "notice(regsubst($secret, '(', 'x'))",
  line: `notice(inline_template('<%= @nope["x"] %>:<%= @secret.strip %>'))`,
  call: `notice(inline_template('<%= sprintf("%s:%s", @secret) %>'))`,
  raised: `notice(inline_template('<% if @kernel %>\n<% if @secret =~ /x/ then end %>\n<% raise "No" end %>'))`,
  inner: "if $secret !~ /^x/ { if $kernel == 'Linux' { fail('Not here') } }",
  equal: "if $secret != 'changeme' and $kernel == 'Linux' { fail('Not here') }",
};

test("what stands for a secret, a Deferred value or another system's path breaks no node, and hides no fault", async () => {
  const broken = Object.fromEntries(Object.entries(BROKEN).map(([name, [code]]) => [name, code]));
  const nodes = { ...SOUND, ...broken, ...UNDECIDED };
  await commit('secrets', { ...SECRETS, ...TYPES, 'manifests/site.pp': "file { '/etc/old': }" });
  await edit('secrets', { 'manifests/site.pp': `$secret = lookup('secret')\n${manifest(nodes)}` });
  await edit('secret-nodes', factsOf(nodes));

  const { json, nodes: found } = await diff('secrets', '--facts ~/secret-nodes');
  for (const name of Object.keys(SOUND))
    expect.soft(found[name], name).toMatchObject({ state: 'changed', error: null });
  for (const [name, [, message]] of Object.entries(BROKEN))
    expect
      .soft(found[name], name)
      .toMatchObject({ state: 'broken', error: { message: expect.stringMatching(message) } });

  for (const name of Object.keys(UNDECIDED))
    expect
      .soft(found[name], name)
      .toMatchObject({ state: 'not-compared', error: { hint: expect.stringContaining('a secret') } });

  expect(gapsOf(json, 'typed')).toContain('In modules/shop/manifests/init.pp, a secret could not be checked against');
  expect(gapsOf(json, 'parsed')).toMatch(/decode\(\) needs the text.*each\(\).*validate_key\(\)/s);
  expect(gapsOf(json, 'checked')).toContain('a condition depends on a secret');
  expect(gapsOf(json, 'resources')).toMatch(/Some Exec resources.*Some File resources.*Deferred\('join'\)/s);
  expect(gapsOf(json, 'shelf')).toContain('Some Shelf resources can be checked only on the machine');
  expect(gapsOf(json, 'win')).toContain('The Windows paths of File resources');
  expect(names(found.resources.refreshes)).toEqual(['Exec[enrol]']);
  expect(names(found.win.refreshes)).toEqual(['Exec[C:\\shop\\reload.exe]']);
});

test('a source, or a deferred function or template, whose module is missing is not accepted as broken before', async () => {
  const nodes = {
    call: "notify { 'a': message => Deferred('vault::read', []) }",
    template: "notify { 'a': message => Deferred('epp', ['vault/a.epp']) }",
    source: "file { '/a': source => 'puppet:///modules/vault/a' }",
    sound: "notify { 'a': }",
  };
  await commit('deferred', { 'manifests/site.pp': manifest(nodes) });
  await edit('deferred', { 'manifests/site.pp': `${manifest(nodes)}notify { 'b': }` });
  await edit('deferred-nodes', factsOf(nodes));

  const { code, nodes: found } = await diff('deferred', '--facts ~/deferred-nodes --allow-broken');
  expect(code).toBe(1);
  const lacking = { state: 'not-compared', error: { hint: expect.stringContaining('that module') } };
  expect(found).toMatchObject({ call: lacking, template: lacking, source: lacking, sound: { state: 'changed' } });
});

const from = (path, more = '') => `source => 'puppet:///modules/shop/${path}', ${more}`;
const watched = (name, parameters) =>
  `file { '/srv/${name}': ${parameters} } ~> exec { '${name}': command => '/bin/true', refreshonly => true }\n`;
const layers =
  "source => ['nothing', 'top', 'tree'].map |$name| { \"puppet:///modules/shop/${name}\" }, recurse => true";

const FILES = {
  limited: from('tree', "recurse => true, recurselimit => 1, ignore => ['*.md', 'gone', 'conf']"),
  flat: from('tree'),
  first: layers,
  all: `${layers}, sourceselect => all, ignore => ['*.md', 'gone']`,
  remote: from('tree', "recurse => remote, purge => true, ignore => ['*.md', 'deep', 'conf']"),
  purged: from('tree', "recurse => true, purge => true, ignore => ['*.md', 'deep']"),
  link: from('link'),
  followed: from('link', 'links => follow'),
  outside: from('outside', 'links => follow'),
  kept: from('tree/conf', 'replace => false'),
  script: from('script', 'source_permissions => use'),
  mounted: "source => 'puppet:///site/motd'",
  released: "source => 'puppet:///release/motd'",
  unmounted: "source => 'puppet:///elsewhere/motd'",
  late: "content => Deferred('epp', ['shop/conf.epp', {}])",
};

test('files are compared as Puppet serves them, and an exported defined type by its parameters', async () => {
  const site = (port, more) => ({
    'manifests/site.pp': `define member ($port) { }
      @@member { 'shop': port => ${port} }
      ${Object.entries(FILES)
        .map(([name, parameters]) => watched(name, parameters))
        .join('')}
      file { '/srv/purged/conf': content => 'its own' }
      ${more}`,
  });
  const edited = ['tree/conf', 'tree/NOTES.md', 'tree/deep/x'].map((path) => `modules/shop/files/${path}`);
  const texts = (text) =>
    Object.fromEntries([...edited, 'files/motd', 'modules/shop/templates/conf.epp'].map((path) => [path, text]));
  await commit(
    'files',
    {
      ...site(80, "@@member { 'old': port => 1 } file { ['/srv/purged/a.md', '/srv/remote/a']: }"),
      ...texts('one\n'),
      ...Object.fromEntries(
        ['top/conf', 'tree/gone', 'script'].map((path) => [`modules/shop/files/${path}`, 'same\n']),
      ),
    },
    'ln -s tree/conf modules/shop/files/link; ln -s /etc/passwd modules/shop/files/outside',
  );
  await edit(
    'files',
    { ...site(81, ''), ...texts('two\n') },
    'cd modules/shop/files; rm tree/gone; chmod +x script; ln -sf /etc/group outside',
  );
  await edit('.', {
    'web1.json': JSON.stringify(LINUX),
    'fileserver.conf': '[site]\npath /home/dev/files/files\n[release]\npath /var/lib/papply/environments/main/files\n',
  });

  const { code, output, json, nodes } = await diff(
    'files',
    '--facts ~/web1.json -- --fileserverconfig ~/fileserver.conf',
  );
  expect(code, output).toBe(0);
  const oneToTwo = { parameter: 'content', diff: '@@ -1,1 +1,1 @@\n-one\n+two' };
  expect(changesOf(nodes.web1)).toEqual({
    '@@Member[shop]': [{ parameter: 'port', from: 80, to: 81 }],
    'File[/srv/all]': [{ ...oneToTwo, path: 'deep/x' }],
    'File[/srv/purged]': [{ parameter: 'content', path: 'gone', diff: '-same' }],
    'File[/srv/followed]': [oneToTwo],
    'File[/srv/outside]': [{ parameter: 'content', diff: expect.stringContaining('+(a symlink to /etc/group)') }],
    'File[/srv/kept]': [oneToTwo],
    'File[/srv/script]': [{ parameter: 'mode', from: '0644', to: '0755' }],
    'File[/srv/mounted]': [oneToTwo],
    'File[/srv/released]': [oneToTwo],
    'File[/srv/late]': [{ ...oneToTwo, path: 'shop/conf.epp' }],
  });
  expect(nodes.web1.removed.map(({ resource, takenAwayBy }) => [resource, takenAwayBy])).toEqual([
    ['@@Member[old]', null],
    ['File[/srv/purged/a.md]', null],
    ['File[/srv/remote/a]', null],
    ['File[/srv/remote/gone]', null],
  ]);
  expect(
    names(nodes.web1.refreshes)
      .join(' ')
      .replace(/Exec|[[\]]/g, ''),
  ).toBe('all followed late mounted outside purged released script');
  expect(gapsOf(json, 'web1')).toMatch(/follows a symlink.*puppet:\/\/\/elsewhere were not compared/s);
});
