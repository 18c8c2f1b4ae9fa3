import { stripVTControlCharacters } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machine } from '../support/machine.js';

let machine: Machine;
beforeAll(async () => {
  machine = await Machine.boot();
  await machine.sh(`mkdir /srv/clone; cd /opt/checkout; cp -r bin scripts src examples *.json /srv/clone; ln -s $PWD/node_modules /srv/clone
    chown -R nobody /srv/clone; rm /etc/facter/facter.conf /etc/puppetlabs/facter/facter.conf`);
  await machine.write(
    '/srv/clone/examples/control-repo/manifests/spy.pp',
    `unless inline_template('<%= Facter::Options[:blocked_facts].join(" ") %>') =~ /ec2_metadata.*gce.*az_metadata/ {
      fail('The cloud facts are not blocked.')
    }`,
  );
});
afterAll(() => machine.destroy());

const written = () =>
  machine.sh(
    'cd /.box; find {etc,var,opt,usr}/upper /home /root /tmp /run/papply 2>/dev/null | grep -v "node-compile-cache\\|/.npm" || true',
  );

/** What stays on a terminal, once each spinner has erased its line. */
const onScreen = (output: string): string =>
  stripVTControlCharacters(output.replace(/^.*\[[02]?K/gm, '').replaceAll('\r', ''));

test.each([
  ['an ordinary user', '--reuid nobody --regid nogroup --clear-groups env HOME=/srv/clone'],
  // As in some containers, where that closes /proc/1/environ to root.
  ['root', '--bounding-set -sys_ptrace env'],
])('for %s, the demo tells its story with no other error, and leaves only its page', async (_, who) => {
  const before = await written();
  const { code, output } = await machine.try(
    `cd /srv/clone && setpriv ${who} SHELL=/bin/sh script -qec 'stty cols 80 rows 24; npm run -s demo' /dev/null`,
  );
  const screen = onScreen(output);
  expect(code, screen).toBe(0);
  expect(screen).not.toMatch(/^.{81,}/m);
  expect(screen.match(/^.*\b(error|warn(ing)?|fatal)\b.*/gim)).toEqual([
    expect.stringMatching(/^Warning: Falling back to /),
    expect.stringMatching(/^Error: The secret profile::web::db_password cannot be decrypted: web1 is not/),
    expect.stringMatching(/^Warning: \w+ broke a health check/),
    'Error: Health check failed: web-has-workers',
  ]);

  const [, first, secret, accept, plaintext, exported, change, bad, page] = `\n${screen}`.split('\n\n# ');
  expect(first).toContain('branch main\nworkers = 4');
  expect(secret).toContain('\nprofile::web::db_password: ENC[AGE,web.1,');
  expect(accept).toMatch(
    /accepted yet.*accept web1 --from \S+\/check-ins\n.*web1: gains web.*Applied main: 1 changed/s,
  );
  expect(plaintext).toMatch(/\$ grep -r hunter2 \.\.\n\.\.\/web1\/db\.conf:password = hunter2$/);
  expect(exported).toMatch(/web1\n +\+ Profile::Backend\[web1\].*lb1\$ cat backends\/web1\nserver web1:8080/s);
  expect(change).toMatch(/-workers = 4\s+\+workers = 16.*the working copy.*Applied main: 1 changed/s);
  expect(bad).toMatch(/has no workers.*"Save on workers" is rejected.*workers = 16/s);

  const [, folder] = /file:\/\/(\S+)\/fleet\.html/.exec(page);
  expect(await machine.read(`${folder}/fleet.html`)).toMatch(/web1.*lb1|lb1.*web1/s);
  await machine.sh(`rm ${folder}/fleet.html; rmdir ${folder}`);
  expect(await written()).toBe(before);
});
