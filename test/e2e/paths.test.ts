import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { motd, STATE, SUMMARY, useSite } from '../support/site.js';

const { site, machine } = useSite();
const OLD = '/etc/puppet/code/environments/master';
const hiera5 = (datadir) => `version: 5\nhierarchy: [{ name: All, datadir: '${datadir}', path: common.yaml }]`;
const lookups = (...keys) => keys.map((key) => `\${lookup('${key}', String, 'first', 'default')}`).join(' ');
const warnings = ({ stderr }) => stderr.split('\n').filter((line) => /^Warning: (?!.*deprecated)/.test(line));

test('a subdir finds the code and data above it, under paths that stay the same', async () => {
  const env = 'environments/production';
  const files = {
    [`${env}/environment.conf`]: [
      'modulepath = modules:../../shared/*:$basemodulepath',
      'manifest = ../../manifests',
      'config_version = ../../bin/version $environment',
    ].join('\n'),
    'bin/version': '#!/bin/sh\ngit log -1 --format=%s "$1" -- && git rev-parse -q --verify origin/site/a >/dev/null\n',
    [`${env}/hiera.yaml`]: hiera5('../../hieradata'),
    'hieradata/common.yaml': 'word: environment',
    [`${env}/modules/own/hiera.yaml`]: hiera5('../../../../moduledata'),
    'moduledata/common.yaml': 'own::word: module',
    'shared/base/greet/manifests/init.pp': "class greet { $dir = module_directory('greet') }",
    ...motd(`${lookups('word', 'own::word')} \${greet::dir}`),
  };
  files['manifests/site.pp'] = `include greet\n${files['manifests/site.pp']}`;
  await site.configure({ branch: 'site/a', subdir: env });
  await site.push('site/a', files, { message: 'First' });
  const first = await machine.papply('run');
  expect([first.code, warnings(first)]).toEqual([0, []]);
  const shared = `${STATE}/environments/.top/site_a/shared/base/greet`;
  expect(await machine.read('/srv/out/motd')).toBe(`environment module ${shared}`);
  expect(parse(await machine.read(SUMMARY)).version.config).toBe('First');

  await site.push('site/a', { ...files, 'shared/base/greet/README': 'second' });
  expect((await machine.papply('run --json')).json).toMatchObject({ outcome: 'unchanged', error: null });

  // What lies above the subdir goes back with the environment's link.
  await site.push('site/a', { ...files, 'shared/base/greet/README': 'third', 'manifests/site.pp': 'fail()' });
  expect((await machine.papply('run --json --no-fallback')).json.error.stage).toBe('compile');
  expect(await machine.read(`${shared}/README`)).toBe('second');
});

test('a version 3 datadir and eyaml keys are relative to the repository', async () => {
  const secret = await machine.sh(
    'mkdir -p /srv/eyaml; cd /srv/eyaml; eyaml createkeys </dev/null >&2; eyaml encrypt -q -o string -s hunter2',
  );
  const keys = '{ pkcs7_private_key: keys/private_key.pkcs7.pem, pkcs7_public_key: ./keys/public_key.pkcs7.pem }';
  await machine.write('/srv/local/data/common.yaml', 'local: machine');
  await site.push(
    'master',
    {
      'etc/global.yaml': ":backends: [yaml]\n:hierarchy: [common]\n:yaml:\n  :datadir: './hieradata/%{environment}'",
      'hieradata/master/common.yaml': 'word: old-style',
      'hiera.yaml': `version: 5
hierarchy:
  - { name: Secrets, lookup_key: eyaml_lookup_key, path: common.yaml, options: ${keys} }
  - { name: Local, datadir: /srv/local/data, path: common.yaml }
  - { name: Optional, datadir: /srv/absent, path: common.yaml }`,
      'data/common.yaml': `password: ${secret}`,
      'nodes.pp': motd(lookups('word', 'password', 'local'))['manifests/site.pp'],
    },
    { before: 'cp -r /srv/eyaml/keys .; git add -A' },
  );
  await machine.write('/etc/puppet/puppet.conf', '[main]\ndefault_manifest = ./nodes.pp\n');
  const run = await machine.papply('run --hiera-config etc/global.yaml');
  expect([run.code, warnings(run)]).toEqual([0, []]);
  expect(await machine.read('/srv/out/motd')).toBe('old-style hunter2 machine');
});

