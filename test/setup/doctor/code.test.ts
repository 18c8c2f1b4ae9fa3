import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { checkCode } from '../../../src/setup/doctor/code.js';
import { scratchDir } from '../../support/scratch.js';

async function findings(files, settings = {}, conf = {}) {
  const dir = scratchDir();
  for (const [path, text] of Object.entries({ 'fileserver.conf': '# [old]\n[kept]\npath /srv', ...files })) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const puppet = { conf, paths: { confdir: dir } };
  return (await checkCode({ puppet, dir }, { puppetArgs: [], ...settings })).map(({ message }) => message);
}

test('collectors are named, unless they have a source or are meant to find nothing', async () => {
  const files = {
    'manifests/site.pp': '# File <<| |>>\nUser <| |>\nSshkey <<| |>>',
    'modules/ssh/examples/init.pp': 'Sshkey <<| |>>',
  };
  expect(await findings(files)).toEqual([expect.stringMatching(/no source for them: manifests\/site.pp:3\.$/)]);
  expect(await findings(files, { storeconfigs: false })).toEqual([]);
  expect(await findings(files, { puppetdb: 'https://db:8081' })).toEqual([]);
  expect(await findings(files, {}, { main: { storeconfigs: 'true' } })).toEqual([]);
});

test.each([
  ['puppet:///old/motd', 1],
  ['puppet://puppet.example.test/modules/base/motd', 1],
  ['puppet://${::servername}/modules/base/motd', 1],
  ['puppet:///modules/base/motd', 0],
  ['puppet:///kept/motd', 0],
  ['puppet:///${mount}/motd', 0],
])('the source %s gives %i warning', async (source, count) => {
  const named = expect.stringMatching(/fileserver.conf lacks: data\/common.yaml:1\.$/);
  expect(await findings({ 'data/common.yaml': `base::motd: ${source}` })).toEqual(Array(count).fill(named));
});

test('queries that nothing would answer are named', async () => {
  const files = { 'manifests/site.pp': "$a = puppetdb_query('nodes {}')\n$b = query_nodes('Class[Web]')\n" };
  expect(await findings(files, { nodes: 'papply-nodes' })).toEqual([
    'The code calls functions that need PuppetDB itself: manifests/site.pp:2.',
    'The code calls puppetdb_query(), and nothing would answer: manifests/site.pp:1.',
  ]);
  expect(await findings(files, { puppetdb: 'https://db.example.test' })).toEqual([]);
});

test.each([
  ['filebucket { \'main\':\n  server => "${servername}",\n  path   => false,\n}', 'filebucket on a Puppet server'],
  ["service { 'puppet':\n  ensure => running,\n}", 'enables the Puppet agent'],
  ["class base::service { service { ['puppet.service', 'pxp-agent']: enable => true } }", 'enables the Puppet agent'],
  ["filebucket { 'main': server => $servername }\nfile { '/a': path => false }", undefined],
  ["filebucket { 'main':\n  # path => false,\n}", undefined],
  ["service { 'puppet': ensure => stopped, enable => false; 'cron': ensure => running }", undefined],
  ["service { ['puppetdb', 'puppet-dashboard', $puppet]: ensure => running }", undefined],
  ["service { 'puppet': ensure => $ensure }", undefined],
])('%j is named as: %s', async (manifest, words) => {
  const named = words ? [expect.stringContaining(`${words}: manifests/site.pp:3.`)] : [];
  expect(await findings({ 'manifests/site.pp': `\n# The site\n${manifest}` })).toEqual(named);
});
