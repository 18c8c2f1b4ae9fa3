// Inside the box: what secrets add to a run, and what it takes to change a long node list. Prints Markdown.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { importSource } from '../scripts/import-source.mjs';
import { madeUpCheckIn } from '../test/support/made-up-fleet.mjs';
import { BARE, medianOf, nodes, STORE, seconds, setUpGit, sh, upTo, WORK } from './git-site.mjs';

const { checkInText, encryptValue, newIdentity, signJson } = await importSource(
  ['store/check-in-file', 'node-list/age', 'node-list/signing', 'node-list/value']
    .map((file) => `export * from './src/${file}.ts';`)
    .join(''),
);

const SIZE = { machines: 2000, secrets: 50, batch: 200 };
const rounds = Number(process.env.ROUNDS || 9);

function setUpSite() {
  setUpGit();
  sh(nodes("init --group all='*' --group own='node*'"));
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

console.log(`\n${cpus().length} × ${cpus()[0].model}; median of ${rounds}.`);
console.log(`${SIZE.secrets} secrets, ${SIZE.machines} machines in the list and in the store, and git over SSH.\n`);
console.log('| case | wall |\n|---|--:|');
for (const name of Object.keys(samples[0])) console.log(`| ${name} | ${medianOf(samples, name).toFixed(2)} s |`);
