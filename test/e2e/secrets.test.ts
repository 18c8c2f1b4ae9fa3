import { expect, test } from 'vitest';
import { maskFor } from '../../src/operator/review/mask.js';
import { encrypted, HIERA, KEYS } from '../support/eyaml.js';
import { useFleet } from '../support/fleet.js';
import { PUPPET_RUBY, REPORT } from '../support/site.js';

const { site, machine, hosts } = useFleet();

const WORK = '/srv/site/work/puppet';
const STORE = '/srv/out/store';

/** Every secret has this in it, after the symbols that templates quote. */
const MARK = 'zq7mark';
/** An argument of an Exec's command. It is in the code, so root may see it. */
const ARGUMENT = 'xv4argument';

const MANIFEST = String.raw`
  class shop(String $password, String $pin, String $key, Sensitive $token) {
    notice("Using ${'$'}{password}")
    $late = "late-${'$'}{facts['os']['family']}-${'$'}{'kram7qz'.reverse_each.map |$c| { $c }.join}"
    notice($late)
    $wrapped = Sensitive($late)
    $open = $token.unwrap
    File { backup => 'local' }
    filebucket { 'local': path => '/var/cache/puppet/bucket' }
    file {
      '/srv/out/app/plain': content => "password=${'$'}{password}\npin=${'$'}{pin}\n";
      '/srv/out/app/xml': content => inline_template('<a p=<%= @password.encode(xml: :attr) %>/>');
      '/srv/out/app/sql': content => "'${'$'}{open.regsubst("'", "''", 'G')}'";
      '/srv/out/app/yaml': content => inline_template('<%= require "yaml"; { "key" => @key }.to_yaml %>');
      '/srv/out/app/line': content => $key.split("\n")[1];
      '/srv/out/app/basic': content => inline_template('<%= ["shop:#{@password}"].pack("m") %>');
      '/srv/out/app/deferred': content => Deferred('join', [['token', $open], '=']);
      '/srv/out/app/link': ensure => link, target => "/srv/out/${'$'}{pin}";
      '/srv/out/public': content => "workers=${'$'}{lookup('workers')}\n  ^\n# syntax error\n";
    }
    host { 'db': ip => '192.0.2.1', comment => $pin, target => '/srv/out/app/hosts' }
    file { '/srv/out/app/url': content => Sensitive("db://shop:url${'$'}{'kram7qz'.reverse_each.map |$c| { $c }.join}@db").unwrap.split('[:@]')[2] }
    ini_setting { 'pin': path => '/srv/out/app/ini', setting => 'pin', value => $pin }
    ini_setting { 'other': path => '/srv/out/app/other', setting => 'pin', value => $pin }
    notify { "The pin is ${'$'}{pin}": }
    exec { [shellquote('/bin/echo', $password), "/bin/echo ${'$'}{pin}", "/bin/echo ${'$'}{pin}${'$'}{pin}"]: logoutput => true }
    exec { 'set up the shop': command => ['/bin/sh', '-c', 'echo "$0"; false', $open] }
    exec { '/bin/false --user shop --password ${ARGUMENT}': }
  }
  include shop`;

/** Pushes the shop with the passwords of one generation. */
async function pushShop(generation, manifest = MANIFEST) {
  const secrets = {
    'shop::password': `a&b'c"d$e\\f ${MARK}${generation}`,
    'shop::pin': `Pin${generation}${MARK}`,
    'shop::key': `[default]\naccess_key = birch/well+${MARK}${generation}\n`,
    'shop::token': `it's-${MARK}-${generation}`,
  };
  const entries = await Promise.all(
    Object.entries(secrets).map(async ([key, text]) => [key, await encrypted(machine, text)]),
  );
  const data = { ...Object.fromEntries(entries), workers: generation };
  return site.push(
    'master',
    {
      'hiera.yaml': HIERA,
      'data/secrets.eyaml': JSON.stringify({ ...data, lookup_options: { 'shop::token': { convert_to: 'Sensitive' } } }),
      'manifests/site.pp': manifest,
    },
    { before: 'mkdir modules; cp -rL /opt/checkout/.cache/real-site/modules/{host_core,inifile} modules; git add -A' },
  );
}

/** The files that hold a text, but for the site's own, and those that Puppet was told to write. */
async function filesWith(...texts) {
  const patterns = texts.map((text) => `-e '${text}'`).join(' ');
  const places = '/etc/papply /etc/puppet /root /run/papply /srv/out /srv/site/reports /tmp /var/tmp';
  const state = '/var/cache/puppet /var/lib/papply /var/lib/puppet /var/log';
  return machine.sh(`grep -rlsiF --exclude-dir=app ${patterns} ${places} ${state} || true`);
}

