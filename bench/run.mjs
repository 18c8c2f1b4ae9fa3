// Inside the box: times papply beside what it replaces, interleaved, and prints medians as a Markdown table.
import { execSync, spawn, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { generate } from './control-repo.mjs';
import '../test/support/require-box.mjs';

/** The larger sites take only the first few `cases`. */
const SIZES = {
  real: { cases: 3 },
  large: { cases: 2, profiles: 600, padding: 19_000, commits: 5000, branches: 400 },
  small: { profiles: 60, padding: 1200, commits: 500, branches: 40 },
};
// The small site with a node list, and `only` the commands that start no Puppet.
SIZES.polling = { ...SIZES.small, only: /ls-remote|--if-changed|node -e|status/ };
const size = SIZES[process.argv[2]];
const rounds = Number(process.env.ROUNDS || 5);
const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
const admin = { ...env, GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' };
const sh = (script, as = env) => execSync(script, { env: as, shell: '/bin/bash', encoding: 'utf8', cwd: '/' }).trim();
const BARE = '/var/lib/gitolite3/repositories/puppet.git';
const SERVED = 'http://autoserver/d-i/bin';

function setUp() {
  sh('/opt/checkout/test/support/site.sh; rm -rf /usr/share/puppet/modules');
  sh('/usr/sbin/sshd -f /dev/null -h /srv/site/host_key -o UsePAM=no -o ListenAddress=127.0.0.1');
  spawn('node', ['test/support/web-server.mjs', '/srv/site/www', '80'], { stdio: 'ignore' }).unref();
  if (size.profiles) generate('/srv/work', size, admin);
  else
    sh(
      `/opt/checkout/test/support/real-site-machine.sh; cp -r /opt/checkout/.cache/real-site/. /srv/work
      cd /srv/work; git init -q; git add -A; git commit -qm Start`,
      admin,
    );
  sh(
    `git clone -q --bare --no-local /srv/work ${BARE}; ln -sf ~gitolite3/.gitolite/hooks/common/update ${BARE}/hooks; chown -R gitolite3: ${BARE}`,
    admin,
  );

  // The other tools need the key in root's own SSH setup.
  sh(`install -d -m 700 /root/.ssh; cd /root/.ssh; cp /srv/site/www/d-i/bin/puppet_ssh.config config
    install -m 600 /srv/site/readonly puppet_readonly_id_rsa; ssh-keyscan autoserver > known_hosts 2>/dev/null
    for name in baseline pull; do git clone -q gitlab:puppet.git /srv/$name/master; done`);
  mkdirSync('/etc/papply');
  const config = { repo: 'gitlab:puppet.git', branch: 'master', 'allow-http': true };
  const served = { 'ssh-config': `${SERVED}/puppet_ssh.config`, 'ssh-key': `${SERVED}/puppet_readonly_id_rsa` };
  writeFileSync('/etc/papply/config.yaml', JSON.stringify({ ...config, ...served }));
  writeFileSync(
    '/srv/r10k.yaml',
    JSON.stringify({ cachedir: '/srv/r10k-cache', sources: { main: { remote: config.repo, basedir: '/srv/r10k' } } }),
  );
}

/** The machine is accepted into a list that has a group and has been updated, and has applied the newest commit. */
function setUpNodeList() {
  const nodes = (args) => `GIT_CONFIG_GLOBAL=/srv/site/gitconfig papply nodes ${args} --yes --repo ${BARE}`;
  const config = JSON.parse(readFileSync('/etc/papply/config.yaml', 'utf8'));
  writeFileSync('/etc/papply/config.yaml', JSON.stringify({ ...config, nodes: 'papply-nodes' }));
  sh(`set -e; mkdir /srv/store; ${nodes("init --group all='*'")}; chown -R gitolite3: ${BARE}
    papply run --quiet --check-in /srv/store
    ${nodes('accept --all --from /srv/store')}; ${nodes('update --from /srv/store')}; chown -R gitolite3: ${BARE}
    papply run --quiet; papply run --if-changed --json | grep -q '"outcome": *"skipped"'`);
}

const push = () =>
  sh(
    `cd /srv/work; date +%N > stamp; git add stamp; git commit -qm Next; git push -q ${BARE} master; chown -R gitolite3: ${BARE}`,
    admin,
  );
const apply = (dir) =>
  `puppet apply --vardir /srv/var-${dir} --environmentpath /srv/${dir} --environment master /srv/${dir}/master/manifests`;

/** Each case: its name, its command, the case that it is compared with, and what to do first. */
const CASES = [
  ['`puppet apply` (baseline)', apply('baseline')],
  ['`papply run`, nothing to change', 'papply run', 0],
  ['`papply run`, new commit', 'papply run', 0, push],
  ['`papply run --stock`', 'papply run --stock', 0],
  [
    'fresh clone, then apply',
    `git clone -q gitlab:puppet.git /srv/clone/master && ${apply('clone')}`,
    0,
    () => sh('rm -rf /srv/clone'),
  ],
  ['`git pull`, then apply', `git -C /srv/pull/master pull -q && ${apply('pull')}`, 0],
  ['`r10k deploy`, then apply', `r10k deploy environment master -c /srv/r10k.yaml && ${apply('r10k')}`, 0],
  ['`git ls-remote`', 'git ls-remote gitlab:puppet.git'],
  ['`papply run --if-changed`, nothing new', 'papply run --if-changed', 7],
  ['`papply fetch`, nothing new', 'papply fetch', 7],
  ['`papply fetch`, new commit', 'papply fetch', 7, push],
  ['`node -e 0`', 'node -e 0'],
  ['`papply status`', 'papply status', 11],
  ['`papply --version`', 'papply --version', 11],
].slice(0, size.cases);
const timed = [...CASES.entries()].filter(([, [, command]]) => size.only?.test(command) ?? true);

function measure(command) {
  const start = performance.now();
  const { status, stderr } = spawnSync('/usr/bin/time', ['-o', '/run/time', '-f', '%U %S %M', 'sh', '-c', command], {
    env,
    cwd: '/',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const wall = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`${command} exited ${status}: ${stderr}`);
  const [user, system, kilobytes] = readFileSync('/run/time', 'utf8').split(' ').map(Number);
  return { wall, cpu: user + system, memory: kilobytes / 1024 };
}

setUp();
if (size.only) setUpNodeList();
const samples = CASES.map(() => []);
// Round 0 fills the caches and makes the first changes.
for (let round = 0; round <= rounds; round++) {
  for (const [index, [, command, , prepare]] of timed) {
    prepare?.();
    const sample = measure(command);
    if (round > 0) samples[index].push(sample);
  }
  // Applies what the last fetch brought, so that the next round starts with nothing new.
  if (!size.cases && !size.only) sh('papply run --quiet');
}

const median = (index, name) =>
  samples[index].map((sample) => sample[name]).sort((a, b) => a - b)[Math.floor(rounds / 2)];
const count = (command) => sh(`git -C /srv/work ${command} | wc -l`, admin);
const { total, changed } = JSON.parse(sh('papply show --json')).resources;
if (changed > 0) throw new Error(`The last run still changed ${changed} resources.`);
console.log(
  `\nPuppet ${sh('puppet --version')}, Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}; median of ${rounds}.`,
);
console.log(
  `${total} resources, ${count('ls-files')} files, ${count('rev-list master')} commits, ${count('branch')} branches.\n`,
);
console.log('| case | wall | ratio | CPU | peak memory |\n|---|--:|--:|--:|--:|');
for (const [index, [name, , against = index]] of timed) {
  const ratio = (median(index, 'wall') / median(against, 'wall')).toFixed(2);
  console.log(
    `| ${name} | ${median(index, 'wall').toFixed(2)} s | ${ratio} | ${median(index, 'cpu').toFixed(2)} s | ${median(index, 'memory').toFixed(0)} MB |`,
  );
}
const megabytes = (path) => (Number(sh(`du -sk ${path}`).split('\t')[0]) / 1024).toFixed(1);
console.log(
  `\nThe git cache takes ${megabytes('/var/lib/papply/git')} MB, and the .git of a release ${megabytes('/var/lib/papply/environments/master/.git')} MB.`,
);
