// A machine's whole life on the node list, with three hosts, gitolite, nginx and Puppet.
import { expect, test } from 'vitest';
import { useFleet } from '../support/fleet.js';
import { quote } from '../support/machine.js';
import { adminAt, HIERA } from '../support/secrets.js';
import { FROM, STORE, STORE_CA, startNginx } from '../support/store.js';

const { site, machine, hosts } = useFleet((first) => startNginx(first, ['fleet'], '--nodes papply-nodes'));
const admin = adminAt(site);
const [WEB, DB, THIRD] = ['web1', 'web2', 'web3'];
const [WEB1, DB1] = ['web1.example.test', 'db1.example.test'];

const MANIFEST = `$key = if $trusted['certname'] =~ /^db/ { 'shop::db_password' } else { 'shop::api_token' }
file { '/srv/out/motd': content => lookup($key) }`;

/** Every plaintext that Debian's age gets out of the repository's whole history, starting from this machine's key. */
const OPEN_EVERYTHING = `cd "$(mktemp -d)"; install -m 600 /srv/site/readonly id
  GIT_SSH_COMMAND='ssh -i id -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null' \
    git clone -q --mirror gitolite3@autoserver:puppet.git all
  blobs=$(git -C all cat-file --batch-all-objects --batch-check | awk '$2 == "blob" { print $1 }')
  cp /etc/papply/key keys
  for id in $blobs $blobs; do git -C all cat-file blob $id | age -d -i keys >>keys 2>/dev/null || true; done
  for id in $blobs; do git -C all cat-file blob $id | grep -aoP 'ENC\\[AGE,[^,]+,\\K[^]]+' || true; done | sort -u >values
  echo "$(wc -l <values) values"
  while read -r value; do base64 -d <<<"$value" | age -d -i keys 2>/dev/null && echo || true; done <values | sort`;

/** A fresh machine runs its first-boot text, whose only login is the fleet's. Returns what that printed. */
async function install(host, certname, prepare = '') {
  await hosts.up(host);
  const text = await machine.sh(`papply snippet kickstart --program /usr/local/bin/papply --run --schedule none \
    --certname ${certname} --branch canary --nodes papply-nodes --max-runs 1 \
    --check-in ${STORE} --ca-file ${STORE_CA} --check-in-login /etc/logins/fleet`);
  const script = text.replace(/^%.*/gm, '');
  return hosts.sh(host, `rm -r /etc/logins /etc/papply\n${prepare}\nsh -c ${quote(script)} 2>&1 || echo failed`);
}

const run = (host) => hosts.sh(host, 'papply run --no-fallback 2>&1 || echo failed');
const runAs = async (host, certname) => {
  await hosts.sh(host, `sed -i 's/^certname: .*/certname: ${certname}/' /etc/papply/config.yaml`);
  return run(host);
};
const roster = async () => (await admin.nodes(`list ${FROM}`)).nodes;
const problemOf = async (certname) => (await roster()).find((node) => node.certname === certname).problem?.kind;
const json = async (args) => JSON.parse(await admin.papply(`${args} --json || true`));
const acceptance = async () =>
  Object.fromEntries((await json(`fleet status ${FROM}`)).hosts.map(({ host, acceptance }) => [host, acceptance]));
const promote = () => admin.try(`promote canary master ${FROM} --soak 0`);
const setSecret = (args, value) =>
  site.git(`echo ${value} | papply secret set ${args}; git add -A; git commit -qm Set; git push -q origin HEAD:canary`);

