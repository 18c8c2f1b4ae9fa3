// Generates the benchmark's control repository: roles and profiles, Hiera data, templates, stdlib and concat.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const MODULES = '/opt/checkout/.cache/modules/usr/share/puppet/modules.available';
const TARGET = '/srv/managed';

/** Five resources. */
const profile = (name) => `class profile::${name} (Stdlib::Port $port) {
  $dir = '${TARGET}/${name}'
  file { $dir: ensure => directory }
  file { "\${dir}/service.conf": content => epp('profile/service.conf.epp', { port => $port }) }
  file { "\${dir}/notes.txt": source => 'puppet:///modules/profile/notes.txt' }
  exec { 'prepare ${name}': command => "/bin/touch \${dir}/ready", creates => "\${dir}/ready", require => File[$dir] }
  concat::fragment { '${name}': target => '${TARGET}/services', content => "${name} \${port}\\n" }
}
`;

function filesOf({ profiles, padding }) {
  const names = Array.from({ length: profiles }, (_, index) => `service${index + 1}`);
  const levels = ['nodes/%{trusted.certname}', 'os/%{facts.os.family}', 'common'];
  return {
    'environment.conf': 'modulepath = site:modules\n',
    'manifests/site.pp': 'node default { include role::server }\n',
    'hiera.yaml': JSON.stringify({ version: 5, hierarchy: levels.map((name) => ({ name, path: `${name}.yaml` })) }),
    'data/common.yaml': names.map((name, index) => `profile::${name}::port: ${8001 + index}\n`).join(''),
    'site/profile/templates/service.conf.epp': 'port = <%= $port %>\ncpus = <%= $facts["processors"]["count"] %>\n',
    'site/profile/files/notes.txt': 'A file served from a module.\n',
    'site/role/manifests/server.pp': `class role::server {
  file { '${TARGET}': ensure => directory }
  concat { '${TARGET}/services': }
${names.map((name) => `  include profile::${name}\n`).join('')}}\n`,
    ...Object.fromEntries(names.map((name) => [`site/profile/manifests/${name}.pp`, profile(name)])),
    ...Object.fromEntries(
      Array.from({ length: padding }, (_, index) => [
        `data/nodes/rack${index % 200}/node${index}.yaml`,
        `serial: ${index}\n`.repeat(30),
      ]),
    ),
  };
}

/** Commits that each change one file, for git fast-import. */
function history({ commits, branches }) {
  const commit = (index) => {
    const content = `${Array.from({ length: 100 }, (_, line) => (index * 7919 + line * 104_729) ** 2 % 1e9).join('\n')}\n`;
    const parent = index === 1 ? 'from refs/heads/master^0\n' : '';
    return `commit refs/heads/master\nmark :${index}\ncommitter Admin <admin@example.test> ${1e9 + index} +0000\ndata 6\nChange\n${parent}M 644 inline data/changes/${index % 50}.yaml\ndata ${content.length}\n${content}\n`;
  };
  const branch = (index) => `reset refs/heads/feature${index}\nfrom :${Math.ceil((index * commits) / branches)}\n\n`;
  const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
  return [...upTo(commits).map(commit), ...upTo(branches).map(branch)].join('');
}

export function generate(dir, size, env) {
  for (const [path, text] of Object.entries(filesOf(size))) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  for (const name of ['stdlib', 'concat'])
    cpSync(`${MODULES}/puppetlabs-${name}`, join(dir, 'modules', name), { recursive: true });
  const git = (args, input) => execFileSync('git', args.split(' '), { cwd: dir, env, input });
  for (const args of ['init -q', 'add -A', 'commit -qm Start']) git(args);
  git('fast-import --quiet', history(size));
  git('reset -q --hard');
}
