// Code that puts the same collectors and queries to whatever source a machine has, and writes the answers to files.

const FILTERS = [
  '',
  'tag == "GREEN"',
  'tag == "role::web"',
  'tag == "role"',
  'tag != "green"',
  'title == "web1"',
  'title == "WEB1"',
  'title != "db1"',
  'name == "web1"',
  'port == 443',
  'port == "443"',
  'port != 443',
  'weight == 1.0',
  'weight == 1',
  'weight != 1',
  'weight == 2.5',
  'site == "Paris"',
  'site == "paris"',
  'tag == green',
  'site == "a default of the type"',
  'zones == "north"',
  'backup == false',
  'backup == true',
  'backup == "false"',
  'note == undef',
  'note != undef',
  'note == "a default of the exporter"',
  'tag == "green" and title != "web1"',
  'title == "db1" or tag == "on-web1"',
  '(port == 443 or site == "Paris") and tag != "on-db1"',
];

/** Those with no "order by" are compared in any order. */
export const QUERIES = [
  'nodes[certname] { order by certname }',
  'nodes[certname, catalog_environment, facts_environment, deactivated] {}',
  'nodes[certname] { deactivated is null and expired is null order by certname desc limit 2 offset 1 }',
  'nodes[certname] { node_state = "active" }',
  'nodes[certname] { node_state = "inactive" }',
  'nodes[certname] { certname ~ "(?i)^WEB[0-9]$" }',
  'nodes[certname] { certname ~ "^web\\\\d$" }',
  'nodes[certname] { certname = "w\\u0065b1" }',
  "nodes[certname] { certname ~ '^web\\d$' }",
  "nodes[certname] { certname ~ '^web\\\\d$' }",
  ['from', 'nodes', ['extract', 'certname', ['~', 'certname', '^web\\d$']]],
  'nodes[certname] { certname in ["db1", "nobody"] }',
  "nodes[certname] { resources { type = 'Class' and title = 'Role::Web' } }",
  'nodes[certname] { !resources { type = "Class" and tag = "ROLE::WEB" } }',
  'nodes[certname] { facts { name = "role" and value = "db" } }',
  'nodes[count()] {}',
  'inventory[certname, environment] { facts.role = "web" }',
  'inventory[certname] { facts.role != "web" }',
  'inventory[certname] { facts.rack != "r1" }',
  'inventory[certname] { !(facts.rack = "r1" or facts.role = "db") }',
  'inventory[certname] { facts.rack is null }',
  'inventory[certname] { facts.rack is not null }',
  'inventory[certname, facts.rack] { facts.size.cpus > 2 or facts.role = "db" and facts.size.cpus <= 1 }',
  'inventory[certname] { facts.size.cpus = "2" }',
  'inventory[certname] { facts.size.cpus = 2 }',
  'inventory[certname] { facts.size.cpus >= 2 and facts.size.cpus < 4 }',
  'inventory[certname] { facts.size.virtual = true }',
  'inventory[certname, facts.size] { facts.role ~ "^w" }',
  'inventory[certname] { facts.role !~ "b$" }',
  'inventory[certname] { certname in resources[certname] { type = "Class" and title = "Role::Db" } }',
  'inventory[certname] { facts.size.cpus ~ "2" }',
  'inventory[certname] { facts.size.virtual ~ "^t" }',
  'inventory[certname] { facts.rack !~ "1" }',
  'inventory[certname] { !(facts.rack is null) }',
  'inventory[certname] { !(facts.rack ~ "1" and facts.role = "web") }',
  'inventory[certname] { !(facts.rack > 1) }',
  'facts[certname] { name = "size" and value ~ "true" }',
  'resources[title] { exported = true and type = "M0" and parameters.zones ~ "north" }',
  'resources[title] { exported = true and type = "M0" and parameters.port ~ "44" }',
  'resources[title] { exported = true and type = "M0" and parameters.site !~ "x" }',
  'resources[title] { exported = true and type = "M0" and parameters.site != "x" }',
  'resources[title] { exported = true and type = "M0" and tag ~ "GREEN" }',
  'facts { name = "role" order by certname }',
  'facts[certname, value] { name = "size" and certname in inventory[certname] { certname ~ "web" } }',
  'facts[name, value] { (name = "role" or name = "rack") and certname = "web1" }',
  'facts[certname] { name in ["rack"] and value ~ "2$" }',
  'facts[value, count()] { name = "role" group by value }',
  'resources[count()] { type = "Class" and title = "Role::Web" }',
  'resources[title, tags] { type = "Class" and certname = "web1" }',
  'resources[certname, title, exported, tags, parameters] { exported = true and type = "M0" and certname != "web2" }',
  'resources[type, title, tags, parameters] { exported = true and type !~ "^M" and certname = "web1" }',
  'resources[title, parameters.port] { exported = true and type = "M0" and parameters.port = 443 }',
  'resources[title] { exported = true and type = "M0" and tags = "role::db" }',
  'resources[title] { exported = true and type = "M0" and tag ~ "^on-w" and nodes { deactivated is null } }',
  'resources[parameters] { type = "Class" and title = "Role::Db" and parameters.replica = false }',
  'resources[certname, title, exported, parameters] { type = "Tidy" }',
  'resources[type] { exported = true and certname = "db1" group by type }',
  ['from', 'nodes', ['extract', 'certname', ['=', ['fact', 'role'], 'web']]],
  ['from', 'nodes', ['extract', ['certname'], ['=', ['node', 'active'], true]]],
  ['from', 'facts', ['and', ['=', 'name', 'role'], ['not', ['=', 'certname', 'db1']]]],
  ['from', 'facts', ['=', 'name', 'role'], ['order_by', [['certname', 'desc']]], ['limit', 1]],
  ['from', 'resources', ['extract', 'title', ['and', ['=', 'exported', true], ['=', ['parameter', 'site'], 'Paris']]]],
  ['from', 'facts', ['extract', [['function', 'count'], 'value'], ['=', 'name', 'role'], ['group_by', 'value']]],
  [
    'from',
    'nodes',
    ['extract', 'certname', ['in', 'certname', ['extract', 'certname', ['select_facts', ['=', 'name', 'rack']]]]],
  ],
];

