import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machine } from '../support/machine.js';

let machine: Machine;
beforeAll(async () => {
  machine = await Machine.boot();
});
afterAll(() => machine.destroy());

test('the demo applies two branches, blocks the cloud facts itself, and leaves nothing behind', async () => {
  await machine.sh(`mkdir /srv/clone; cd /opt/checkout; cp -r bin scripts src examples *.json /srv/clone; ln -s $PWD/node_modules /srv/clone
    rm /etc/facter/facter.conf /etc/puppetlabs/facter/facter.conf`);
  await machine.write(
    '/srv/clone/examples/control-repo/manifests/spy.pp',
    'notice(inline_template(\'<%= Facter::Options[:blocked_facts].join(" ") %>\'))',
  );
  const written = () =>
    machine.sh(
      'cd /run/box; find {etc,var,opt,usr,tmp}/upper ../papply 2>/dev/null | grep -v node-compile-cache || true',
    );
  const before = await written();

  const { code, output } = await machine.try('cd /srv/clone && npm run demo');
  expect(code, output).toBe(0);
  expect(output).toMatch(/branch main\nworkers = 4[\s\S]*\+workers = 16[\s\S]*branch canary\nworkers = 16/);
  expect(output).toMatch(/ec2_metadata.*gce.*az_metadata/);
  expect(await written()).toBe(before);
});