test('new, forged, cloned, renamed, reinstalled, pooled and stolen', { timeout: 600_000 }, async () => {
  // First, so that the hosts' disks have nothing of the admin's.
  await hosts.up(THIRD);
  await site.push('master', { 'hiera.yaml': HIERA, 'manifests/site.pp': MANIFEST });
  await site.git('git push -q origin HEAD:refs/heads/canary');
  await admin.nodes("init --group db='db*' --group web='web*' --yes");
  await setSecret('shop::db_password --group db --file data/secrets.yaml', 'db-first-1');
  await setSecret('shop::api_token --group web', 'web-first-1');

  // New: each waits, and prints the fingerprint that the admin is shown.
  const printed = await Promise.all([install(DB, DB1), install(WEB, WEB1)]);
  const waiting = await roster();
  expect(waiting).toMatchObject([
    { certname: DB1, state: 'waiting', gains: ['db'] },
    { certname: WEB1, state: 'waiting', gains: ['web'] },
  ]);
  for (const [index, { certname, fingerprint }] of waiting.entries())
    expect(printed[index]).toContain(
      `Notice: ${certname} is not accepted yet.\nIts key is ${fingerprint}\nAn admin can run: papply nodes accept ${certname} --from ${STORE}\n`,
    );
  expect(await hosts.motd(DB)).toBe('none');
  expect(await promote()).not.toContain('exit 0');
  expect(await admin.papply(`nodes accept ${WEB1} ${FROM} --yes`)).toContain(`gains web\n  ${waiting[1].fingerprint}`);
  await machine.write('/srv/out/hosts.txt', `${DB}\n`);
  expect(await admin.try('nodes accept --all --hosts /srv/out/hosts.txt --yes')).toMatch(/only by name: db1/);
  await admin.nodes(`accept ${DB1} --hosts /srv/out/hosts.txt --yes`);
  await Promise.all([run(DB), run(WEB)]);
  expect([await hosts.motd(DB), await hosts.motd(WEB)]).toEqual(['db-first-1', 'web-first-1']);
  expect(await acceptance()).toEqual({ [DB1]: 'accepted', [WEB1]: 'accepted' });

  // Root on the web host has the whole history, and neither the database's secret nor its voice.
  expect(await hosts.sh(WEB, OPEN_EVERYTHING)).toBe('2 values\nweb-first-1');
  expect(await runAs(WEB, DB1)).toMatch(/secret shop::db_password cannot be decrypted: db1.* has the key of web1/);
  expect((await acceptance())[DB1]).toBe('other-key');
  expect(await promote()).toMatch(/check-in of db1.example.test is not signed by the accepted key.*exit [1-9]/s);
  await Promise.all([runAs(WEB, WEB1), run(DB)]);

  // Cloned from an image that had a key.
  const withKey = (key) => `install -D -m 600 <(echo ${quote(key)}) /etc/papply/key`;
  const clone = await install(THIRD, 'web3.example.test', withKey(await hosts.sh(WEB, 'cat /etc/papply/key')));
  expect(clone).toMatch(/has the key of web1.example.test.\s+If it is a clone, delete/);
  expect(await admin.try(`nodes accept web3.example.test ${FROM} --yes`)).toMatch(/has the key of web1.*exit [1-9]/s);
  await hosts.sh(THIRD, 'rm /etc/papply/key');
  await run(THIRD);
  await admin.nodes(`accept web3.example.test ${FROM} --yes`);

  // Renamed, which costs no password.
  expect(await runAs(THIRD, 'web4.example.test')).toContain('papply nodes rename web3.example.test web4.example.test');
  expect((await admin.nodes('rename web3.example.test web4.example.test --yes')).rotated).toEqual([]);
  await run(THIRD);
  expect(await hosts.motd(THIRD)).toBe('web-first-1');

  // Reinstalled.
  expect(await install(DB, DB1)).toContain(`papply nodes accept ${DB1} --replace`);
  expect(await problemOf(DB1)).toBe('other-key');
  expect((await admin.nodes(`accept ${DB1} --replace ${FROM} --yes`)).exposed).toMatchObject([
    { key: 'shop::db_password', branches: ['canary'] },
  ]);

  // Retired, with a pool in its place, whose machines need no accept.
  await admin.nodes('remove web4.example.test --yes');
  await admin.nodes("pool workers 'worker-*' --group web --key-file /srv/out/pool.key --yes");
  expect(await install(THIRD, 'worker-1', withKey(await machine.read('/srv/out/pool.key')))).toContain(
    'worker-1 is accepted',
  );
  expect(await hosts.motd(THIRD)).toBe('web-first-1');

  // Stolen.
  expect(await admin.papply(`nodes remove ${WEB1} --yes`)).toMatch(/shop::api_token +data\/secrets.yaml +canary\n/);
  await setSecret('shop::api_token', 'web-second-2');
  expect(await hosts.sh(WEB, OPEN_EVERYTHING)).toBe('3 values\nweb-first-1');
  const [stolen] = await Promise.all([run(WEB), run(DB), run(THIRD)]);
  expect(stolen).toContain('has a key that was removed');
  expect(await Promise.all([WEB, DB, THIRD].map(hosts.motd))).toEqual(['web-first-1', 'db-first-1', 'web-second-2']);
  expect(await acceptance()).toEqual({ [DB1]: 'accepted', 'worker-1': 'accepted' });
  expect(await promote()).toContain('exit 0');
});
