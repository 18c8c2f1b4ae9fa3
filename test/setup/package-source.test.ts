import { expect, test } from 'vitest';
import { openvoxRelease } from '../../src/setup/bootstrap/openvox.js';
import { parsePackageSource } from '../../src/setup/bootstrap/package-source.js';
import { APT_SOURCES, DNF_REPO } from '../../src/setup/bootstrap/source-files.js';

const YUM = 'https://yum.voxpupuli.org/openvox8-release';
const APT = 'https://apt.voxpupuli.org/openvox8-release';
const urlFor = (fields, fips = false) => openvoxRelease(8, { osRelease: fields.replaceAll(', ', '\n'), fips }).url;

test.each([
  ['ID="rhel", ID_LIKE="fedora", VERSION_ID="8.10"', `${YUM}-el-8.noarch.rpm`],
  ['ID="almalinux", ID_LIKE="rhel centos fedora", VERSION_ID="10.0"', `${YUM}-el-10.noarch.rpm`],
  ['ID="ol", ID_LIKE="fedora", VERSION_ID="9.5"', `${YUM}-el-9.noarch.rpm`],
  ['ID="amzn", ID_LIKE="fedora", VERSION_ID="2023"', `${YUM}-amazon-2023.noarch.rpm`],
  ['VERSION_ID=44, ID=fedora', `${YUM}-fedora-44.noarch.rpm`],
  ['ID=debian, VERSION_ID="13"', `${APT}-debian13.deb`],
  ["ID=ubuntu, ID_LIKE=debian, VERSION_ID='24.04'", `${APT}-ubuntu24.04.deb`],
])("OpenVox's release package for %s", (fields, url) => {
  expect(urlFor(fields)).toBe(url);
});

test('FIPS mode gets the FIPS build, and no package is guessed for an unknown system', () => {
  expect(urlFor('ID=rhel, VERSION_ID=9.4', true)).toBe(`${YUM}-redhatfips-9.noarch.rpm`);
  expect(() => urlFor('ID=linuxmint, ID_LIKE="ubuntu debian", VERSION_ID=22, PRETTY_NAME="Mint 22"')).toThrow(
    'Mint 22',
  );
  expect(() => urlFor('ID=debian')).toThrow('knows no OpenVox package source');
});

test('--package-source takes plain HTTP only with a digest or allow-http, and only what it can add', () => {
  const parse = (text, allowHttp = false, install = true) =>
    parsePackageSource({ 'package-source': text, install }, allowHttp);
  const plain = 'http://mirror/release.rpm';
  const pinned = `${plain}#sha256=${'0'.repeat(64)}`;
  expect([parse('openvox'), parse('openvox9'), parse(pinned), parse(plain, true)]).toEqual([
    { openvox: 8 },
    { openvox: 9 },
    { location: pinned },
    { location: plain },
  ]);
  expect(() => parse(plain)).toThrow('is unencrypted');
  for (const text of ['', 'puppet8', 'https://mirror/el/9/', 'ftp://mirror/a.rpm', `${plain}#sha256=0`])
    expect(() => parse(text, true), text).toThrow(/^--package-source: ".*" is no/);
  expect(() => parse('openvox', false, false)).toThrow('--no-install');
});

test('a file that would turn signature checks off is refused', () => {
  const good = '[a]\nbaseurl=http://mirror\ngpgcheck = 1\ngpgkey=https://mirror/key\n';
  for (const more of [
    '',
    '[b]\ngpgcheck="True" \n',
    '[b-source]\nenabled=0\ngpgcheck=0\ngpgkey=http://b\n',
    '[main]\n',
  ])
    expect(DNF_REPO.fault(`# Ours\n${good}${more}`, false), more).toBeUndefined();
  expect(DNF_REPO.fault(`${good}enabled = no\n`, false)).toBe('has no repository that is enabled');
  expect(DNF_REPO.fault(`${good}[b]\nenabled=0\nenabled=1\ngpgcheck=1 # yes\n`, false)).toContain(
    '[b] needs gpgcheck=1',
  );
  for (const more of ['[b]\nbaseurl=https://b\n', '[b]\n#gpgcheck=1\n', 'pkg_gpgcheck=False\n'])
    expect(DNF_REPO.fault(good + more, true), more).toContain('unsigned');
  expect(DNF_REPO.fault(`${good}  http://mirror/key2\n`, false)).toContain('--allow-http');
  expect(DNF_REPO.fault(`${good}sslverify=0\n`, false)).toContain('--allow-http');
  expect(DNF_REPO.fault(`${good}  http://mirror/key2\n`, true)).toBeUndefined();

  expect(APT_SOURCES.fault('# trusted=yes\ndeb [trusted=no] https://mirror a b\n', false)).toBeUndefined();
  for (const text of [
    'deb [arch=amd64 trusted=yes] https://mirror a b',
    'deb [trusted="yes"] https://mirror a b',
    'Types: deb\nAllow-Insecure : true',
  ])
    expect(APT_SOURCES.fault(text, true), text).toContain('unsigned');
  for (const format of [DNF_REPO, APT_SOURCES]) expect(format.fault('<html>', true)).toBe('names no repository');
});
