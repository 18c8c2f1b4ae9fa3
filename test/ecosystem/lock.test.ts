import { expect, test } from 'vitest';
import { gated, reachGate } from '../support/gate.js';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();

test('a later run stops such a Puppet once it is past its timeout', async () => {
  await site.push('master', gated());
  const run = await machine.start('papply run --timeout 20');
  await reachGate(machine);
  await run.kill('KILL');
  await site.push('master', motd('mended'));

  const { code, stderr } = await machine.papply('run --wait');
  expect(code).toBe(0);
  expect(stderr).toContain('past its timeout');
  expect(await machine.read('/srv/out/motd')).toBe('mended');
  expect(await machine.processes(/srv\/out\/go/)).toEqual([]);
});

test('of twenty runs started at once, no two apply together', async () => {
  await site.push(
    'master',
    motd('hello', 'exec { \'/bin/sh -c "mkdir /srv/out/inside && sleep 1 && rmdir /srv/out/inside"\': }'),
  );
  await machine.papply('enable');
  const codes = (await machine.sh('for i in $(seq 20); do (set +e; papply run --quiet; echo $?) & done; wait')).split(
    '\n',
  );
  expect(codes).toHaveLength(20);
  expect(new Set(codes)).toEqual(new Set(['0', '75']));
});
