import { beforeEach, expect, test } from 'vitest';
import { STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();

const REPOSITORY = {
  classify: '#!/bin/sh\necho "classes: { app: { port: 9000 } }"\n',
  'hiera.yaml': `version: 5
hierarchy:
  - { name: Secrets, lookup_key: eyaml_lookup_key, path: secrets.eyaml,
      options: { pkcs7_private_key: /srv/keys/private_key.pkcs7.pem, pkcs7_public_key: /srv/keys/public_key.pkcs7.pem } }
  - { name: Node, path: "nodes/%{trusted.certname}.yaml" }
  - { name: Role, path: "roles/%{role}-%{facts.tier}.yaml" }
  - { name: Common, path: common.yaml }`,
  'data/roles/web-gold.yaml': 'users: { ann: { shell: zsh, load: 2.0 } }\napp::workers: 8',
  'data/roles/db-gold.yaml': 'app::replica: true',
  'data/common.yaml': `lookup_options: { app::token: { convert_to: Sensitive } }
users: { ann: { uid: 1 } }
app::port: 80
app::workers: 1`,
  'manifests/site.pp': `node default {
    $role = 'web'
    include role::web
  }`,
  'modules/role/manifests/web.pp': 'class role::web {\n  contain profile::web\n}',
  'modules/profile/manifests/base.pp': "class profile::base { @user { 'spare': } }",
  'modules/profile/manifests/web.pp': `class profile::web inherits profile::base {
    file { '/srv/out/users': content => "\${lookup('users', Hash, 'deep')}" }
    profile::site { 'shop': notify => Class['app'] }
    file { '/srv/out/tree': recurse => true, source => 'puppet:///modules/profile/tree' }
  }`,
  'modules/profile/manifests/site.pp': `define profile::site {
    file { 'site': path => "/srv/out/\${title}", content => "token \${lookup('app::token').unwrap}" }
  }`,
  'modules/profile/files/tree/a/b': '',
  'modules/app/manifests/init.pp': `class app ($port, $workers, Sensitive $token, $replica = false) {
    exec { "reload \${token.unwrap}": command => Sensitive('/bin/true'), refreshonly => true }
    file { '/srv/out/app': content => "\${port} \${workers}" }
  }`,
};

/** A working copy, with one edit. */
const COPY = '/srv/out/copy';

beforeEach(async () => {
  const secret = await machine.sh(`mkdir -p /srv/keys; cd /srv; test -e keys/public_key.pkcs7.pem || eyaml createkeys -q
    openssl smime -encrypt -aes256 -outform der -in <(printf hunter2) keys/public_key.pkcs7.pem | base64 -w0`);
  const files = { ...REPOSITORY, 'data/secrets.eyaml': `app::token: ENC[PKCS7,${secret}]` };
  await site.push('master', files);
  await site.configure({ enc: 'classify', fact: { tier: 'gold' } });
  await machine.sh(`cp -r /srv/site/work/puppet ${COPY}; sed -i 's/port: 80/port: 81/' ${COPY}/data/common.yaml`);
});

const ask = (...commands) => Promise.all(commands.map((command) => machine.papply(command)));

test('lookup and why tell what a run did, with git down, and leave the state alone', async () => {
  await machine.sh('papply run; papply disable');
  expect(await machine.read('/srv/out/app')).toBe('9000 8');
  expect(await machine.read('/srv/out/users')).toBe('{ann => {uid => 1, shell => zsh, load => 2.0}}');
  await site.stopGit();
  const state = () => machine.sh(`find ${STATE} /var/cache/puppet -printf '%p %C@\\n'; ls -A /run/papply /var/tmp`);
  const before = await state();

  const [users, port, token, shop] = await ask(
    'lookup users --explain',
    `lookup app::port --dir ${COPY} --json`,
    'lookup app::token --explain --show-sensitive',
    'why /srv/out/shop --json',
  );

  expect(await state()).toBe(before);
  expect(users.stdout, users.output).toBe(`Class[Profile::Web] asks for it
  at modules/profile/manifests/web.pp:2
Merge: deep, as the code asks

The environment layer
  no key   data/secrets.eyaml
  no file  data/nodes/node1.example.test.yaml
             from nodes/%{trusted.certname}.yaml
  found    data/roles/web-gold.yaml
             {"ann":{"shell":"zsh","load":2}}
  found    data/common.yaml
             {"ann":{"uid":1}}

Value
  ann:
    uid: 1
    shell: zsh
    load: 2.0
`);
  expect(port.json).toMatchObject({ value: 9000, from: 'declaration', dirty: true, lookups: [{ value: 81 }] });
  expect(port.stderr).toContain("by the classifier, so Hiera's 81 is not used");
  expect(token.stdout).toMatch(/Value\n {2}hunter2\n$/);
  expect(shop.json.matches).toMatchObject([
    {
      resource: 'File[site]',
      file: 'modules/profile/manifests/site.pp',
      line: 2,
      chain: [
        { name: 'node default', how: 'node', line: 1 },
        { name: 'role::web', how: 'include', file: 'manifests/site.pp', line: 3 },
        { name: 'profile::web', how: 'contain', file: 'modules/role/manifests/web.pp', line: 2 },
        { name: 'Profile::Site[shop]', how: 'declare', line: 3 },
      ],
      parameters: { content: 'token [redacted]' },
      notifies: [{ resource: 'Class[App]', through: 'Profile::Site[shop]', refreshes: ['Exec[reload [redacted]]'] }],
    },
  ]);
});

test('saved facts are asked about on a branch, and in a folder by anyone, with no key', async () => {
  await site.git(
    'sed -i s/8/16/ data/roles/web-gold.yaml; git commit -qam More; git push -q origin HEAD:refs/heads/canary',
  );
  await machine.sh(`chmod 700 /srv/keys; useradd -m dev; chown -R dev ${COPY}`);
  const classifier = { pathInRepository: 'classify', answer: 'classes: []' };
  await machine.write(
    '/srv/out/web2.json',
    JSON.stringify({ certname: 'web2', environment: 'canary', facts: { tier: 'gold' }, classifier }),
  );
  const asDev = (args) => machine.try(`runuser -u dev -- papply ${args} --dir ${COPY} --facts /srv/out/web2.json`);

  const [workers, replica, inside] = await Promise.all([
    machine.papply('lookup app::workers --branch canary --facts /srv/out/web2.json'),
    asDev('lookup app::replica --json'),
    asDev('why /srv/out/tree/a/b'),
  ]);

  expect(workers.stdout, workers.output).toBe('16\n');
  expect(inside.stderr).toMatch(/the folder \/srv\/out\/copy \(\w+ with uncommitted changes\)/);
  expect(JSON.parse(replica.stdout), replica.output).toMatchObject({
    ...{ node: 'web2', environment: 'canary', dirty: true, found: false, exitCode: 1 },
    error: { hint: expect.stringMatching(/Class\[App\] uses its default, false.*data\/roles\/db-gold.yaml/s) },
  });
  expect(replica.stderr).toContain('each secret is a placeholder');
  expect(inside.stdout, inside.output).toContain('The file is a copy of modules/profile/files/tree/a/b');
});
