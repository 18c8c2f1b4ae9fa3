// Inside the box: what exported resources add to a run, and what `nodes update` takes. Prints Markdown.
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { importSource } from '../scripts/import-source.mjs';
import { BARE, medianOf, nodes, STORE, setUpGit, sh, upTo, WORK } from './git-site.mjs';

const { newIdentity, nodeKeyOf, signJson } = await importSource(
  "export * from './src/node-list/age.ts'; export * from './src/node-list/signing.ts';",
);

const SIZE = { classes: 30, exports: 5, collected: 50, changed: 10 };
const rounds = Number(process.env.ROUNDS || 9);
const sizes = (process.env.MACHINES || '1000 10000').split(' ').map(Number);
const LIST = '/srv/list';
const UPDATE = `papply nodes update --from ${STORE} --repo admin:puppet.git --json`;

const CLASSES = upTo(SIZE.classes).map((index) => `profile::part${index}`);
/** Every member exports, and collects the members of its pool. */
const MANIFEST = `define member($port) { file { "/srv/out/\${facts['role']}-\${title}": content => "\${port}" } }
${CLASSES.map((name) => `class ${name} { file { '/srv/out/${name}': content => '' } }`).join('\n')}
class role::all { include ${CLASSES.join(', ')} }
include role::all
$me = $trusted['certname']
if $facts['role'] == 'member' {
  @@member { $me: port => $facts['port'], tag => $facts['pool'] }
  ${upTo(SIZE.exports - 1)
    .map(
      (index) => `@@file { "/srv/out/check${index}-\${me}": content => "check ${index} of \${me} ${'x'.repeat(200)}" }`,
    )
    .join('\n')}
}
if $facts['role'] in ['member', 'collector'] { Member <<| tag == $facts['pool'] |>> }
if $facts['role'] == 'declarer' { member { [${upTo(SIZE.collected).map((index) => `'m${index}'`)}]: port => 80 } }`;

/** By name, each machine's role, and whether it has a node list. */
const MACHINES = {
  plain: ['idle'],
  idle: ['idle', true],
  declarer: ['declarer'],
  collector: ['collector', true],
  'the-model': ['member', true],
};
const run = (name) => `papply run --config /etc/papply/${name}.yaml`;

function setUp() {
  setUpGit();
  writeFileSync(`${WORK}/manifests/site.pp`, MANIFEST);
  sh(
    `cd ${WORK}; git add -A; git commit -qm Code; git push -q admin:puppet.git HEAD:refs/heads/production; ${nodes('init')}`,
  );
  for (const [name, [role, hasList]] of Object.entries(MACHINES)) {
    const settings = {
      repo: 'gitlab:puppet.git',
      branch: 'production',
      certname: name,
      'state-dir': `/var/lib/papply-${name}`,
      'check-in': STORE,
    };
    const list = hasList && { nodes: 'papply-nodes', 'key-file': `/etc/papply/${name}.key` };
    const fact = { role, pool: 'pool-0', port: '80' };
    writeFileSync(`/etc/papply/${name}.yaml`, JSON.stringify({ ...settings, ...list, fact }), { mode: 0o600 });
  }
  sh(`${run('the-model')}; ${nodes(`accept the-model --from ${STORE}`)}; ${UPDATE}`);
  const entry = sh(`git -C ${BARE} show papply-nodes:exports/the-model.json`);
  const listed = JSON.parse(sh(`git -C ${BARE} show papply-nodes:nodes/the-model.json`));
  const { key: _key, signature: _signature, ...facts } = JSON.parse(readFileSync(`${STORE}/the-model.facts`, 'utf8'));
  sh(
    `${nodes('remove the-model')}; git clone -q -b papply-nodes admin:puppet.git ${LIST}; mkdir -p ${LIST}/{nodes,exports}`,
  );
  return { entry, listed, facts: JSON.stringify(facts) };
}

const model = setUp();
const identities = [];
const asMachine = (text, index) =>
  text.replaceAll('the-model', `host${index}`).replaceAll('pool-0', `pool-${Math.floor(index / SIZE.collected)}`);