test('a run names what came from an old checkout, and what it could not find', async () => {
  await machine.sh(`mkdir -p /srv/clone/{.git,modules/stale} /etc/puppet/code/modules/packaged /srv/elsewhere/linked`);
  await machine.write(`${OLD}/manifests/site.pp`, motd(lookups('word'))['manifests/site.pp']);
  await machine.write(`${OLD}/old/common.yaml`, 'word: stale');
  await machine.write(`${OLD}/global.yaml`, hiera5('old'));
  await machine.write('/etc/puppet/puppet.conf', `[main]\nhiera_config = ${OLD}/global.yaml\n`);
  const levels = ['../shared', '/etc/puppet/hieradata', 'dangling'].map(
    (datadir) => `{ name: '${datadir}', datadir: '${datadir}', path: common.yaml }`,
  );
  await site.push(
    'master',
    {
      'environment.conf': [
        'manifest = $codedir/environments/master/manifests',
        'modulepath = modules:absent:../common/dist:/srv/clone/modules:$basemodulepath',
      ].join('\n'),
      'hiera.yaml': `version: 5\nhierarchy: [${levels}]`,
      'hieradata/common.yaml': 'word: new',
    },
    { before: 'mkdir modules; ln -s /srv/elsewhere/linked modules/; ln -s /srv/gone dangling; git add -A' },
  );
  const run = await machine.papply('run');
  expect(run.code).toBe(0);
  expect(warnings(run)).toEqual(
    [
      `The manifest ${OLD}/manifests/site.pp is not part of the commit`,
      'come from /srv/elsewhere, which is not part of the commit: linked. A symlink',
      'come from /srv/clone/modules, which is not part of the commit: stale.',
      `The modulepath leads out of the commit to ${STATE}/environments/common/dist`,
      `The global Hiera config ${OLD}/global.yaml is not part of the commit`,
      `Hiera reads ${OLD}/old/common.yaml`,
      `Hiera's datadir leads out of the commit to ${STATE}/environments/shared`,
      `names /etc/puppet/hieradata, which does not exist, so the commit's "hieradata" is not used`,
      'leads through a symlink to /srv/gone',
    ].map((text) => expect.stringContaining(text)),
  );

  await machine.sh(`rm -r ${OLD}`);
  expect((await machine.papply('fetch --json')).json.error).toMatchObject({
    stage: 'release',
    message: expect.stringContaining(`no .pp file at "${OLD}/manifests", which is outside the repository`),
  });
  await site.push('master', { 'environment.conf': 'manifest = $ssldir/manifests' });
  expect((await machine.papply('run --json --no-fallback')).json).toMatchObject({
    exitCode: 1,
    error: { message: expect.stringMatching(/no \.pp file at \/.*ssl\/manifests/) },
  });

  await site.push(
    'master',
    {
      ...motd('unused'),
      'environment.conf': 'manifest = $codedir/environments/master/manifests',
      enc: '#!/bin/sh\necho "classes: [own]"',
      'modules/own/manifests/init.pp': 'class own {}',
    },
    { before: 'ln -s /srv/gone.yaml hiera.yaml; git add -A' },
  );
  expect(warnings(await machine.papply('run --enc enc'))).toEqual([
    expect.stringContaining('hiera.yaml is a symlink to /srv/gone.yaml'),
    expect.stringContaining(`names ${OLD}/manifests, which does not exist, so the commit's "manifests" is not used`),
  ]);
});
