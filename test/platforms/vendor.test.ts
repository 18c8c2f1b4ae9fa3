import { expect, test } from 'vitest';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();
const CRON = 'env -i PATH=/usr/bin:/bin /usr/local/bin/papply';

/** Debian changes these in Puppet's source, and the other scenarios rely on that. */
const FOLDERS = {
  '/etc/puppet': '/etc/puppetlabs/puppet',
  '/etc/puppet/code': '/etc/puppetlabs/code',
  '/var/cache/puppet': '/opt/puppetlabs/puppet/cache',
  '/var/cache/puppet/public': '/opt/puppetlabs/puppet/public',
  '/run/puppet': '/var/run/puppetlabs',
};

test("with the vendors' folders and Puppet off PATH, cron's papply reads and writes what the agent would", async () => {
  const edits = Object.entries(FOLDERS).map(([debian, vendor]) => `-e 's|"${debian}"|"${vendor}"|'`);
  await machine.sh(`sed -i ${edits.join(' ')} $(find /opt/puppetlabs -path '*/puppet/util/run_mode.rb')
    rm -r /usr/local/bin/{puppet,facter,gem} /var/lib/papply /var/cache/puppet`);
  await machine.write('/etc/puppetlabs/puppet/puppet.conf', '[agent]\ncertname = web7.example.test\n');
  await machine.write('/etc/puppetlabs/code/modules/base/manifests/init.pp', 'class base {}');
  await site.push('master', motd("${trusted['certname']}", 'include base'));

  const { code, output } = await machine.try(`${CRON} run`);

  expect(code, output).toBe(0);
  expect(output).not.toMatch(/warning/i);
  expect(await machine.read('/srv/out/motd')).toBe('web7.example.test');
  expect(await machine.read('/opt/puppetlabs/puppet/cache/state/classes.txt')).toMatch(/^base$/m);
  expect(await machine.read('/opt/puppetlabs/puppet/public/last_run_summary.yaml')).toMatch(/failed: 0/);
  expect(await machine.exists('/var/cache/puppet')).toBe(false);

  const doctor = await machine.try(`${CRON} doctor`);
  expect(doctor.code, doctor.output).toBe(0);

  await machine.sh('/opt/puppetlabs/bin/puppet agent --disable "By the agent"');
  expect((await machine.try(`${CRON} run`)).output).toContain('By the agent');
});