test('planted secrets reach the resources that use them, and no output or other file', async () => {
  await machine.sh(`mkdir -p /etc/eyaml ${STORE} /srv/out/app; eyaml createkeys ${KEYS} 2>/dev/null
    printf '[main]\nshow_diff = true\n' >/etc/puppet/puppet.conf
    echo 'password=by-hand-${MARK}' >/srv/out/app/plain`);
  await site.configure({ 'check-in': STORE, 'report-url': 'http://autoserver/reports', logdest: undefined });
  const outputs = {};
  const papply = async (args) => {
    const result = await machine.try(`cd ${WORK}; papply ${args}`);
    outputs[args] = (outputs[args] ?? '') + result.output;
    return result;
  };

  await pushShop(1);
  const first = await papply('run --debug');
  expect(first.code, first.output).toBe(4);
  expect(await machine.read('/srv/out/app/plain')).toBe(`password=a&b'c"d$e\\f ${MARK}1\npin=Pin1${MARK}\n`);
  expect(await machine.read('/srv/out/app/deferred')).toBe(`token=it's-${MARK}-1`);
  expect(first.output).toContain('Using [redacted]');
  // Titles that differ only in a secret stay apart in the report.
  expect(await machine.read(REPORT)).toMatch(/Exec\[\/bin\/echo \[redacted\]\]/);
  await papply('facts >/srv/out/node1.json');

  await pushShop(2);
  const plan = await papply('plan --verbose');
  expect(plan.stdout).toContain('+workers=2');
  expect(plan.stdout).toContain('File[/srv/out/app/xml] would be changed');
  const diff = await papply('diff HEAD~ --facts /srv/out/node1.json --markdown');
  expect(diff.stdout).toMatch(/\+ +workers=2/);
  expect((await papply('lookup shop::password')).stdout).toContain('[redacted]');
  expect((await papply("why 'File[/srv/out/app/xml]'")).stdout).toContain('content => [redacted]');
  const second = await papply('run --json');
  expect(JSON.parse(second.stdout).resources, second.output).toMatchObject({ failed: 2, changed: 16 });

  // The secrets leave the code, and are still in the files that it rewrites or removes.
  const without = `filebucket { 'local': path => '/var/cache/puppet/bucket' }
    file { default: backup => 'local'; '/srv/out/app/plain': content => 'none'; '/srv/out/app/xml': ensure => absent;
      '/srv/out/public': content => 'none'; '/srv/out/app/other': content => 'none' }
    ini_setting { 'renamed': path => '/srv/out/app/ini', setting => 'pin', value => 'none' }
    exec { '/bin/false --user shop --password ${ARGUMENT}': }
    exec { 'reload the shop': command => '/bin/false reload shop' }
    exec { 'set password ${ARGUMENT}': command => '/bin/false password ${ARGUMENT}' }`;
  await pushShop(3, without);
  expect((await papply('plan --json --diff')).stdout).toContain('-workers=2');
  await papply('run --quiet');
  expect(await machine.exists('/srv/out/app/xml')).toBe(false);
  expect(await machine.sh('grep -rl workers=2 /var/cache/puppet/bucket | wc -l')).toBe('1');

  for (const args of ['status', 'status --json', 'history --json', 'show', 'show --json']) await papply(args);
  const outside = [
    'status --check',
    'status --prometheus',
    ...['', '--json', '--check', '--prometheus'].map((flag) => `fleet status --from ${STORE} ${flag}`),
    `fleet status --from ${STORE} --html /srv/out/page.html`,
    `fleet history --from ${STORE} --json`,
  ];
  for (const args of outside) expect((await papply(args)).output).not.toContain(ARGUMENT);
  expect(outputs['status --check']).toContain('Exec[/bin/false … at manifests/site.pp:5], Exec[reload the shop]');
  expect(await machine.sh(`grep -rl ${ARGUMENT} ${STORE} /srv/out/page.html || true`)).toBe('');

  const inBase64 = await machine.sh('head -c 24 /srv/out/app/basic | tail -c 12');
  const leaking = Object.entries(outputs).filter(
    ([, text]) => new RegExp(MARK, 'i').test(text) || text.includes(inBase64),
  );
  expect(leaking.map(([args, text]) => [args, text.match(new RegExp(`.*${MARK}.*`, 'gi'))])).toEqual([]);
  expect(await filesWith(MARK, inBase64)).toBe('');
  expect((await machine.papply('lookup shop::pin --show-sensitive')).stdout).toContain(`Pin3${MARK}`);
});

/** Prints, for each secret, what Ruby makes of the texts that quote it, and of one that does not. */
const QUOTINGS = String.raw`
  require 'puppet'; require 'json'; require 'yaml'; require 'cgi'; require 'shellwords'; require 'erb'
  require '/opt/checkout/src/puppet/ruby/secrets'
  secrets = JSON.parse($stdin.read)
  Papply::Secrets.note([secrets, 42])
  texts = secrets.flat_map do |secret|
    [
      "-p#{secret} x", JSON.generate(secret, ascii_only: true), secret.inspect, secret.dump, { 'a' => [secret] }.to_yaml, secret.encode(xml: :attr),
      CGI.escape(secret), ERB::Util.url_encode(secret), CGI.escapeHTML(secret), secret.shellescape, Regexp.escape(secret),
      secret.gsub("'") { "'\\''" }, secret.gsub(/['%$]/) { |c| c * 2 }, secret.gsub(/^/, '    '), secret.unpack1('H*'),
      *['', 'a', 'ab'].map { |before| ["#{'x' * 39}#{before}#{secret}!"].pack('m') }
    ]
  end
  texts += ['pin=42', 'listen 8042', 'The default is to log', "password=#{secrets.first}\n"]
  text = ->(bytes) { bytes.dup.force_encoding('UTF-8') }
  known = Papply::Secrets.all.map { |secret| { text: text[secret.text], traces: secret.traces.map(&text) } }
  puts JSON.generate(known: known, texts: texts, hidden: Papply::Secrets.hide(texts))`;

