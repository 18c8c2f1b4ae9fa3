import { expect } from 'vitest';
import { severalAt } from '../support/exports.js';
import { PUSHING, STORE, useAdmin, WEBHOOK } from '../support/soak-admin.js';
import { ROUNDS, soak } from '../support/soak-rounds.js';

const { site, machine, admin } = useAdmin();
const { add, configure, run } = severalAt(site, machine);
const UPDATE = `nodes update --from ${STORE} --notify ${WEBHOOK}`;
const MANIFEST = `define member($weight) { file { '/srv/out/motd': content => $weight } }
  node 'web1' { @@member { 'web1': weight => $facts['weight'] } }
  node 'lb1' { Member <<| |>> }`;

// Only Puppet can compile, so these rounds have no stand-in.
soak('a killed update leaves a whole list, and loses no export and no notification', ROUNDS, async () => {
  await admin.begin({ 'manifests/site.pp': MANIFEST });
  await add({ web1: { weight: 'w0' }, lb1: {} });
  await run('lb1');
  const kill = admin.killer();
  let changes = 0;

  /** web1 has a new fact to export. Every other time lb1's facts are missing, which is news. */
  async function update(moment) {
    const weight = `w${++changes}`;
    const isMissing = changes % 2 === 0;
    await configure('web1', { fact: { weight } });
    expect((await run('web1')).error, moment.label).toBeNull();
    if (isMissing) await machine.sh(`mv ${STORE}/lb1.facts /srv/out/`);
    const before = await admin.tip();
    const died = await kill('update', UPDATE, moment, { late: PUSHING });
    await admin.next(UPDATE, moment, [Number(isMissing)]);
    await admin.expectOneCommit(before, moment);
    await admin.expectHeard(isMissing && { kind: 'exports-failing', host: 'lb1' }, died, moment);
    await admin.expectNothingLeft(moment);
    if (isMissing) await machine.sh(`mv /srv/out/lb1.facts ${STORE}/`);
    expect((await run('lb1')).error, moment.label).toBeNull();
    expect(await machine.read('/srv/out/motd'), moment.label).toBe(weight);
    return died;
  }
  return { 'nodes update --notify': update };
});
