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
  expect(await promote()).toMatch(
    /Unreachable, so branch unknown: web3\n {2}Proved: web1, web2\n.*--tolerate 1.\nexit 75/,
  );
  expect(await promote('--tolerate 1')).toMatch(/: promoted (?!.*exit)/s);
  expect(await site.git('git ls-remote origin production')).toContain(tip);
});
