// Inside the box: times `papply diff` beside octocatalog-diff on the site with real modules, and prints a Markdown table.
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import '../test/support/require-box.mjs';

const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin:/sbin', HOME: '/root', LANG: 'C.UTF-8' };
const sh = (script) => execSync(script, { env, shell: '/bin/bash', encoding: 'utf8', cwd: '/' }).trim();
const [FEW, MANY] = (process.env.NODES || '20 200').split(' ').map(Number);
const namesOf = (count) => Array.from({ length: count }, (_, index) => `node${index + 1}.example.test`);

function setUp() {
  sh(`cp -sf /opt/checkout/.cache/debs/*.deb /var/cache/apt/archives/
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-download --no-install-recommends octocatalog-diff 2>&1
    rm -rf /usr/share/puppet/modules
    git config --global user.name Admin; git config --global user.email admin@example.test
    cp -r /opt/checkout/.cache/real-site /srv/site; cd /srv/site
    git init -q -b main; git add -A; git commit -qm First; git checkout -qb change
    sed -i 's/port: 8011, workers: 4/port: 8111, workers: 8/' data/common.yaml; git commit -qam Change`);
  const facts = sh('puppet facts find --render-as yaml');
  for (const count of [1, FEW, MANY]) {
    mkdirSync(`/srv/nodes${count}`);
    for (const name of namesOf(count))
      writeFileSync(`/srv/nodes${count}/${name}.yaml`, facts.replaceAll('node1', name.split('.')[0]));
  }
}

/** The kilobytes of all the machine's processes, with shared pages counted once. Forks share most of theirs. */
function memoryInUse() {
  const pss = (pid) => {
    try {
      return Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0);
    } catch {
      // It has ended meanwhile.
      return 0;
    }
  };
  const others = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && Number(name) !== process.pid);
  return others.reduce((sum, pid) => sum + pss(pid), 0);
}

/** Both tools exit 2 for differences. */
async function measure(commands) {
  let memory = 0;
  const watch = setInterval(() => {
    memory = Math.max(memory, memoryInUse());
  }, 1000);
  const start = performance.now();
  for (const command of commands) {
    const child = spawn('sh', ['-c', `${command} >/run/output 2>&1`], { env, cwd: '/srv/site', stdio: 'ignore' });
    const [code] = await once(child, 'exit');
    if (code !== 2) throw new Error(`${command} exited ${code}: ${readFileSync('/run/output')}`);
  }
  clearInterval(watch);
  return { wall: (performance.now() - start) / 1000, memory: memory / 1024 };
}

const papply = (count) => measure([`papply diff main change --facts /srv/nodes${count} --detailed-exitcodes`]);
// It compiles a node's two sides at once, which fills two cores.
const octocatalog = (name) =>
  `octocatalog-diff --basedir . -n ${name} --fact-file /srv/nodes${FEW}/${name}.yaml --from main --to change --puppet-binary /usr/bin/puppet --no-hiera-config`;

function printTable(rows) {
  console.log('\n| tool | nodes | wall | for each node | memory |\n|---|--:|--:|--:|--:|');
  for (const [tool, count, { wall, memory }] of rows)
    console.log(
      `| \`${tool}\` | ${count} | ${wall.toFixed(1)} s | ${(wall / count).toFixed(2)} s | ${memory.toFixed(0)} MB |`,
    );
}

const PARTS = {
  async versus() {
    const [theirs, ours] = [await measure(namesOf(FEW).map(octocatalog)), await papply(FEW)];
    printTable([
      ['octocatalog-diff', FEW, theirs],
      ['papply diff', FEW, ours],
    ]);
    console.log(`\npapply takes ${(ours.wall / theirs.wall).toFixed(2)} of the other's time.`);
  },
  async growth() {
    const rows = [];
    for (const count of [1, FEW, MANY]) rows.push(['papply diff', count, await papply(count)]);
    printTable(rows);
  },
};

setUp();
console.log(`\nPuppet ${sh('puppet --version')}, ${cpus().length} × ${cpus()[0].model}; one round.`);
for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[part]();
