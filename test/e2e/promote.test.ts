import { expect, test } from 'vitest';
import { useFleet } from '../support/fleet.js';
import { motd } from '../support/site.js';

const { site, machine, hosts } = useFleet();

test('hosts asked over SSH prove a commit in the environment production, and a CI checkout pushes it', async () => {
  await hosts.up('web1', 'web2');
  await site.push('production', motd('old'));
  const tip = await site.push('canary', motd('in $environment'));
  const configure = (host, text) => hosts.sh(host, `printf '${text}' >>/etc/papply/config.yaml`);
  await configure('web1', 'branch: canary\nenvironment: production\n');
  await hosts.sh('web2', `install -m 755 <(printf '#!/bin/sh\necho environment: production\n') /etc/papply/enc`);
  await configure('web2', 'certname: web2\nenc: /etc/papply/enc\nenvironments:\n  production: canary\n');
  await Promise.all(['web1', 'web2'].map((host) => hosts.sh(host, 'papply run')));
  expect([await hosts.motd('web1'), await hosts.motd('web2')]).toEqual(['in production', 'in production']);

  // The machines know the repository by another name, and the token is only in the checkout's config.
  await site.git('git -C "$(git remote get-url origin)" config http.receivepack true');
  await machine.sh(`echo secret >/srv/site/token
    printf 'web1\nweb2\nweb3\n' >/srv/out/hosts
    header="Authorization: Basic $(printf ci:secret | base64)"
    rm /var/lib/gitolite3/repositories/puppet.git/hooks/update
    git clone -q --depth 1 -b canary -c http.extraHeader="$header" http://autoserver/git/puppet.git /srv/out/ci`);
  const promote = (more = '') =>
    machine.sh(`cd /srv/out/ci; papply promote canary production --hosts ../hosts --soak 0 ${more} || echo "exit $?"`);
  expect(await promote('--tolerate 1')).toMatch(
    /stuck.*--ignore-host web3\n {2}Unreachable: web3\n {2}Passed: web1, web2\nexit 75/s,
  );
  expect(await promote('--ignore-host web3')).toMatch(/: promoted (?!.*exit)/s);
  expect(await site.git('git ls-remote origin production')).toContain(tip);
});

test("--facts compiles the later branch's nodes in their environment, with no checkout", async () => {
  const onDb = (code) => motd('new', `if $trusted['certname'] == 'db1' { ${code} }`);
  await site.push('live', motd('old'));
  await site.push('early', onDb('fail("no database in $environment")'));
  const repo = (await site.git('git remote get-url origin')).trim();
  await machine.sh(`mkdir /srv/out/store
    echo '{"name": "db1", "values": {"kernel": "Linux"}}' >/srv/out/db1.json`);
  const promote = () =>
    machine.sh(`cd /; GIT_CONFIG_GLOBAL=/srv/site/gitconfig papply promote early live --repo ${repo} \
      --from /srv/out/store --facts /srv/out/db1.json --wait 0 || echo "exit $?"`);
  expect(await promote()).toMatch(/blocked.*breaks\s+1\s+node.*db1: .*no\s+database\s+in\s+live.*exit 1/s);

  // Once a machine of that branch has checked in, its environment counts.
  await site.configure({ branch: 'live', environment: 'blue', certname: 'db2', 'check-in': '/srv/out/store' });
  await machine.sh('papply run');
  await site.push('early', onDb(`if $environment != 'blue' { fail("no database in $environment") }`));
  expect(await promote()).toMatch(/stuck.*No machine follows early.*exit 75/s);
});
