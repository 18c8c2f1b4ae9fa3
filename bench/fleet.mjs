// Inside the box: times `fleet status` beside plain ssh over the same connections, and prints a Markdown table.
import { execSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import '../test/support/require-box.mjs';

const [CONNECTIONS, HOSTS, PARALLEL] = [200, 20, 10];
const rounds = Number(process.env.ROUNDS || 2);
const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
const sh = (script) => execSync(script, { env, shell: '/bin/bash', encoding: 'utf8', cwd: '/', maxBuffer: 2 ** 26 });

/** Real hosts that have made a real run, each under several aliases. */
function setUp() {
  const hosts = Array.from({ length: HOSTS }, (_, index) => `web${index + 1}`);
  mkdirSync('/srv/repo/manifests', { recursive: true });
  writeFileSync('/srv/repo/manifests/site.pp', "file { '/srv/motd': content => 'Hello' }\n");
  sh(`set -e; cd /srv/repo; git init -q -b master; git add .; git -c user.name=Admin -c user.email=a@example.test commit -qm First
    mkdir /etc/papply; echo 'repo: /srv/repo' >/etc/papply/config.yaml; papply run --quiet
    /opt/checkout/test/support/hosts.sh prepare ${HOSTS}; /opt/checkout/test/support/hosts.sh up ${hosts.join(' ')}`);
  mkdirSync('/root/.ssh', { mode: 0o700 });
  writeFileSync('/root/.ssh/config', hosts.map((host) => `Host ${host}-*\n  HostName ${host}\n`).join(''));
  const aliases = Array.from({ length: CONNECTIONS }, (_, index) => `${hosts[index % HOSTS]}-${index}\n`);
  writeFileSync('/srv/hosts', aliases.join(''));
}

const CASES = [
  {
    name: `\`xargs -P ${PARALLEL} ssh HOST papply status --json\``,
    command: `xargs -a /srv/hosts -P ${PARALLEL} -I HOST ssh -n HOST papply status --json`,
    samples: [],
  },
  {
    name: '`papply fleet status --json`',
    command: `papply fleet status --json --max-parallel ${PARALLEL} --hosts /srv/hosts 2>/dev/null`,
    samples: [],
  },
];

function measure(command) {
  const answers = sh(`/usr/bin/time -o /srv/time -f '%e %U %S %M' ${command}`).match(/"lastRun": \{/g)?.length;
  if (answers !== CONNECTIONS) throw new Error(`${answers ?? 0} of ${CONNECTIONS} hosts answered: ${command}`);
  const [seconds, user, system, kilobytes] = readFileSync('/srv/time', 'utf8').split(' ').map(Number);
  return { seconds, cpu: user + system, megabytes: kilobytes / 1024 };
}

setUp();
// Each round goes in the opposite order, so that a load that rises or falls favours neither.
for (let round = 0; round < rounds; round++) {
  for (const { command, samples } of round % 2 ? CASES.toReversed() : CASES) samples.push(measure(command));
}

const mean = ({ samples }, field) => samples.reduce((sum, sample) => sum + sample[field], 0) / samples.length;
console.log(
  `${CONNECTIONS} connections to ${HOSTS} hosts on this machine, ${PARALLEL} at a time; mean of ${rounds} rounds.`,
);
console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.versions.node}.\n`);
console.log('| command | time | against ssh | CPU on the controller | largest process |\n|---|--:|--:|--:|--:|');
for (const each of CASES) {
  const cells = [
    each.name,
    `${mean(each, 'seconds').toFixed(1)} s`,
    `${(mean(each, 'seconds') / mean(CASES[0], 'seconds')).toFixed(2)}x`,
    `${mean(each, 'cpu').toFixed(1)} s`,
    `${Math.max(...each.samples.map(({ megabytes }) => megabytes)).toFixed(0)} MB`,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