test('a run and a diff hide the same texts, however those quote a secret', async () => {
  const secrets = [
    'tulip&lamp-4711',
    'p@$$w0rd!',
    `50%be "it's" \\n<1>`,
    'Größe-пароль-9',
    'пароль',
    'p@$$&<!1',
    '[default]\nkey = a/b+5566778899',
  ];
  await machine.write('/srv/out/quotings.rb', QUOTINGS);
  const answer = await machine.sh(`${PUPPET_RUBY} /srv/out/quotings.rb`, { input: JSON.stringify(secrets) });
  const { known, texts, hidden } = JSON.parse(answer);
  expect(hidden.slice(-4)).toEqual(['pin=[redacted]', 'listen 8042', 'The default is to log', 'password=[redacted]\n']);
  // Only what was put around a secret is left.
  const rests = hidden.slice(0, -4).map((text) => text.replace(/\[redacted\]|^-p| x$|^---\na:\n- |["\s]/g, ''));
  expect(texts.filter((_, index) => rests[index])).toEqual([]);
  expect(maskFor(known)(texts)).toEqual(hidden);
});

test('a compile error gives its place everywhere, and its line only on a terminal', async () => {
  await site.configure({ 'report-url': 'http://autoserver/reports' });
  const cases = [
    { 'manifests/site.pp': `user { 'shop': password => 'x' '${MARK}' }` },
    { 'manifests/site.pp': `user { 'shop': password => '${MARK} }` },
    { 'manifests/site.pp': `class a(Pattern[/x/] $key) {} class { 'a': key => "${MARK}\\nb" }` },
    { 'manifests/site.pp': 'notice(template("shop/conf.erb"))', 'modules/shop/templates/conf.erb': `${MARK}<%= ) %>` },
  ];
  for (const files of cases) {
    await site.push('master', files);
    const { output } = await machine.papply('run');
    expect(output).toMatch(/does not compile: .*(site.pp, line: 1|conf.erb:1)/s);
    expect(output).not.toContain(MARK.slice(0, 4));
  }
  await site.push('master', cases[0]);
  const onTerminal = await machine.try('script -qec "papply run" /dev/null', { env: { TERM: 'xterm' } });
  expect(onTerminal.output).toContain(`manifests/site.pp:1 | user { 'shop': password => 'x' '${MARK}' }`);
  expect((await filesWith(MARK)).split('\n').filter((file) => !/\.(pp|erb)$/.test(file))).toEqual([]);
});

test('a folder is sent with no key or facts that are not committed, and a page made over SSH has no command', async () => {
  await hosts.up('web1');
  const manifest = `exec { '/bin/false ${ARGUMENT}': }`;
  const key = await machine.read('/srv/site/readonly');
  await site.push('master', {
    'manifests/site.pp': manifest,
    'modules/shop/files/demo.key': key,
    'modules/shop/files/old.key': 'none',
  });
  await machine.sh(
    `cd ${WORK}; eyaml createkeys 2>/dev/null; cp keys/private* modules/shop/files/old.key; mkdir nodes; facter --yaml facterversion os >nodes/db1.yaml`,
  );

  const refused = await machine.papply(`fleet run --dir ${WORK} web1`);
  expect(refused.code).toBe(1);
  expect(refused.output).toContain(
    "each host would get keys/private_key.pkcs7.pem (a private key), modules/shop/files/old.key (a private key), nodes/db1.yaml (a machine's facts).",
  );
  await machine.sh(
    `cd ${WORK}; git checkout -q .; echo '# Edited' >>modules/shop/files/demo.key; printf '%s\n' /keys /nodes >.gitignore`,
  );
  expect((await machine.papply(`fleet run --dir ${WORK} web1`)).output).toContain('1 resource failed');
  const held = await hosts.sh('web1', 'cd /var/lib/papply; grep -rl -e "PRIVATE KEY" -e facterversion: releases');
  expect(held).toMatch(/^\S+demo\.key$/);

  await hosts.sh('web1', 'papply run || true');
  const check = await machine.papply('fleet status web1 --check --html /srv/out/page.html');
  expect(check.output + (await machine.read('/srv/out/page.html'))).not.toContain(ARGUMENT);
  expect(await machine.read('/srv/out/page.html')).toContain('Exec[/bin/false … at manifests/site.pp:1]');
});
