import { expect, test } from 'vitest';
import { outcomes, useFleet } from '../support/fleet.js';
import { until } from '../support/machine.js';
import { STATE } from '../support/site.js';

const { site, machine, hosts } = useFleet();

const CHANGING = /^(load_averages|(system_)?uptime.*)$/;
const steady = (facts) => Object.fromEntries(Object.entries(facts).filter(([name]) => !CHANGING.test(name)));

const REPOSITORY = {
  classify: '#!/bin/sh\necho "parameters: { asked: $1, zip: 01234 }"\n',
  'modules/site/lib/facter/rack.rb': "Facter.add(:rack) { setcode { { 'row' => '1.10', 'slot' => 4 } } }",
  'modules/site/facts.d/owner.sh': '#!/bin/sh\necho owner=Zoë\n',
  'modules/site/templates/seen.erb': "<%= JSON.generate('facts' => @facts, 'trusted' => @trusted) %>",
  'manifests/site.pp': `file { '/srv/out/seen': content => template('site/seen.erb') }
    -> exec { '/bin/sh -c "until test -e /srv/out/open; do sleep 0.1; done"': }`,
};

test('facts prints what a run sees, while that run holds the lock and git is down, and changes nothing', async () => {
  const commit = await site.push('master', REPOSITORY);
  await site.configure({ enc: 'classify', fact: { tier: 'gold' } });
  await machine.write(
    '/etc/puppet/puppet.conf',
    '[agent]\ncertname = web9.example.test\nfactpath = /srv/out/facts\ninclude_legacy_facts = true\nserver = old.test\n',
  );
  await machine.write('/srv/out/facts/local.rb', 'Facter.add(:local) { setcode { true } }');
  await machine.write('/etc/puppet/csr_attributes.yaml', 'extension_requests: { pp_role: web }');
  const run = await machine.start('papply run');
  await until(() => machine.exists('/srv/out/seen'));
  await site.stopGit();
  await machine.sh('papply disable busy; rm -r /var/cache/puppet/public');
  const files = () =>
    machine.sh(`find ${STATE} /run/papply /var/cache/puppet /etc/puppet /var/tmp/* -printf '%p %C@\\n' || true`);
  await until(async () => (await machine.processes(/until test -e/)).length > 0);
  const before = await files();

  const { json, stderr } = await machine.papply('facts --json');

  expect(await files()).toBe(before);
  await machine.sh('mkdir /var/cache/puppet/public; touch /srv/out/open; rm /etc/puppet/csr_attributes.yaml');
  await run.ended();
  expect((await machine.papply('facts rack.row')).stdout).toBe('1.10\n');
  const seen = JSON.parse(await machine.read('/srv/out/seen'));
  expect(stderr).toBe('');
  expect(steady(json.facts)).toEqual(steady(seen.facts));
  expect(Object.keys(json.facts)).toEqual(Object.keys(seen.facts).sort());
  expect(json).toMatchObject({
    certname: seen.trusted.certname,
    environment: 'master',
    facts: {
      rack: { row: '1.10', slot: 4 },
      owner: 'Zoë',
      tier: 'gold',
      local: true,
      osfamily: 'Debian',
      papply: { commit },
    },
    trusted: { extensions: { pp_role: 'web' } },
    serverFacts: { servername: 'old.test', serverversion: seen.facts.puppetversion },
    classifier: { pathInRepository: 'classify', answer: 'parameters: { asked: web9.example.test, zip: 01234 }\n' },
  });
});

test('fleet facts saves a private file for each certname, also of hosts that have never run', async () => {
  await hosts.up('web1', 'web2', 'web3');
  await site.push('master', REPOSITORY);
  await hosts.sh('web2', 'echo certname: $(hostname -f | sed s/2/1/) >>/etc/papply/config.yaml');
  const asOlderRelease = `echo '{"exitCode":64,"error":{"stage":"settings","kind":"unsupported","message":"There is no command \\"facts\\".","hint":null}}'`;
  await machine.write('/tmp/gate/old', `#!/bin/sh\n${asOlderRelease}\nexit 64\n`, '755');
  await hosts.sh('web3', 'rm /usr/local/bin/papply; cp /tmp/gate/old /usr/local/bin/papply');

  const result = await machine.papply('fleet facts --out /srv/out/nodes --canary 1 web1 web2 web3 --json');

  expect(outcomes(result), result.output).toEqual({ web1: 'saved', web2: 'failed', web3: 'failed' });
  const [{ certname, file }, twin, old] = result.json.hosts;
  expect(result.code).toBe(1);
  expect(twin.error.message).toContain('the same certname as web1');
  expect(old.error.message).toContain('too old');
  expect(await machine.sh("find /srv/out/nodes -printf '%m %p\\n'")).toBe(
    `700 /srv/out/nodes\n600 /srv/out/nodes/${certname}.json`,
  );
  expect(JSON.parse(await machine.read(file)).facts).toMatchObject({ networking: { hostname: 'web1' }, owner: 'Zoë' });
  expect(await hosts.sh('web1', `ls ${STATE}/releases 2>/dev/null || true`)).toBe('');
});
