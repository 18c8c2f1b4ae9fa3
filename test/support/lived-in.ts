// A site that has used all that papply stores. Its keys are made for the test, and guard nothing.
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { severalAt } from './exports.js';
import { CHECK_IN, PROMOTION, STORE, WATCHED } from './interface-commands.js';
import { adminAt, code, ORIGIN, WORK } from './secrets.js';
import { CONFIG, PUPPET_STATE, STATE } from './site.js';

export const OPERATOR = '/root/.config/papply';
export const POOL_KEY = '/srv/out/pool.key';
/** All that the site keeps outside the repository and the machine's state directory. */
const KEPT = [
  '/etc/papply/key',
  OPERATOR,
  '/root/.local/state/papply',
  POOL_KEY,
  PROMOTION,
  STORE,
  `${PUPPET_STATE}/papply_*.json`,
  '/srv/out/secrets',
];

const manifest = (text) => `node /^db/ { @@file { '/srv/out/collected': content => "from \${trusted['certname']}" } }
node default {
  file { '/srv/out/motd': content => "${text} \${environment} \${facts['role']}" }
  ~> exec { '/bin/grep -v bad /srv/out/motd': refreshonly => true }
  file { '/srv/out/secrets': content => "\${lookup('older')} \${lookup('newer')}" }
  file { '/srv/out/queried': content => puppetdb_query('inventory[certname] { facts.role = "db" }')[0]['certname'] }
  File <<| |>>
}`;

/** As `site.reset`, and with no key and no operator's files. */
export async function emptySite(site) {
  await site.reset();
  await site.machine.sh(`rm -rf ${KEPT.join(' ')}; mkdir ${STORE}`);
}

/** Makes the node list, and returns a Hiera file with a secret from before a machine was removed, and one from after. */
async function listWithSecrets(site) {
  const { admin, add, configure, papply } = severalAt(site, site.machine);
  const set = (key) => site.git(`echo ${key}-s3cret | papply secret set ${key} --group all`);
  await site.push('master', code('', ''));
  await admin.nodes("init --group all='*' --group db='db*' --admin ann --yes");
  await add({ db1: { role: 'db' }, gone1: {} }, { 'check-in': STORE });
  await admin.nodes(`pool workers 'worker-*' --group all --key-file ${POOL_KEY} --yes`);
  for (const rule of ['facts role', 'pinned role', 'branches master']) await admin.nodes(`policy ${rule} --yes`);

  await configure('worker-1', { 'check-in': STORE, 'key-file': POOL_KEY });
  await configure('new1', { 'check-in': STORE });
  await papply('new1', 'nodes key');
  // The cheapest way to check in.
  for (const name of ['gone1', 'worker-1', 'new1']) await papply(name, 'disable');
  // Two installations with one name.
  for (const args of ['enable --state-dir /srv/out/twin', 'disable']) await papply('worker-1', args);

  await set('older');
  await admin.nodes('remove gone1 --yes');
  await set('newer');
  return site.machine.read(`${WORK}/data/secrets.yaml`);
}

/** The machine applies a commit, goes back from a bad one, applies a third, and is pinned. db1 exports to it. */
async function runs(site, secrets) {
  const { machine } = site;
  const { admin, run } = severalAt(site, machine);
  const push = (text) => site.push('master', code(manifest(text), secrets));
  await push('previous');
  await site.git('git push -q origin HEAD:refs/heads/production');
  await run('db1');
  await admin.nodes(`update --from ${STORE}`);
  await site.configure({
    ...WATCHED,
    branch: 'master',
    environments: { production: 'master' },
    fact: { role: 'web' },
    timeout: '30m',
    'skip-tags': ['slow'],
    'ssh-key': [CONFIG['ssh-key'], '/srv/site/admin'],
    'https-proxy': 'http://autoserver:80',
    'no-proxy': ['autoserver', 'localhost'],
    'fetch-deadline': '10m',
    'auto-rollback': true,
    window: ['Mon-Fri', 'Sat-Sun 00:00-24:00', '22:00-04:00 Europe/Berlin'],
    nodes: 'papply-nodes',
    'key-file': '/etc/papply/key',
    'check-in-facts': ['role'],
  });
  await admin.acceptSelf();
  await machine.papply('run');
  for (const text of ['bad', 'current']) {
    await push(text);
    await machine.papply('run');
  }
  await machine.sh('papply pin master');
  await admin.nodes(`update --from ${STORE}`);
}

/** The operator's webhook has been told that new1 waits. It was down when the promotion got stuck. */
async function operate(site) {
  const { machine } = site;
  const admin = adminAt(site);
  const settings = { 'check-in': STORE, 'check-in-token-file': 'reader.txt', repo: ORIGIN, nodes: 'papply-nodes' };
  await machine.write(`${OPERATOR}/operator.yaml`, stringify(settings), '600');
  await machine.write(`${OPERATOR}/reader.txt`, 'reader:for-reader\n', '600');
  await machine.write(`${OPERATOR}/webhook`, 'http://localhost/reports\n', '600');
  await admin.papply(`fleet status --notify ${OPERATOR}/webhook`);
  await site.stopWeb();
  const promote = `promote master production --status-file ${PROMOTION} --notify ${OPERATOR}/webhook`;
  expect(await admin.try(promote)).toContain('papply keeps 1 event for the next time');
}

/** Lives that life on an empty site, and returns what it has stored, as a release's fixtures. */
export async function livedInSite(site) {
  const { machine } = site;
  const bytesOf = async (command) => Buffer.from(await machine.sh(`${command} | base64`), 'base64');
  await emptySite(site);
  await runs(site, await listWithSecrets(site));
  await operate(site);
  const status = await machine.papply('status --json');
  const bad = status.json.rejected[0]?.commit;
  expect(status.json).toMatchObject({
    lastRun: { health: { ok: true } },
    rejected: [{ by: 'auto-rollback' }],
    failedRefreshes: [{ commit: bad }],
    evidence: { good: { branch: 'master' }, failedOn: [bad] },
  });
  return {
    'config.yaml': await machine.read('/etc/papply/config.yaml'),
    'history.json': (await machine.papply('history --json')).stdout,
    'events.json': (await machine.papply('history --events --json')).stdout,
    'status.json': status.stdout,
    'facts.json': (await machine.papply('facts')).stdout,
    'check-in.json': await machine.read(CHECK_IN),
    'state.tar.gz': await bytesOf(`tar -cz -C ${STATE} --exclude=./cache .`),
    'site.tar.gz': await bytesOf(`tar -czP ${KEPT.join(' ')}`),
    'repository.bundle': await bytesOf(`git --git-dir ${ORIGIN} bundle create -q - --branches`),
  };
}