async function sendFacts(index, change = (facts) => facts) {
  const text = JSON.stringify(change(JSON.parse(asMachine(model.facts, index))));
  writeFileSync(`${STORE}/host${index}.facts`, await signJson(text, identities[index]));
}

/** The others are copies of the one real machine, since to compile them all would take hours. */
async function growTo(size) {
  sh(`git -C ${LIST} pull -q`);
  for (let index = identities.length; index < size; index++) {
    identities.push(await newIdentity());
    const key = await nodeKeyOf(identities[index]);
    writeFileSync(`${LIST}/nodes/host${index}.json`, JSON.stringify({ ...model.listed, key }));
    writeFileSync(`${LIST}/exports/host${index}.json`, asMachine(model.entry, index));
    await sendFacts(index);
  }
  sh(`cd ${LIST}; git add -A; git commit -qm Grow; git push -q; ${nodes('rekey')}`);
  for (const name of ['plain', 'idle', 'declarer', 'collector']) sh(`${run(name)}; ${run(name)}`);
  const collected = Number(sh('ls /srv/out | grep -c ^collector-host'));
  if (collected !== SIZE.collected) throw new Error(`It collected ${collected}.`);
}

function measure(command) {
  const output = sh(`/usr/bin/time -f '%e %M' -o /tmp/used ${command}`);
  const [wall, kilobytes] = readFileSync('/tmp/used', 'utf8').split(' ').map(Number);
  return { output, wall, megabytes: kilobytes / 1024 };
}

function update(compiled) {
  const used = measure(UPDATE);
  const result = JSON.parse(used.output);
  if (result.compiled !== compiled || result.changed !== compiled > 0) throw new Error(used.output);
  return used;
}

let port = 8000;
async function round() {
  const [plain, idle, declarer, collector] = ['plain', 'idle', 'declarer', 'collector'].map((name) =>
    measure(run(name)),
  );
  const quiet = update(0);
  const changed = upTo(SIZE.changed).map((index) => SIZE.collected + index);
  const withPort = (digest) => (node) => ({ ...node, facts: { ...node.facts, port: String(port) }, digest });
  port++;
  for (const index of changed) await sendFacts(index, withPort('other'));
  const busy = update(SIZE.changed);
  for (const index of changed)
    await sendFacts(
      index,
      withPort(JSON.parse(sh(`git -C ${BARE} show papply-nodes:exports/host${index}.json`)).digest),
    );
  const [plainAgain, idleAgain] = ['plain', 'idle', 'collector'].map((name) => measure(run(name)));
  return {
    'a run with no list, s': plain.wall,
    'with one, if it collects nothing, it takes longer by, s': idle.wall - plain.wall,
    'the same in the first run after an update, s': idleAgain.wall - plainAgain.wall,
    [`to collect ${SIZE.collected}, and not declare them, adds, s`]: collector.wall - declarer.wall,
    "that run's largest process, MB": collector.megabytes,
    'an update with nothing to do, s': quiet.wall,
    'its memory, MB': quiet.megabytes,
    [`an update with ${SIZE.changed} changed machines, s`]: busy.wall,
    'its largest process, MB': busy.megabytes,
  };
}

const columns = [];
for (const size of sizes) {
  await growTo(size);
  const samples = [];
  while (samples.length < rounds) samples.push(await round());
  columns.push(samples);
}
console.log(`\n${cpus().length} × ${cpus()[0].model}; median of ${rounds}.`);
console.log(
  `Each machine has ${SIZE.classes} classes and ${SIZE.exports} exports, and ${Math.round(model.facts.length / 1024)} kB of facts.\n`,
);
console.log(`| machines | ${sizes.join(' | ')} |\n|---|${'--:|'.repeat(sizes.length)}`);
for (const name of Object.keys(columns[0][0]))
  console.log(
    `| ${name} | ${columns.map((samples) => medianOf(samples, name).toFixed(name.endsWith('MB') ? 0 : 2)).join(' | ')} |`,
  );
