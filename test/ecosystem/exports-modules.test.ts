// Debian's ssh and haproxy modules, unchanged, on three hosts with gitolite and nginx.
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { useFleet } from '../support/fleet.js';
import { quote } from '../support/machine.js';
import { adminAt } from '../support/secrets.js';
import { CONFIG } from '../support/site.js';
import { checkInSettings, FROM, startNginx } from '../support/store.js';

const MODULES = ['saz-ssh', ...['haproxy', 'concat', 'stdlib', 'sshkeys-core'].map((name) => `puppetlabs-${name}`)];
const { site, machine, hosts } = useFleet(async (first) => {
  await startNginx(first, ['fleet'], '--nodes papply-nodes');
  await first.install('haproxy', ...MODULES.map((name) => `puppet-module-${name}`));
  await first.sh(`cp -rL /usr/share/puppet/modules.available /srv/modules; rm -rf /usr/share/puppet/modules
    sed -i 's/"ssh", //' /etc/facter/facter.conf /etc/puppetlabs/facter/facter.conf`);
});
const admin = adminAt(site);
const [BALANCER, ...MEMBERS] = ['web3', 'web1', 'web2'];
const ALL = [...MEMBERS, BALANCER];

const MANIFEST = `# No init runs on these hosts.
Service <| |> { enable => undef, provider => 'base', start => '/bin/true', restart => '/bin/true', hasstatus => false, status => '/bin/true' }
include ssh::hostkeys, ssh::knownhosts
resources { 'sshkey': purge => true }
case $facts['role'] {
  'balancer': {
    include haproxy
    haproxy::listen { 'shop': ipaddress => '0.0.0.0', ports => '80' }
  }
  'member': {
    @@haproxy::balancermember { $trusted['certname']:
      listening_service => 'shop', server_names => $trusted['certname'], ipaddresses => $facts['networking']['ip'], ports => '8080',
    }
  }
  default: {}
}`;

function configure(host, role) {
  const settings = { ...CONFIG, ...checkInSettings('fleet'), nodes: 'papply-nodes', certname: host, fact: { role } };
  return hosts.sh(host, `printf %s ${quote(stringify(settings))} >/etc/papply/config.yaml`);
}
const run = (names, args = '') => Promise.all(names.map((host) => hosts.sh(host, `papply run ${args} 2>&1`)));
const update = async (source = FROM) => admin.nodes(`update ${source}`);
const servers = () =>
  hosts.sh(
    BALANCER,
    `haproxy -c -q -f /etc/haproxy/haproxy.cfg; awk '$1 == "server" { print $2 }' /etc/haproxy/haproxy.cfg | paste -s`,
  );
const ownKey = (host) => hosts.sh(host, 'cut -d" " -f2 /etc/ssh/ssh_host_rsa_key.pub');
const knownHosts = (host) => hosts.sh(host, 'cat /etc/ssh/ssh_known_hosts');

test("hosts learn each other's keys, a balancer gains and loses members, and a removed one goes from both", {
  timeout: 600_000,
}, async () => {
  await hosts.up(...ALL);
  const copies = MODULES.map(
    (name) => `cp -r /srv/modules/${name} modules/${name.replace(/^\w+-/, '').replace('-', '_')}`,
  );
  await site.push(
    'master',
    { 'manifests/site.pp': MANIFEST },
    { before: `mkdir modules; ${copies.join('; ')}; git add -A` },
  );
  await admin.nodes('init --yes');
  for (const host of ALL) await hosts.sh(host, 'rm -f /etc/ssh/ssh_host_*; ssh-keygen -A');
  await Promise.all([configure('web1', 'member'), configure('web2', 'spare'), configure(BALANCER, 'balancer')]);
  await run(ALL, '--noop');
  await admin.nodes(`accept --all ${FROM} --yes`);
  expect(await update()).toMatchObject({ problems: [], compiled: 3 });

  await run(ALL);
  const keys = await Promise.all(ALL.map(ownKey));
  expect(new Set(keys).size).toBe(3);
  for (const host of ALL) for (const key of keys) expect(await knownHosts(host)).toContain(key);
  expect(await servers()).toBe('web1');
  expect(await update()).toMatchObject({ commit: null, compiled: 0 });

  // Over SSH, with no store.
  await configure('web2', 'member');
  await run(['web2']);
  await machine.write('/srv/out/hosts.txt', ALL.join('\n'));
  expect(await update('--hosts /srv/out/hosts.txt')).toMatchObject({
    compiled: 1,
    collectors: [{ nodes: [BALANCER], gains: ['Haproxy::Balancermember[web2]'] }],
  });
  await run([BALANCER], '--if-changed');
  expect(await servers()).toBe('web1\tweb2');

  await configure('web2', 'spare');
  await run(['web2']);
  await update();
  await run([BALANCER], '--if-changed');
  expect(await servers()).toBe('web1');

  await admin.nodes('remove web1 --yes');
  await run(['web2', BALANCER], '--if-changed');
  expect(await servers()).toBe('');
  for (const host of ['web2', BALANCER]) {
    expect(await knownHosts(host)).not.toContain(keys[0]);
    expect(await knownHosts(host)).toContain(keys[1]);
  }
});
