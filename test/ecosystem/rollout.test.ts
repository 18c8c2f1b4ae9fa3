import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readPages } from '../support/browser.js';
import { GATE, useFleet } from '../support/fleet.js';
import { quote, until } from '../support/machine.js';
import { motd } from '../support/site.js';
import { checkInSettings, FROM, STORE_FOLDER, startNginx } from '../support/store.js';

const [CANARY, ...PRODUCTION] = ['web1', 'web2', 'web3'];
const ALL = [CANARY, ...PRODUCTION];
const certname = (host) => `${host}.example.test`;

/** The operator pushes to the server's repository in place. */
const ORIGIN = '/var/lib/gitolite3/repositories/puppet.git';
const env = { GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' };

const ROLES = {
  'manifests/roles.pp': `class profile::base {}
    class role::web { include profile::base }
    class role::db { include profile::base }
    include($trusted['hostname'] ? { 'web3' => 'role::db', default => 'role::web' })`,
};

const { site, machine, hosts } = useFleet(async (controller) => {
  await controller.install('cron');
  await startNginx(controller, ALL.map(certname));
});

/** Cron makes each host's run, as after a boot. It is stopped once the run has checked in and ended. */
function scheduledRuns(...names) {
  const script = `noted() { cat /var/lib/papply/check-in.json 2>/dev/null || true; }
    before=$(noted); rm -f /run/crond.reboot /run/crond.pid
    unshare --mount --pid --fork --kill-child sh -ec 'mount -t proc -o ro proc /proc; exec cron -f' &>/dev/null &
    while [[ ($(noted) == "$before" || $(pgrep -cx cron) -gt 1) && $SECONDS -lt 150 ]]; do sleep 0.2; done
    kill -KILL $!; [[ $(noted) != "$before" ]]`;
  return Promise.all(names.map((name) => hosts.sh(name, script)));
}

async function setUp(host) {
  const settings = {
    ...checkInSettings(certname(host)),
    certname: certname(host),
    branch: host === CANARY ? 'canary' : 'production',
    environment: 'production',
    'health-check': 'grep -v bad /srv/out/motd',
    'health-wait': 0,
    'auto-rollback': true,
  };
  // Only the line for the boot, so that the test decides when runs are made.
  await hosts.sh(
    host,
    `printf %s ${quote(stringify(settings))} >>/etc/papply/config.yaml
    papply snippet cron --program /usr/local/bin/papply | grep -v '^[0-9*]' >/etc/cron.d/papply`,
  );
}

async function promote(flags = '--soak 0') {
  const { code, json } = await machine.papply(`promote canary production --repo ${ORIGIN} ${FROM} ${flags} --json`, {
    env,
  });
  // This gives what root has pushed back to gitolite.
  await site.git('true');
  return { code, ...json.steps?.[0], error: json.error };
}

/** Runs git commands in the working copy, pushes what they leave to canary, and returns its id. */
const pushAfter = (script) =>
  site.git(`{ ${script}; } >&2; git push -qf origin HEAD:refs/heads/canary; git rev-parse HEAD`);
const revert = (id) => pushAfter(`git revert --no-edit ${id}`);
const editReadme = () => pushAfter('echo More >>README.md; git add -A; git commit -m "Explain more"');

function commit(files, message) {
  const writes = Object.entries(files).map(([path, text]) => `printf %s ${quote(text)} >${path}; `);
  return pushAfter(`${writes.join('')}git add -A; git commit --allow-empty -m ${quote(message)}`);
}

const motds = () => Promise.all(ALL.map(hosts.motd));
const short = (id) => id.slice(0, 7);
const canaryStatus = async () => JSON.parse(await hosts.sh(CANARY, 'papply status --json'));

async function spreadGoodAndStopBad() {
  const pages = [];
  const publish = async () => {
    pages.push(`/tmp/page-${pages.length}.html`);
    await machine.sh(`papply fleet status ${FROM} --html ${pages.at(-1)}`);
  };

  await site.push('production', { ...motd('old'), ...ROLES });
  const good = await commit(motd('good'), 'Greet <b>kindly</b>');
  await scheduledRuns(...ALL);
  expect(await motds()).toEqual(['good', 'old', 'old']);
  expect(await promote('--soak 1s')).toMatchObject({ code: 75, state: 'waiting', hosts: [{ standing: 'soaking' }] });
  await publish();

  await scheduledRuns(CANARY);
  expect(await promote('--soak 1s')).toMatchObject({
    code: 0,
    state: 'promoted',
    commit: good,
    notes: ['No canary has these roles of production: role::db.'],
  });
  const checkIn = await machine.read(`${STORE_FOLDER}/${certname('web3')}.json`);
  expect(JSON.parse(checkIn).status.classes).toEqual(expect.arrayContaining(['profile::base', 'role::db']));
  await scheduledRuns(...PRODUCTION);
  expect(await motds()).toEqual(['good', 'good', 'good']);
  await publish();

  const bad = await commit(motd('bad'), 'Break the greeting');
  await scheduledRuns(CANARY);
  const refusal = await promote('--soak 1s');
  expect(refusal).toMatchObject({ code: 1, state: 'blocked', commit: bad });
  expect(refusal.reason).toContain(certname(CANARY));
  await scheduledRuns(...PRODUCTION);
  expect(await motds()).toEqual(['good', 'good', 'good']);
  expect(await site.git('git ls-remote origin production')).toContain(good);
  for (const host of PRODUCTION) {
    const history = await hosts.sh(host, 'papply history --json');
    expect(history).not.toContain(bad);
    expect(JSON.parse(history).map(({ startedBy, environment }) => [startedBy.trigger, environment])).toEqual(
      Array(3).fill(['boot', 'production']),
    );
  }
  await publish();

  const [soaking, spread, stopped] = await readPages(machine, pages);
  const line = (start) => expect.stringMatching(`^${start}`);
  const [goodId, badId] = [good, bad].map(short);
  expect(soaking).toMatchObject({
    counts: { fine: 3 },
    branches: [line(`production 2 of 2 (?!${goodId})`), line(`canary 1 of 1 ${goodId} Greet <b>kindly</b>`)],
  });
  expect(spread.branches).toEqual([line(`production 2 of 2 ${goodId}`), line(`canary 1 of 1 ${goodId}`)]);
  expect(stopped).toMatchObject({
    counts: { fine: 2, failing: 1, 'held-back': 0 },
    branches: [line(`production 2 of 2 ${goodId}`), line(`canary 0 of 1 ${badId}`)],
    causes: [line(`A new commit broke a health check 1 machine ${certname(CANARY)}`)],
  });
  expect(stopped.changes[0]).toEqual(line(`Rolled back from ${badId}`));
  await revert(bad);
}

async function failRefresh() {
  const reload = `file { '/srv/out/app.conf': content => 'new' }
    ~> exec { '/bin/false --password=hunter2': refreshonly => true }`;
  const bad = await commit({ 'manifests/app.pp': reload }, 'Configure the app');
  await scheduledRuns(CANARY);
  await scheduledRuns(CANARY);
  expect((await canaryStatus()).lastRun).toMatchObject({ commit: bad, outcome: 'unchanged' });
  const blocked = {
    code: 1,
    state: 'blocked',
    reason: `With ${short(bad)}, Exec[/bin/false … at manifests/app.pp:2] failed to refresh on ${certname(CANARY)}.`,
    hint: expect.stringContaining(`reverts it, changes manifests/app.pp, or has "Fixes: ${short(bad)}"`),
  };
  expect(await promote()).toMatchObject(blocked);
  const readme = await editReadme();
  await scheduledRuns(CANARY);
  expect(await promote()).toMatchObject({ ...blocked, commit: readme });
  expect(await machine.sh(`grep -rl /bin/false ${STORE_FOLDER}`)).toContain(certname(CANARY));
  expect(await machine.try(`grep -r hunter2 ${STORE_FOLDER}`)).toMatchObject({ code: 1, output: '' });

  await commit({}, `Note that the app was reloaded by hand\n\nFixes: ${short(bad)}`);
  expect(await promote()).toMatchObject({ code: 75, state: 'waiting', hosts: [{ standing: 'behind' }] });
  await pushAfter(`git reset --hard ${readme}`);
  expect(await promote()).toMatchObject(blocked);
  const reverted = await revert(bad);
  await scheduledRuns(CANARY);
  expect(await promote()).toMatchObject({ code: 0, state: 'promoted', commit: reverted });
}

async function rollBackUnderLaterCommit() {
  const before = (await canaryStatus()).current.commit;
  const bad = await commit(motd('rude'), 'Greet curtly');
  await commit({ 'manifests/later.pp': "file { '/srv/out/later': content => '' }" }, 'Add a file');
  await scheduledRuns(CANARY);
  expect(await hosts.motd(CANARY)).toBe('rude');

  await machine.sh(`papply fleet rollback ${short(bad)} ${CANARY}`);
  expect(await hosts.motd(CANARY)).toBe('good');
  const readme = await editReadme();
  await scheduledRuns(CANARY);
  expect(await canaryStatus()).toMatchObject({
    current: { commit: before },
    waiting: { commit: readme, reason: 'rejected' },
  });
  expect(await promote()).toMatchObject({ code: 1, reason: `${short(bad)} was rejected by ${certname(CANARY)}.` });
  await revert(bad);
}

/** web2 becomes a second canary. With its short interval, it soon counts as silent. */
async function hangSecondCanary() {
  const tip = await commit({ 'manifests/hang.pp': `if $trusted['hostname'] == 'web2' { ${GATE} }` }, 'Wait');
  await hosts.sh(
    'web2',
    `sed -i 's/^branch: .*/branch: canary/; $a interval: 1s' /etc/papply/config.yaml; papply run --background`,
  );
  await scheduledRuns(CANARY);
  await until(() => hosts.atGate('web2'));

  const tolerant = () => promote('--soak 0 --tolerate 1');
  await expect.poll(async () => (await tolerant()).stuck, { timeout: 30_000 }).toBe(true);
  expect(await tolerant()).toMatchObject({
    code: 75,
    reason: expect.stringContaining(`${certname('web2')} had begun to apply this code`),
    hint: expect.stringContaining(`--ignore-host ${certname('web2')}`),
    hosts: [{ standing: 'silent', excused: false }, { standing: 'proved' }],
  });
  expect(await promote('--soak 0 --ignore-host web2')).toMatchObject({ code: 0, state: 'promoted', commit: tip });
}

test('a good commit spreads by scheduled runs and promote alone, and each bad one stops at the canaries', {
  timeout: 900_000,
}, async () => {
  await hosts.up(...ALL);
  await Promise.all(ALL.map(setUp));
  await spreadGoodAndStopBad();
  await failRefresh();
  await rollBackUnderLaterCommit();
  await hangSecondCanary();
});
