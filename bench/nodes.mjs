// Inside the box: what secrets add to a run, and what it takes to change a long node list. Prints Markdown.
import { execSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { importSource } from '../scripts/import-source.mjs';
import { madeUpCheckIn } from '../test/support/made-up-fleet.mjs';
import '../test/support/require-box.mjs';

const { checkInText, encryptValue, newIdentity, signJson } = await importSource(
  ['store/check-in-file', 'node-list/age', 'node-list/signing', 'node-list/value']
    .map((file) => `export * from './src/${file}.ts';`)
    .join(''),
);

const SIZE = { machines: 2000, secrets: 50, batch: 200 };
const rounds = Number(process.env.ROUNDS || 9);
const [BARE, WORK, STORE] = ['/var/lib/gitolite3/repositories/puppet.git', '/srv/work', '/srv/check-ins'];
const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
const sh = (script) =>
  execSync(`set -e; ${script}`, { env, shell: '/bin/bash', encoding: 'utf8', cwd: '/', stdio: 'pipe' }).trim();
const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const nodes = (args) => `papply nodes ${args} --yes --repo admin:puppet.git`;

function setUpSite() {
  sh(`/opt/checkout/test/support/site.sh
    /usr/sbin/sshd -f /dev/null -h /srv/site/host_key -o UsePAM=no -o ListenAddress=127.0.0.1
    install -d -m 700 /root/.ssh /etc/papply; cd /root/.ssh; cp /srv/site/www/d-i/bin/puppet_ssh.config config
    install -m 600 /srv/site/readonly puppet_readonly_id_rsa; ssh-keyscan autoserver >known_hosts
    ssh-keygen -q -t ed25519 -N '' -f admin; cat admin.pub >>authorized_keys
    printf 'Host admin\nHostName autoserver\nIdentityFile ~/.ssh/admin\n' >>config
    cp /srv/site/gitconfig /root/.gitconfig
    git init -q --bare --template= --shared=all ${BARE}; ln -s ${BARE} /root/puppet.git
    mkdir ${BARE}/hooks; chown -R gitolite3: ${BARE}; ln -s ~gitolite3/.gitolite/hooks/common/update ${BARE}/hooks
    git init -q ${WORK}; mkdir -p ${WORK}/{data,manifests} ${STORE} /srv/out
    ${nodes("init --group all='*' --group own='node*'")}`);
  for (const branch of ['plain', 'secrets']) {
    const more = branch === 'secrets' ? 'nodes: papply-nodes\n' : '';
    const config = `repo: gitlab:puppet.git\nbranch: ${branch}\nstate-dir: /var/lib/papply-${branch}\n${more}`;
    writeFileSync(`/etc/papply/${branch}.yaml`, config, { mode: 0o600 });
  }
}

async function pushCode() {
  const publicKeys = [sh(`git -C ${BARE} show papply-nodes:groups/own/public`)];
  for (const branch of ['plain', 'secrets']) {
    const file = (index) => `file { '/srv/out/${branch}${index}': content => lookup('password${index}') }\n`;
    writeFileSync(`${WORK}/manifests/site.pp`, upTo(SIZE.secrets).map(file).join(''));
    const lines = upTo(SIZE.secrets).map(async (index) => {
      const value = `correct-horse-${index}-battery`;
      return `password${index}: ${branch === 'plain' ? value : await encryptValue('own', { publicKeys }, value)}\n`;
    });
    writeFileSync(`${WORK}/data/common.yaml`, (await Promise.all(lines)).join(''));
    writeFileSync(`${WORK}/hiera.yaml`, 'version: 5\n');
    sh(`cd ${WORK}; git add -A; git commit -qm Values; git push -q admin:puppet.git HEAD:refs/heads/${branch}`);
  }
}

const run = (branch) => `papply run --config /etc/papply/${branch}.yaml`;
let model;
let made = 0;

/** Puts that many new machines into the store, each with a key of its own. Returns the last one's name. */
async function checkIn(count) {
  let certname;
  for (let left = count; left > 0; left--) {
    const each = madeUpCheckIn(model, made++, { runs: 30 });
    certname = each.certname;
    writeFileSync(`${STORE}/${certname}.json`, await signJson(checkInText(each), await newIdentity()));
  }
  return certname;
}

async function fillList() {
  sh(`${run('plain')} --check-in ${STORE}`);
  model = JSON.parse(readFileSync(`${STORE}/${readdirSync(STORE).find((name) => name.endsWith('.json'))}`, 'utf8'));
  rmSync(STORE, { recursive: true });
  mkdirSync(STORE);
  await checkIn(SIZE.machines - 1);
  const { certname, key } = JSON.parse(sh('papply nodes key --json'));
  sh(`${nodes(`accept --all --from ${STORE}`)}; ${nodes(`accept ${certname} --key ${key}`)}; ${run('secrets')}`);
}

function seconds(command) {
  const start = performance.now();
  sh(command);
  return (performance.now() - start) / 1000;
}

/** Each round starts from the same list and store. */
async function round() {
  const [plain, secrets] = [seconds(run('plain')), seconds(run('secrets'))];
  const certname = await checkIn(1);
  const one = seconds(nodes(`accept ${certname} --from ${STORE}`));
  const [plainAgain, changed] = [seconds(run('plain')), seconds(run('secrets'))];
  const before = new Set(readdirSync(STORE));
  await checkIn(SIZE.batch);
  const batch = seconds(nodes(`accept --all --from ${STORE}`));
  const added = readdirSync(STORE).filter((name) => !before.has(name) || name === `${certname}.json`);
  const listed = Number(sh(`git -C ${BARE} ls-tree papply-nodes:nodes | wc -l`));
  if (listed !== SIZE.machines + SIZE.batch + 1) throw new Error(`The list has ${listed} machines.`);
  const removal = seconds(nodes(`remove ${added.map((name) => name.replace(/\.json$/, '')).join(' ')}`));
  for (const name of added) rmSync(`${STORE}/${name}`);
  sh(`rm /srv/out/secrets0; ${run('secrets')}; grep -q correct-horse-0 /srv/out/secrets0`);
  return {
    'a run with plain values': plain,
    'with secrets, it takes longer by': secrets - plain,
    'in the first run after the list has changed, by': changed - plainAgain,
    '`nodes accept` of one machine': one,
    [`\`nodes accept --all\` of ${SIZE.batch}`]: batch,
    '`nodes remove`, with a new key for all the others': removal,
  };
}

setUpSite();
await pushCode();
await fillList();
const samples = [];
while (samples.length < rounds) samples.push(await round());

const median = (name) => samples.map((each) => each[name]).sort((a, b) => a - b)[Math.floor(rounds / 2)];
console.log(`\n${cpus().length} × ${cpus()[0].model}; median of ${rounds}.`);
console.log(`${SIZE.secrets} secrets, ${SIZE.machines} machines in the list and in the store, and git over SSH.\n`);
console.log('| case | wall |\n|---|--:|');
for (const name of Object.keys(samples[0])) console.log(`| ${name} | ${median(name).toFixed(2)} s |`);