/** docs/reference/secrets.md lists each. */
export const KNOWN_DIFFERENCES = [
  'inventory[certname] { facts.role in ["db", "mail"] }',
  'inventory[certname] { trusted.certname = "web1" }',
];

export const POLICY = "facts: [role, rack, size]\nresources: [Tidy, 'Class[Role::Db]']";
export const FACTS = { web1: { role: 'web', rack: 'r1' }, web2: { role: 'web', rack: 'r2' }, db1: { role: 'db' } };

const types = FILTERS.map(
  (
    _,
    index,
  ) => `define m${index}($port, $weight, $site = 'a default of the type', $zones = [], $backup = true, $note = undef, $more = {}) {
    file { "/srv/out/got/m${index}-\${title}": content => "\${[$port, $weight, $site, $zones, $backup, $note, $more]}" }
  }`,
);
const each = (parameters) =>
  FILTERS.map((_, index) => `@@m${index} { $me: tag => ["on-\${me}", $colour], ${parameters} }`).join('\n');

export const CODE = {
  'manifests/site.pp': `${types.join('\n')}
    $me = $trusted['certname']
    class role::web($colour = 'Green') {
      ${FILTERS.map((_, index) => `M${index} { note => 'a default of the exporter' }`).join('\n')}
      ${each("port => 443, weight => 1.0, zones => ['north', 'south'], more => { 'a' => /b/, 'c' => [undef, default] }")}
      @@file { "a title for \${me}": path => "/srv/out/got/file-\${me}", content => $me,
        require => [Notify['first'], File['/srv/out/got']] }
      @@file { "/srv/out/got/slash-\${me}/": content => "é\\n" }
    }
    class role::db($colour = 'red', $replica = false) {
      ${each("port => '443', weight => 2.5, site => 'Paris', backup => false")}
      tidy { '/srv/out/nowhere': age => '1d' }
    }
    file { '/srv/out/got': ensure => directory }
    notify { 'first': }
    include "role::\${facts['role']}"
    if $me == 'web2' {
      ${FILTERS.map((filter, index) => `M${index} <<| ${filter} |>>${index === 1 ? " { site => 'overridden' }" : ''}`).join('\n')}
      File <<| |>> -> file { '/srv/out/got/queries': content => answers(), require => File['/srv/out/got/file-web1'] }
    }`,
  'modules/site/lib/facter/size.rb': `Facter.add(:size) { setcode { { 'cpus' => { 'web1' => 2, 'web2' => 4, 'db1' => 1 }[Puppet[:certname]], 'virtual' => Puppet[:certname] == 'db1' } } }`,
  'queries.json': JSON.stringify([...QUERIES, ...KNOWN_DIFFERENCES]),
  'lib/puppet/functions/answers.rb': `Puppet::Functions.create_function(:answers) do
    def answers
      queries = JSON.parse(File.read(File.join(Puppet[:environmentpath], Puppet[:environment], 'queries.json')))
      JSON.generate(queries.map { |query| call_function('puppetdb_query', query) rescue 'error' })
    end
  end`,
};
