import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readPages } from '../support/browser.js';
import { useFleet } from '../support/fleet.js';
import { quote } from '../support/machine.js';
import { motd } from '../support/site.js';
import { checkInSettings, FROM, startNginx } from '../support/store.js';

const [CANARY, ...PRODUCTION] = ['web1', 'web2', 'web3'];
const ALL = [CANARY, ...PRODUCTION];
const certname = (host) => `${host}.example.test`;

/** The operator pushes to the server's repository in place. */
const ORIGIN = '/var/lib/gitolite3/repositories/puppet.git';
const env = { GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' };

const { site, machine, hosts } = useFleet(async (controller) => {
  await controller.install('cron');
  await startNginx(controller, ALL.map(certname));
});

/** Cron makes each host's run, as after a boot. It is stopped once the run has checked in. */
function scheduledRuns(...names) {
  const script = `noted() { cat /var/lib/papply/check-in.json 2>/dev/null || true; }
    before=$(noted); rm -f /run/crond.reboot /run/crond.pid
    unshare --mount --pid --fork --kill-child sh -ec 'mount -t proc -o ro proc /proc; exec cron -f' &>/dev/null &
    while [[ $(noted) == "$before" && $SECONDS -lt 150 ]]; do sleep 0.2; done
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

test('a good commit spreads by scheduled runs and promote alone, and a bad one stops at the canary', async () => {
  await hosts.up(...ALL);
  await Promise.all(ALL.map(setUp));
  const pages = [];
  const publish = async () => {
    pages.push(`/tmp/page-${pages.length}.html`);
    await machine.sh(`papply fleet status ${FROM} --html ${pages.at(-1)}`);
  };
  const promote = async () => {
    const { code, json } = await machine.papply(`promote canary production --repo ${ORIGIN} ${FROM} --soak 1s --json`, {
      env,
    });
    // This gives what root has pushed back to gitolite.
    await site.git('true');
    return { code, ...json.steps?.[0], error: json.error };
  };
  const motds = () => Promise.all(ALL.map(hosts.motd));

  await site.push('production', motd('old'));
  const good = await site.push('canary', motd('good'), { message: 'Greet <b>kindly</b>' });
  await scheduledRuns(...ALL);
  expect(await motds()).toEqual(['good', 'old', 'old']);
  expect(await promote()).toMatchObject({ code: 75, state: 'waiting', hosts: [{ standing: 'soaking' }] });
  await publish();

  await scheduledRuns(CANARY);
  expect(await promote()).toMatchObject({ code: 0, state: 'promoted', commit: good });
  await scheduledRuns(...PRODUCTION);
  expect(await motds()).toEqual(['good', 'good', 'good']);
  await publish();

  const bad = await site.push('canary', motd('bad'), { message: 'Break the greeting' });
  await scheduledRuns(CANARY);
  const refusal = await promote();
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
  const [goodId, badId] = [good, bad].map((commit) => commit.slice(0, 7));
  expect(soaking).toMatchObject({
    counts: { fine: 3 },
    branches: [line(`production 2 of 2 (?!${goodId})`), line(`canary 1 of 1 ${goodId} Greet <b>kindly</b>`)],
  });
  expect(spread.branches).toEqual([line(`production 2 of 2 ${goodId}`), line(`canary 1 of 1 ${goodId}`)]);
  expect(stopped).toMatchObject({
    counts: { fine: 2, failing: 1, 'held-back': 1 },
    branches: [line(`production 2 of 2 ${goodId}`), line(`canary 0 of 1 ${badId}`)],
    causes: [line(`A new commit broke a health check 1 machine ${certname(CANARY)}`)],
  });
  expect(stopped.changes[0]).toEqual(line(`Went back from ${badId}`));
});
