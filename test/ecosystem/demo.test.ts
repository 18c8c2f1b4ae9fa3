import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machine } from '../support/machine.js';

let machine: Machine;
beforeAll(async () => {
  machine = await Machine.boot();
});
afterAll(() => machine.destroy());

test('the demo shows a diff, a change and a rollback, blocks the cloud facts itself, and leaves only its page', async () => {
  await machine.sh(`mkdir /srv/clone; cd /opt/checkout; cp -r bin scripts src examples *.json /srv/clone; ln -s $PWD/node_modules /srv/clone
    rm /etc/facter/facter.conf /etc/puppetlabs/facter/facter.conf`);
  await machine.write(
    '/srv/clone/examples/control-repo/manifests/spy.pp',
    'notice(inline_template(\'<%= Facter::Options[:blocked_facts].join(" ") %>\'))',
  );
  const written = () =>
    machine.sh(
      'cd /.box; find {etc,var,opt,usr}/upper /tmp /run/papply 2>/dev/null | grep -v node-compile-cache || true',
    );
  const before = await written();

  // As in some containers, where that closes /proc/1/environ to root.
  const { code, output } = await machine.try('cd /srv/clone && setpriv --bounding-set -sys_ptrace npm run demo');
  expect(code, output).toBe(0);
  expect(output).not.toContain('Facter');
  const [, first, diff, change, bad, page] = output.split(/^# (?=Apply|Raise|Commit|Now|Each)/m);
  expect(first).toContain('branch main\nworkers = 4');
  expect(diff).toMatch(/-workers = 4\s+\+workers = 16[\s\S]*the working copy/);
  expect(change).toMatch(/\+workers = 16[\s\S]*branch canary\nworkers = 16/);
  expect(bad).toMatch(/has no workers[\s\S]*"Save on workers" is rejected[\s\S]*branch canary\nworkers = 16/);
  expect(first).toMatch(/ec2_metadata.*gce.*az_metadata/);

  const [, folder] = /file:\/\/(\S+)\/fleet\.html/.exec(page);
  expect(await machine.read(`${folder}/fleet.html`)).toContain('web1.example.com');
  await machine.sh(`rm ${folder}/fleet.html; rmdir ${folder}`);
  expect(await written()).toBe(before);
});
