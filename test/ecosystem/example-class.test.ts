import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CONFIG, useSite } from '../support/site.js';

const { site, machine } = useSite();
const UNITS = '/etc/systemd/system';
const TIMER = [`${UNITS}/papply.service`, `${UNITS}/papply.timer`];

test('the example class keeps the package, the schedule and a config that papply accepts', async () => {
  await machine.install('systemd', 'cron');
  await machine.sh('node /opt/checkout/scripts/package.mjs --fast --formats deb --out /srv/site/www/papply');
  const [sha256, name] = (await machine.read('/srv/site/www/papply/SHA256SUMS')).trim().split(/ +/);
  const { repo, ...settings } = CONFIG;
  const declare = (parameters, more = '') => {
    const data = { repo, settings, source: { url: `http://autoserver/papply/${name}`, sha256 }, ...parameters };
    const files = {
      'manifests/site.pp': `include papply\n${more}`,
      'hiera.yaml': 'version: 5\nhierarchy: [{ name: common, path: common.yaml }]',
      'data/common.yaml': JSON.stringify(Object.fromEntries(Object.entries(data).map(([k, v]) => [`papply::${k}`, v]))),
    };
    return site.push('master', files, {
      before: 'mkdir modules; cp -r /opt/checkout/examples/papply modules; git add -A',
    });
  };
  const expectAsPapplyWritesThem = async (kind, paths) => {
    const snippet = await machine.sh(`/usr/bin/papply snippet ${kind}`);
    for (const path of paths) expect(snippet).toContain((await machine.read(path)).trim());
  };

  const check = "papply::health_check { 'shop': command => 'test -d /srv' }";
  await declare({ minutes: 15, settings: { ...settings, fact: { release: '1.10' } } }, check);
  const first = await machine.papply('bootstrap --max-runs 1 --json');
  expect(await machine.read(TIMER[1])).toContain('OnUnitActiveSec=15m');
  expect(first.json.runs[0], first.output).toMatchObject({
    outcome: 'changed',
    exitCode: 0,
    health: { checks: [{ name: 'shop', ok: true }] },
  });
  await machine.sh('rm /usr/local/bin/papply');
  const config = await machine.read('/etc/papply/config.yaml');
  expect(parse(config)).toEqual({ ...CONFIG, interval: '15m', fact: { release: '1.10' } });
  expect(await machine.sh('stat -c %a /etc/papply/config.yaml; systemctl is-enabled papply.timer')).toBe(
    '600\nenabled',
  );
  await expectAsPapplyWritesThem('systemd', TIMER);
  expect((await machine.papply('run --json')).json.outcome).toBe('unchanged');

  await declare({ scheduler: 'cron', settings: { ...settings, brnach: 'master' } });
  const typo = await machine.papply('run');
  expect(typo.code).toBe(4);
  expect(typo.output).toMatch(/there is no setting "brnach"/);
  expect(await machine.read('/etc/papply/config.yaml')).toBe(config);
  expect(await machine.exists(TIMER[1])).toBe(true);

  // Under the parameter's former name.
  await declare({ schedule: 'cron' });
  const mended = await machine.papply('run');
  expect(mended.code, mended.output).toBe(0);
  await expectAsPapplyWritesThem('cron', ['/etc/cron.d/papply']);
  expect(await machine.sh(`find ${UNITS} /etc/papply -name 'papply?*' -o -name shop`)).toBe('');
});
