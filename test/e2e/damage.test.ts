import { expect, test } from 'vitest';
import { watchRecovery } from '../support/recovery.js';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();
const lastRun = async () => (await machine.papply('status --json')).json.lastRun;

test.each([
  ['full', `cat /dev/zero > ${STATE}/filler 2>/dev/null || true`, `rm ${STATE}/filler`, /disk is full/],
  ['read-only', `mount -o remount,ro ${STATE}`, `mount -o remount,rw ${STATE}`, /read-write/],
])('a %s state directory shows in status, and the fallback still corrects drift', async (_, cause, cure, hint) => {
  await machine.sh(
    `mkdir -p ${STATE}; cp -a ${STATE} /tmp/state; mount -t tmpfs -o size=60m,mode=711 tmpfs ${STATE}; cp -a /tmp/state/. ${STATE}; rm -r /tmp/state`,
  );
  try {
    const expectRecovery = await watchRecovery(site, machine);
    await expectRecovery();
    await site.push('master', motd('newer'));
    await machine.sh(`rm /srv/out/motd; ${cause}`);

    const { json } = await machine.papply('run --json');
    expect(json).toMatchObject({ exitCode: 1, fallback: true, error: { hint: expect.stringMatching(hint) } });
    expect(await machine.read('/srv/out/motd')).toContain('recovered');
    expect((await lastRun()).id).toBe(json.id);
    expect((await machine.try('setpriv --reuid nobody papply status --check')).code).toBe(2);

    await machine.sh(`${cure}`);
    await expectRecovery();
    await machine.sh('rm -r /run/papply');
    expect((await machine.papply('history --json')).json[1].id).toBe(json.id);
  } finally {
    await machine.sh(`umount ${STATE}`);
  }
});

test('a disk that fills in the middle of a fetch costs neither the cache nor the fallback', async () => {
  await machine.sh(`mkdir -p ${STATE}/git; mount -t tmpfs -o size=1m,mode=700 tmpfs ${STATE}/git`);
  try {
    await site.push('master', motd('small'));
    await machine.papply('run');
    await site.push('master', motd('large'), { before: 'head -c 3000000 /dev/urandom > noise; git add noise' });
    expect((await machine.papply('run --json')).json).toMatchObject({
      fallback: true,
      error: { hint: expect.stringContaining('disk is full') },
    });
    // What the fetch left must not keep the disk full.
    expect(await machine.sh(`find ${STATE}/git -size +100k`)).toBe('');
    expect((await machine.papply('fetch --offline')).code).toBe(0);
  } finally {
    await machine.sh(`umount ${STATE}/git`);
  }
});

test('the fallback outlives the git cache', async () => {
  const commit = await site.push('master', motd('good'));
  await machine.papply('run');
  await machine.sh(
    `rm -r ${STATE}/git/*.git/objects/pack; echo '# edited' >> ${STATE}/environments/master/manifests/site.pp`,
  );
  await site.stopGit();
  expect((await machine.papply('run --json')).json).toMatchObject({ fallback: true, commit });
});
