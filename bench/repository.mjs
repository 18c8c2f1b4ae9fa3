// Inside the box: what a new machine and a new commit cost in a big repository, as a Markdown table of medians.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import '../test/support/require-box.mjs';

const SIZE = { files: 20_000, commits: 50_000, modules: 20, moduleFiles: 100 };
const rounds = Number(process.env.ROUNDS || 5);
const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
const admin = { ...env, GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' };
const sh = (script, options) =>
  execSync(script, { env, shell: '/bin/bash', encoding: 'utf8', cwd: '/', stdio: 'pipe', ...options }).trim();
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

const nodeFile = (index) => `data/site${index % 25}/rack${Math.floor(index / 25) % 28}/node${index}.yaml`;
const hashOf = (text) => createHash('sha1').update(text).digest('hex');
const nodeData = (index, version) =>
  `serial: ${hashOf(`${index} ${version}`)}\n${upTo(12)
    .map((port) => `profile::service${port}::port: ${index + port}\n`)
    .join('')}`;

let clock = 1e9;
/** A commit for git fast-import. `files` are pairs of a path and its text. */
function commit(branch, files, parent) {
  const changes = files.map(([path, text]) => `M 644 inline ${path}\ndata ${text.length}\n${text}\n`).join('');
  const from = parent ? `from refs/heads/${parent}^0\n` : '';
  return `commit refs/heads/${branch}\ncommitter Admin <admin@example.test> ${++clock} +0000\ndata 6\nChange\n${from}${changes}`;
}

function push(name, input) {
  const script = `cd /var/lib/gitolite3/repositories; git init -q --bare --template= ${name}.git; cd ${name}.git
    mkdir -p hooks; ln -sf ~gitolite3/.gitolite/hooks/common/update hooks
    git fast-import --quiet && chown -R gitolite3: .`;
  sh(script, { env: admin, input });
}

/** Each commit changes one file. The branch `modules` adds a Puppetfile of git modules at tags. */
function fillRepositories() {
  const files = upTo(SIZE.files - 1).map((index) => [nodeFile(index), nodeData(index, 0)]);
  const first = commit('master', [['manifests/site.pp', 'node default {}\n'], ...files]);
  const changes = upTo(SIZE.commits - 1).map((version) => {
    const index = (version * 7919) % files.length;
    return commit('master', [[nodeFile(index), nodeData(index, version + 1)]]);
  });
  push('puppet', first + changes.join(''));

  const names = upTo(SIZE.modules).map((index) => `module${index}`);
  for (const name of names) {
    const content = upTo(SIZE.moduleFiles).map((index) => [`files/${index}.yaml`, nodeData(index, name)]);
    push(name, `${commit('master', content)}reset refs/tags/v1\nfrom refs/heads/master\n`);
  }
  const puppetfile = names.map((name) => `mod '${name}', git: 'gitlab:${name}.git', tag: 'v1'\n`).join('');
  push('puppet', commit('modules', [['Puppetfile', puppetfile]], 'master'));
}

function setUp() {
  sh('/opt/checkout/test/support/site.sh');
  sh('/usr/sbin/sshd -f /dev/null -h /srv/site/host_key -o UsePAM=no -o ListenAddress=127.0.0.1');
  sh(`install -d -m 700 /root/.ssh /etc/papply; cd /root/.ssh; cp /srv/site/www/d-i/bin/puppet_ssh.config config
    install -m 600 /srv/site/readonly puppet_readonly_id_rsa; ssh-keyscan autoserver > known_hosts
    echo 'repo: gitlab:puppet.git' > /etc/papply/config.yaml`);
  fillRepositories();
}

const clone = (flags) => `git clone -q ${flags} gitlab:puppet.git /srv/clone`;
const fetch = (branch) => `papply fetch --branch ${branch}`;
const noClone = () => sh('rm -rf /srv/clone');
const newMachine = () => sh('rm -rf /var/lib/papply');
const newCommit = (branch) => () => push('puppet', commit(branch, [[nodeFile(0), nodeData(0, clock)]], branch));

/** Each case: its name, its command, and what to do first. There is a spare tree once a release has been pruned. */
const CASES = [
  ['`git clone`', clone(''), noClone],
  ['`git clone --depth 1`', clone('--depth 1'), noClone],
  ['`papply fetch`, new machine', fetch('master'), newMachine],
  ['`papply fetch`, new commit, no spare yet', fetch('master'), newCommit('master')],
  ['`papply fetch`, new commit', fetch('master'), newCommit('master')],
  ['`papply fetch`, nothing new', fetch('master')],
  ['with a Puppetfile, new machine', fetch('modules'), newMachine],
  ['with a Puppetfile, no spare yet', fetch('modules'), newCommit('modules')],
  ['with a Puppetfile, new commit', fetch('modules'), newCommit('modules')],
];

/** The server is on this machine, so the loopback device sees all that goes either way, with its headers. */
const bytesSoFar = () => Number(/lo: *(\d+)/.exec(readFileSync('/proc/net/dev', 'utf8'))[1]);

function measure(command) {
  const [bytes, start] = [bytesSoFar(), performance.now()];
  sh(command);
  return { wall: (performance.now() - start) / 1000, bytes: bytesSoFar() - bytes };
}

setUp();
const samples = CASES.map(() => []);
for (let round = 0; round < rounds; round++) {
  for (const [index, [, command, prepare]] of CASES.entries()) {
    prepare?.();
    samples[index].push(measure(command));
  }
}

const median = (index, name) =>
  samples[index].map((sample) => sample[name]).sort((a, b) => a - b)[Math.floor(rounds / 2)];
const size = (bytes) => (bytes < 1e6 ? `${(bytes / 1e3).toFixed(0)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
console.log(`\n${sh('git --version')}, ${cpus().length} × ${cpus()[0].model}; median of ${rounds}.`);
console.log(
  `${SIZE.files} files and ${SIZE.commits} commits over SSH. The Puppetfile has ${SIZE.modules} git modules of ${SIZE.moduleFiles} files.\n`,
);
console.log('| case | wall | ratio | network |\n|---|--:|--:|--:|');
for (const [index, [name]] of CASES.entries()) {
  const wall = median(index, 'wall');
  const ratio = (wall / median(1, 'wall')).toFixed(2);
  console.log(`| ${name} | ${wall.toFixed(2)} s | ${ratio} | ${size(median(index, 'bytes'))} |`);
}
