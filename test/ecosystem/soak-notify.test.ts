import { expect } from 'vitest';
import { says } from '../support/quick.js';
import { LIST, POSTING, RECEIVED, STORE, useAdmin, WEBHOOK } from '../support/soak-admin.js';
import { ROUNDS, STAND_IN, soak } from '../support/soak-rounds.js';

const { site, machine, admin } = useAdmin();
const STATUS = `fleet status --from ${STORE} --notify ${WEBHOOK} --notify-state /srv/out/told/state.json`;
const PROMOTE = `promote master production --from ${STORE} --soak 0 --notify ${WEBHOOK}`;

soak('a killed command loses no notification', ROUNDS, async () => {
  await site.configure({ certname: 'node1', nodes: LIST, branch: 'master', 'check-in': STORE, puppet: STAND_IN });
  await admin.begin(says('first'));
  await admin.sh(`papply run; papply nodes accept node1 --from ${STORE} --yes; git push -q origin HEAD:production`);
  const kill = admin.killer();
  let [pushes, isFailing] = [0, false];

  /** The machine fails for want of a file, so that no commit is to blame. */
  const pushNew = () => site.push('master', says(`new ${++pushes}`, { needs: 'well' }));
  async function run(fails) {
    const { code } = await machine.try(`${fails ? 'rm -f' : 'touch'} /srv/out/well; papply run --wait`);
    expect(code).toBe(fails ? 4 : 0);
  }

  async function status(moment) {
    isFailing = !isFailing;
    await run(isFailing);
    const died = await kill('status', STATUS, moment, { late: POSTING });
    await admin.next(STATUS, moment);
    await admin.expectHeard({ kind: isFailing ? 'failing' : 'recovered', host: 'node1' }, died, moment);
    await admin.expectNothingLeft(moment);
    return died;
  }

  /** The commit is proved before `promote` first sees it. After half of the kills, a newer one comes before the next look. */
  async function promote(moment) {
    const commit = await pushNew();
    await run(false);
    // Its first push is only a dry run.
    const died = await kill('promote', PROMOTE, moment, { late: RECEIVED });
    const isOvertaken = pushes % 2 === 0 && (await admin.tip('production')) === commit;
    if (isOvertaken) await pushNew();
    await admin.next(PROMOTE, moment, [isOvertaken ? 75 : 0]);
    expect(await admin.tip('production'), moment.label).toBe(commit);
    await admin.expectHeard({ kind: 'promoted', commit }, died, moment);
    await admin.expectNothingLeft(moment);
    return died;
  }

  await pushNew();
  return { 'fleet status --notify': status, 'promote --notify': promote };
});
