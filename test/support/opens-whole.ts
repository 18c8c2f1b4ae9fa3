// What must hold for a release's fixtures, however old they are. lived-in.ts tells the story behind them.
import { expect } from 'vitest';
import { severalAt } from './exports.js';
import { CHECK_IN, PROMOTION, STORE } from './interface-commands.js';
import { emptySite, OPERATOR, POOL_KEY } from './lived-in.js';
import { adminAt, ORIGIN, WORK } from './secrets.js';
import { STATE } from './site.js';

const NODE = 'node1.example.test';
const AGES = '36500d';

async function unpack(site, files) {
  const { machine } = site;
  await emptySite(site);
  await machine.write('/etc/papply/config.yaml', files['config.yaml'], '600');
  await machine.sh(`mkdir -p ${STATE}; tar -xz -C ${STATE}`, { input: files['state.tar.gz'] });
  if (files['check-in.json']) await machine.write(CHECK_IN, files['check-in.json']);
  if (!files['site.tar.gz']) return;
  await machine.sh('tar -xzP', { input: files['site.tar.gz'] });
  await machine.write('/srv/out/facts.json', files['facts.json']);
  await machine.write('/srv/out/repository.bundle', files['repository.bundle']);
  await site.git(`git --git-dir ${ORIGIN} fetch -q /srv/out/repository.bundle 'refs/heads/*:refs/heads/*'
    git pull -q origin master`);
}

/** Since 1.1.0. */
async function expectRejectionsAndCheckIn(machine, files) {
  const status = JSON.parse(files['status.json']);
  // The others tell of this moment.
  const lasting = ['current', 'rejected', 'evidence', 'pin', 'checkIn', 'failedRefreshes', 'classes'];
  expect((await machine.papply('status --json')).json).toMatchObject(
    Object.fromEntries(Object.entries(status).filter(([field]) => lasting.includes(field))),
  );
  expect((await machine.papply('history --events --json')).json).toMatchObject(JSON.parse(files['events.json']));

  const [{ id, commit }, bad] = [status.lastRun, status.rejected[0].commit];
  const fleet = async (command) => (await machine.papply(`fleet ${command} --from ${STORE} ${NODE} --json`)).json.hosts;
  expect(await fleet('status')).toMatchObject([
    { outcome: 'changed', run: { id, commit, health: { ok: true } }, rejected: [{ commit: bad }] },
  ]);
  expect(await fleet('history')).toMatchObject([
    { history: { runs: [{ id }, { rolledBack: { from: bad } }, { outcome: 'changed' }] } },
  ]);
}

/** Since 2.0.0. No command names the store or the repository, since operator.yaml does. */
async function expectStoreToBeRead(site) {
  const { machine } = site;
  const page = `--html /srv/out/fleet.html --html-stale ${AGES} --promotion ${PROMOTION}`;
  const status = `fleet status --stale ${AGES} --json --notify ${OPERATOR}/webhook ${page} || true`;
  expect(JSON.parse(await adminAt(site).papply(status)).hosts).toMatchObject([
    { host: 'db1', acceptance: 'accepted' },
    { host: 'new1', acceptance: 'waiting' },
    { host: NODE, acceptance: 'accepted', facts: { role: 'web' } },
    { host: 'worker-1', acceptance: 'accepted', pool: 'workers', twin: true },
    { host: 'worker-1', acceptance: 'accepted', pool: 'workers', twin: true },
  ]);
  const [{ reasons }] = JSON.parse(await machine.read(PROMOTION)).steps;
  expect(await machine.read('/srv/out/fleet.html')).toContain(reasons[0].text);
  // What was pending is posted, and what was told is not told again.
  expect(JSON.parse(await machine.sh('cat /srv/site/reports/*')).events).toMatchObject([{ kind: 'stuck' }]);
}

/** Since 2.0.0. */
async function expectListToBeUsed(site) {
  const admin = adminAt(site);
  const tip = await site.git(`git --git-dir ${ORIGIN} rev-parse papply-nodes`);
  const moveList = (commit) => site.git(`git --git-dir ${ORIGIN} branch -f papply-nodes ${commit}`);
  await moveList(`${tip}~`);
  expect(await admin.try('nodes rekey --yes')).toContain(`has lost the commit ${tip.slice(0, 7)}`);
  await moveList(tip);

  expect(await admin.papply('secret get older; papply secret get newer')).toMatch(/^older-s3cret\s*newer-s3cret$/);
  expect(JSON.parse(await admin.papply('secret list --json')).secrets).toMatchObject([
    { key: 'older', group: 'all', exposed: true },
    { key: 'newer', group: 'all', exposed: false },
  ]);
  expect(await admin.nodes('policy')).toMatchObject({ facts: ['role'], pinned: ['role'], branches: ['master'] });
  // The signed facts are taken, and give the exports that the list has.
  expect(await admin.nodes('update')).toMatchObject({ accepted: 2, changed: false, problems: [] });
  expect(await admin.nodes('accept --all --yes')).toMatchObject({ changes: [{ name: 'new1' }], rotated: [] });
  const saved = `lookup older --dir ${WORK} --facts /srv/out/facts.json`;
  expect(await admin.papply(saved)).toContain('papply-secret-');
}

/** Since 2.0.0. The machine still knows which of its files holds a secret. */
async function expectOldSecretToStayHidden(machine) {
  await machine.write('/srv/out/code/manifests/site.pp', "file { '/srv/out/secrets': content => 'plain' }");
  const { stdout } = await machine.papply('plan --dir /srv/out/code');
  expect(stdout).toContain('File[/srv/out/secrets] would be changed');
  expect(stdout).not.toContain('s3cret');
}

/** Since 2.0.0. A run must write these from the secrets and the list. */
async function expectSecretsAndExports(machine, run) {
  await machine.sh('rm -f /srv/out/{secrets,collected,queried}');
  await run();
  expect(await machine.sh('cd /srv/out; paste secrets collected queried')).toBe(
    'older-s3cret newer-s3cret\tfrom db1\tdb1',
  );
}

export async function expectItToOpenWhole(site, files) {
  const { machine } = site;
  const hasList = 'site.tar.gz' in files;
  await unpack(site, files);
  const history = JSON.parse(files['history.json']);
  expect((await machine.papply('history --json')).json).toMatchObject(history);
  expect((await machine.papply('status --json')).json).toMatchObject({ lastRun: history[0], pin: { ref: 'master' } });
  expect((await machine.papply('show')).stdout).toContain('Applied catalog');
  if ('status.json' in files) await expectRejectionsAndCheckIn(machine, files);
  if (hasList) {
    await expectStoreToBeRead(site);
    await expectListToBeUsed(site);
    const { configure, run } = severalAt(site, machine);
    await configure('worker-2', { 'key-file': POOL_KEY, 'check-in': STORE, fact: { role: 'worker' } });
    await expectSecretsAndExports(machine, () => run('worker-2'));
  }

  await site.stopGit();
  const fallBack = async () =>
    expect((await machine.papply('run --json')).json).toMatchObject({ fallback: true, commit: history[0].commit });
  if (hasList) await expectOldSecretToStayHidden(machine);
  await (hasList ? expectSecretsAndExports(machine, fallBack) : fallBack());
  expect(await machine.read('/srv/out/motd')).toBe('current production web');
  await machine.papply('pin --previous');
  expect((await machine.papply('run --json')).json).toMatchObject({ exitCode: 0, commit: history.at(-1).commit });
}
