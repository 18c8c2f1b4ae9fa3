import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { QuickMachine } from '../support/quick.js';

const OWN_CLASS = 'papply/manifests/init.pp';
const SITE = { 'manifests/site.pp': 'include profile::base' };

/** A home folder whose `site/` has these files, and `init site` there. */
function siteWith(files: Record<string, string> = {}) {
  const machine = new QuickMachine();
  const dir = join(machine.home, 'site');
  mkdirSync(dir);
  for (const [path, text] of Object.entries(files)) machine.write(`site/${path}`, text);
  const init = (...flags: string[]) => machine.papply(['init', 'site', ...flags]);
  return { machine, dir, init, result: async (...flags: string[]) => (await init('--json', ...flags)).json };
}

const outsideModule = (paths: string[]) => paths.filter((path) => !path.includes('/papply/'));

test('an empty folder gets the examples, and the next commands fit 80 columns', async () => {
  const { machine, init } = siteWith();
  const repo = 'git@git.example.com:infrastructure/puppet.git';
  const { code, stdout } = await init('--repo', repo, '--check-in', 'https://ops.example.com/check-ins/');
  expect(code).toBe(0);
  expect(stdout).not.toMatch(/^.{81,}/m);
  expect(stdout).toContain(`  git remote add origin ${repo}\n`);
  expect(stdout).toMatch(
    /^ {2}papply nodes init --group 'ops=ops.example.com'$.*papply bootstrap .*--nodes papply-nodes/ms,
  );
  expect(readFileSync(/^ {2}(\/.*tutorial\.md)$/m.exec(stdout)[1], 'utf8')).toContain('papply init');
  expect(machine.read(`site/site-modules/${OWN_CLASS}`)).toBe(readFileSync(`examples/${OWN_CLASS}`, 'utf8'));
  expect(parse(machine.read('site/data/common.yaml'))).toEqual({
    'papply::adopt': true,
    'papply::repo': repo,
    'papply::settings': { 'auto-rollback': true, 'check-in': 'https://ops.example.com/check-ins/' },
  });
});

test('an address stays text in Hiera and in the commands', async () => {
  const { machine, result } = siteWith();
  const { next } = await result('--repo', 'host:a "b" #c: %{facts.os} $(d)');
  expect(parse(machine.read('site/data/common.yaml'))['papply::repo']).toBe(
    `host:a "b" #c: %{literal('%')}{facts.os} $(d)`,
  );
  expect(next).toContain(`git remote add origin 'host:a "b" #c: %{facts.os} $(d)'`);
});

test.each([
  [['site', '--repo', 'https://ann:hunter2@git.example.com/puppet'], 'holds a secret'],
  [['site', '--check-in', 'https://ops.example.com/?token=hunter2'], 'holds a secret'],
  [['site', '--repo', 'a\nb'], '--repo'],
  [['site', '--check-in', 'ops:check-ins'], '--check-in'],
  [['site', '--check-in', 'ops.example.com'], 'is not an address'],
  [['https://git.example.com/puppet'], 'not a URL'],
  [[''], 'is empty'],
  [['file'], 'file is not a folder'],
  [['nowhere'], 'nowhere is not a folder'],
])('%j is refused, and nothing is written', async (args, message) => {
  const { machine, dir } = siteWith();
  machine.write('file', 'mine');
  symlinkSync('gone', join(machine.home, 'nowhere'));
  const { code, stderr } = await machine.papply(['init', ...args]);
  expect([code, stderr]).toEqual([64, expect.stringContaining(message)]);
  expect(stderr).not.toContain('hunter2');
  expect([readdirSync(dir), machine.read('file')]).toEqual([[], 'mine']);
});

test('a second run adds only what is missing, and says what it could not add', async () => {
  const { machine, result } = siteWith({ 'README.md': 'Mine' });
  const first = await result();
  expect(await result()).toMatchObject({ created: [], kept: first.created, byHand: [], next: [] });
  expect((await result('--repo', 'git:new')).byHand).toEqual([expect.stringContaining('papply::repo: "git:new"')]);

  machine.write('site/manifests/nodes.pp', 'node default {}');
  machine.remove('site/manifests/site.pp', 'site/site-modules/role/manifests/ops.pp');
  expect(await result()).toMatchObject({ created: ['site-modules/role/manifests/ops.pp'], byHand: [] });
  // They may have moved to the Puppetfile, and would be hidden.
  machine.remove('site/site-modules/role');
  expect((await result()).created).toEqual([]);
});

