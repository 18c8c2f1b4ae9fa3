import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { says } from '../support/quick.js';
import { motd, useSite } from '../support/site.js';
import { openSoak } from '../support/soak.js';
import { checkInSettings, STORE_FOLDER, startNginx } from '../support/store.js';

const { site, machine } = useSite();
const seed = Number(process.env.SOAK_SEED || 1);

const TIERS = [
  {
    name: 'a stand-in for Puppet and a folder for check-ins',
    rounds: Number(process.env.SOAK_ROUNDS || 5),
    writing: says,
    settings: { puppet: '/opt/checkout/test/support/stand-in-puppet.cjs', 'check-in': STORE_FOLDER },
    prepare: () => machine.sh(`ln -sfn /srv/out /root/out; mkdir -p ${STORE_FOLDER}`),
  },
  {
    name: 'real Puppet and nginx',
    rounds: Number(process.env.SOAK_PUPPET_ROUNDS || 0),
    writing: motd,
    settings: checkInSettings('node1'),
    prepare: () => startNginx(machine, ['node1']),
  },
];

beforeAll(() => machine.install('systemd', 'cron'));

for (const { name, rounds, prepare, ...tier } of TIERS.filter((each) => each.rounds > 0)) {
  test(`${rounds} kills at random moments (seed ${seed}), with ${name}, need no clean-up and let no bad commit pass`, {
    timeout: 300_000 + rounds * 120_000,
  }, async () => {
    await prepare();
    const kinds = Object.entries(await openSoak(site, machine, tier));
    const moment = fc.record({ thousandths: fc.nat(999), how: fc.constantFrom('alone', 'tree', 'write') });
    const moments = fc.sample(fc.noBias(moment), { seed, numRuns: 20 + rounds * 3 });
    const kills = Object.fromEntries(kinds.map(([kind]) => [kind, 0]));
    let done = 0;
    // A command that ends before its moment is checked all the same, but is no round.
    for (const { thousandths, how } of moments) {
      if (done === rounds) break;
      const [kind, play] = kinds[done % kinds.length];
      const label = `round ${done}, ${kind}: ${how} at ${thousandths / 1000}`;
      if (!(await play({ share: thousandths / 1000, how, label }))) continue;
      kills[kind]++;
      done++;
    }
    expect(done).toBe(rounds);
    console.log(`Killed with ${name}: ${JSON.stringify(kills)}`);
  });
}
