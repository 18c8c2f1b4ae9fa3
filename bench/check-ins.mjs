// Inside the box: times `fleet status --from` on a folder of check-ins, and then its page in Chromium. Prints Markdown.

import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { gzipSync } from 'node:zlib';
import { chromium } from 'playwright-core';
import { importSource } from '../scripts/import-source.mjs';
import { madeUpCheckIn } from '../test/support/made-up-fleet.mjs';
import '../test/support/require-box.mjs';

const { checkInText, nodeKeyOf, signJson, ensureIdentity } = await importSource(
  ['store/check-in-file', 'node-list/signing', 'node-list/key-file']
    .map((file) => `export * from './src/${file}.ts';`)
    .join(''),
);

const machines = Number(process.env.MACHINES || 10_000);
const runs = Number(process.env.RUNS || 30);
const rounds = Number(process.env.ROUNDS || 5);
const [STORE, SIGNED, LIST, PAGE] = ['/srv/check-ins', '/srv/signed', '/srv/list.git', '/srv/fleet.html'];
const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
const sh = (script) => execSync(script, { env, shell: '/bin/bash', encoding: 'utf8', cwd: '/', maxBuffer: 2 ** 28 });
const median = (samples) => samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)];
const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`;

/** This machine's own check-in, after a real run. */
function realCheckIn() {
  mkdirSync('/srv/repo/manifests', { recursive: true });
  writeFileSync('/srv/repo/manifests/site.pp', "file { '/srv/motd': content => 'Hello' }\n");
  sh(`set -e; cd /srv/repo; git init -q -b master; git add .; git -c user.name=Admin -c user.email=a@example.test commit -qm First
    mkdir /etc/papply /srv/real; printf 'repo: /srv/repo\ncheck-in: /srv/real\n' >/etc/papply/config.yaml; papply run --quiet`);
  return JSON.parse(sh('cat /srv/real/*.json'));
}

/** Returns the bytes in the store. */
function fillStore(model) {
  mkdirSync(STORE);
  let bytes = 0;
  for (let index = 0; index < machines; index++) {
    const checkIn = madeUpCheckIn(model, index, { runs });
    const text = checkInText(checkIn);
    writeFileSync(`${STORE}/${checkIn.certname}.json`, text);
    linkSync(`${STORE}/${checkIn.certname}.json`, `${STORE}/${checkIn.certname}.${model.installation.id}.installation`);
    bytes += text.length;
  }
  return bytes;
}

/** The same fleet, signed, and a list on which each machine is accepted and in one group. */
async function fillSignedStore(model) {
  mkdirSync(SIGNED);
  sh(`set -e; git config --global user.name Admin; git config --global user.email a@example.test
    git init -q --bare ${LIST}; papply nodes init --repo ${LIST} --group 'all=*' --yes`);
  const files = [];
  const file = (path, text) => files.push(`M 100644 inline ${path}\ndata ${text.length}\n${text}\n`);
  for (let index = 0; index < machines; index++) {
    const checkIn = madeUpCheckIn(model, index, { runs });
    const { certname } = checkIn;
    const identity = await ensureIdentity(`/srv/keys/${index}`);
    writeFileSync(`${SIGNED}/${certname}.json`, await signJson(checkInText(checkIn), identity));
    linkSync(`${SIGNED}/${certname}.json`, `${SIGNED}/${certname}.${model.installation.id}.installation`);
    file(`nodes/${certname}.json`, JSON.stringify({ key: await nodeKeyOf(identity) }));
    // A view fetches these, and opens none.
    file(`groups/all/${certname}.age`, randomBytes(300).toString('base64'));
  }
  const commit = `commit refs/heads/papply-nodes\ncommitter Admin <a@example.test> 1700000000 +0000\ndata 6\nAccept\nfrom refs/heads/papply-nodes^0\n`;
  execSync(`git --git-dir ${LIST} fast-import --quiet`, { env, input: commit + files.join('') });
}

function machinesOnPage() {
  const page = readFileSync(PAGE, 'utf8');
  if (/id="unchecked"|data-count="unverified"/.test(page)) throw new Error('Not every signature was found good.');
  return page.match(/\["\w+\.\w+\.example\.com",/g)?.length;
}

const STATUS = `papply fleet status --from ${STORE}`;
const PARSE = `const names = fs.readdirSync('.').filter((name) => name.endsWith('.json')); for (const name of names) JSON.parse(fs.readFileSync(name, 'utf8')); console.log(names.length)`;

/** `count` says how many machines the output has, so that a quick failure is not taken for speed. */
const CASES = [
  {
    name: 'Node, only parsing the files',
    command: `env -C ${STORE} node -e "${PARSE}"`,
    count: Number,
  },
  {
    name: '`fleet status --from FOLDER`',
    command: STATUS,
    count: (table) => table.match(/^\S+\.example\.com {2}/gm)?.length,
  },
  {
    name: 'the same with `--html FILE`',
    command: `${STATUS} --html ${PAGE}`,
    count: machinesOnPage,
  },
  {
    name: 'the page, signed, with a node list',
    command: `papply fleet status --from ${SIGNED} --repo ${LIST} --html ${PAGE}`,
    count: machinesOnPage,
  },
];

function commandRow({ name, command, count }) {
  const samples = Array.from({ length: rounds }, () => {
    // The table exits 1, since some machines are failing.
    const found = count(sh(`/usr/bin/time -qo /srv/time -f '%e %U %S %M' ${command} || true`));
    if (found !== machines) throw new Error(`${found ?? 0} of ${machines} machines: ${command}`);
    const [seconds, user, system, kilobytes] = readFileSync('/srv/time', 'utf8').split(' ').map(Number);
    return { seconds, cpu: user + system, kilobytes };
  });
  const [time, cpu] = ['seconds', 'cpu'].map((field) => median(samples.map((sample) => sample[field])).toFixed(1));
  const peak = Math.max(...samples.map(({ kilobytes }) => kilobytes)) / 1024;
  return `| ${name} | ${time} s | ${cpu} s | ${peak.toFixed(0)} MB |`;
}

/** In the page: the milliseconds from an input or a click until the next frame has been drawn. */
async function timeStep({ id, value }) {
  const control = document.getElementById(id);
  const start = performance.now();
  if (value === undefined) control.click();
  else Object.assign(control, { value }).dispatchEvent(new Event('input', { bubbles: true }));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}

const typed = (text) => [...text].map((_, index) => ({ id: 'search', value: text.slice(0, index + 1) }));
const STEPS = {
  'a key in the search field': [...typed('web12 production'), { id: 'search', value: '' }],
  'choosing a state': ['failing', 'fine', 'problems', ''].map((value) => ({ id: 'state', value })),
  'sorting by a column': ['machine', 'branch', 'commit', 'active', 'state'].map((column) => ({ id: `sort-${column}` })),
};

async function browserRows() {
  const browser = await chromium.launch({ executablePath: '/usr/bin/chromium', env });
  const samples = Object.fromEntries(['opening the page', ...Object.keys(STEPS)].map((name) => [name, []]));
  const page = await browser.newPage();
  for (let round = 0; round < rounds; round++) {
    await page.goto('about:blank');
    await page.goto(`file://${PAGE}`);
    samples['opening the page'].push(
      await page.evaluate(() => performance.getEntriesByType('navigation')[0].domComplete),
    );
    for (const [name, steps] of Object.entries(STEPS))
      for (const step of steps) samples[name].push(await page.evaluate(timeStep, step));
  }
  await page.fill('#search', 'web01.');
  const tally = await page.textContent('#tally');
  await browser.close();
  if (!tally.startsWith('1 of ')) throw new Error(`The search for one machine found ${tally}.`);
  return Object.entries(samples).map(
    ([name, times]) => `| ${name} | ${median(times).toFixed(0)} ms | ${Math.max(...times).toFixed(0)} ms |`,
  );
}

const model = realCheckIn();
const bytes = fillStore(model);
await fillSignedStore(model);
console.log(
  `${machines.toLocaleString('en')} check-ins with ${runs} runs each, ${megabytes(bytes)} in all; median of ${rounds} rounds.`,
);
console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)}.\n`);
console.log('| command | time | CPU | peak memory |\n|---|--:|--:|--:|');
for (const each of CASES) console.log(commandRow(each));
const page = readFileSync(PAGE);
console.log(`\nThe page is ${megabytes(page.length)}, and ${megabytes(gzipSync(page).length)} with gzip.\n`);
console.log(['| in Chromium | median | slowest |', '|---|--:|--:|', ...(await browserRows())].join('\n'));