test.each([
  ['no environment.conf', {}, 'modules', false],
  ['a modulepath', { 'environment.conf': 'modulepath = $basemodulepath:/etc/x:../y:./site/:modules' }, 'site', false],
  ['a Puppetfile', { Puppetfile: '', 'environment.conf': 'modulepath = modules:dist\r\n' }, 'dist', false],
  ['a moduledir', { Puppetfile: "moduledir 'vendor'" }, 'modules', false],
  ['only a folder that r10k purges', { Puppetfile: '' }, 'site-modules', true],
])('a repository with %s gets only the module, where it will be found', async (_, files, folder, isOffPath) => {
  const { result } = siteWith({ ...SITE, 'hiera.yaml': 'version: 5', ...files });
  const { existing, created, byHand, next } = await result();
  expect([existing, next, outsideModule(created)]).toEqual([true, [], []]);
  expect(created).toContain(`${folder}/${OWN_CLASS}`);
  expect(byHand.join('\n')).toMatch(/papply::adopt: true.*path: secrets.yaml.*"include papply"/s);
  expect(byHand.some((step) => step.includes('modulepath'))).toBe(isOffPath);
  expect(await result()).toMatchObject({ created: [], byHand });
});

test.each([
  ['it has none', {}, ['data/common.yaml', 'hiera.yaml']],
  ['that would not bring a data folder to life', { 'data/nodes/a.yaml': 'a: 1' }, []],
  ['that would not reach a class in use', { 'manifests/more.pp': "class { 'papply': repo => 'a' }" }, []],
  ['no classifier could have the class in use', { Puppetfile: "mod 'papply', git: 'a'" }, []],
])('a repository gets Hiera only if %s', async (_, files, added) => {
  expect(outsideModule((await siteWith({ ...SITE, ...files }).result()).created)).toEqual(added);
});

test.each([
  [{ [`site/${OWN_CLASS}`]: 'class papply {}' }, 1],
  [{ Puppetfile: "mod 'example-papply', git: 'a'" }, 0],
])('another copy of the module is neither mixed with this one nor hidden: %j', async (files, warnings) => {
  const { created, byHand } = await siteWith({ ...SITE, 'hiera.yaml': '', ...files }).result();
  expect(created).toEqual([]);
  expect(byHand.filter((step) => step.includes('left alone'))).toHaveLength(warnings);
});

test('code in a subfolder is not hidden by new code above it', async () => {
  const { dir, init } = siteWith({ 'puppet/manifests/site.pp': '' });
  expect(await init()).toMatchObject({ code: 64, stderr: expect.stringContaining('papply init site/puppet') });
  expect(readdirSync(dir)).toEqual(['puppet']);
});

test('nothing is written through a symlink, or into a submodule', async () => {
  const { machine, dir, result } = siteWith({ 'site-modules/role/.git': 'gitdir: elsewhere' });
  symlinkSync('../out', join(dir, 'data'));
  mkdirSync(join(dir, 'site-modules/papply/files'), { recursive: true });
  symlinkSync(join(machine.home, 'out/new'), join(dir, 'site-modules/papply/files/needrestart.conf'));
  const { kept, byHand } = await result();
  expect(kept).toEqual(['site-modules/papply/files/needrestart.conf']);
  expect(byHand).toEqual([
    expect.stringMatching(/^data is a file, a symlink/),
    expect.stringMatching(/^site-modules.role /),
  ]);
  expect([readdirSync(join(machine.home, 'out')), readdirSync(join(dir, 'site-modules/role'))]).toEqual([[], ['.git']]);
});

test('nothing is written into a submodule that is not checked out', async () => {
  const { result } = siteWith({ ...SITE, 'hiera.yaml': '', '.gitmodules': '[submodule "m"]\r\n\tpath = modules\r\n' });
  expect(await result()).toMatchObject({
    created: [],
    byHand: expect.arrayContaining([expect.stringMatching(/^modules is/)]),
  });
});

test.skipIf(process.getuid?.() === 0)('with one folder closed, nothing is written', async () => {
  const { dir, init } = siteWith();
  mkdirSync(join(dir, 'manifests'));
  chmodSync(join(dir, 'manifests'), 0o555);
  expect(await init()).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Cannot write to site/manifests: permission denied.'),
  });
  expect(readdirSync(dir)).toEqual(['manifests']);
});

test('piped input is not taken for the folder', () => {
  const { machine, dir } = siteWith();
  const args = [resolve('bin/run.js'), 'init', '--json'];
  execFileSync(process.execPath, args, { env: machine.env, cwd: dir, input: 'y\n' });
  expect(readdirSync(dir)).toContain('manifests');
});
