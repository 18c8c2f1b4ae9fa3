import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { FACT_SPY, observe } from '../support/observe.js';
import { useSite } from '../support/site.js';

const { site, machine } = useSite({ allFacts: true });

const FILES = {
  ...FACT_SPY,
  // One of each is enough to use every module.
  'data/nodes/node1.example.test.yaml': stringify({
    lookup_options: { 'profile::users::users': { merge: 'first' } },
    'profile::users::users': { ada: { uid: 3001, comment: 'Ada', admin: true } },
    'profile::apps::apps': { shop: { port: 8001, workers: 2 } },
  }),
  'manifests/test.pp': `file { '/srv/out/motd': content => 'hello' }
    exec { 'environment': command => '/bin/sh -c "(env | sort; umask) > /srv/out/env"' }
    exec { 'doomed': command => '/bin/false' } -> file { '/srv/out/skipped': content => '' }`,
};

/** It leaves a file for a purge to find, which adds a resource to the catalog while that is applied. */
const DRIFT = `echo drift | tee -a /etc/apps/shop.env >>/etc/apache2/sites-available/25-shop.example.test.conf
  sed -i 's/^workers.*/workers = 9/' /etc/apps/shop.ini; chmod 755 /home/ada; touch /opt/tools/stray`;

test('with real modules, drift and a failing resource, a run is as with --stock', async () => {
  await machine.sh('/opt/checkout/test/support/real-site-machine.sh');
  const before = `tar -C /opt/checkout/.cache/real-site -c . | tar -x --skip-old-files
    test ! -e /usr/sbin/crond || sed -i 's/- cron$/- cronie/' data/os/Debian.yaml; git add -A`;
  await site.push('master', FILES, { before });
  const first = await machine.papply('run --json');
  expect(first.json.resources, first.stderr).toMatchObject({ failed: 1 });
  const afterDrift = async (args) => {
    await machine.sh(DRIFT);
    const seen = await observe(machine, args, 4);
    return {
      ...seen,
      files: await machine.sh('grep -r "" /etc/apps /etc/apache2/sites-available | sort; ls /opt/tools'),
    };
  };

  const stock = await afterDrift('--stock');

  const { resources, changes } = (await machine.papply('show --json')).json;
  expect(resources).toMatchObject({ failed: 1, skipped: 1 });
  expect(changes.map(({ resource }) => resource)).toEqual(
    expect.arrayContaining(['File[/opt/tools/stray]', 'Ini_setting[shop workers]', 'File[/home/ada]']),
  );
  expect(stock.files).not.toMatch(/drift|stray/);
  expect(await afterDrift('')).toEqual(stock);
});
