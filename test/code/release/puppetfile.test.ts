import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { anyModuleMoved, isOnlyData, namesMissingModule } from '../../../src/code/release/puppetfile.js';
import { QuickMachine } from '../../support/quick.js';
import { scratchDir } from '../../support/scratch.js';

test.each([
  ["forge 'https://forge.example.test'\n# mod 'a/gone'\n=begin\nmod 'gone'\n=end", false],
  ["mod 'puppetlabs-held', '1.0'\nmod('x/held')", false],
  ["mod 'elsewhere', :local => true", false],
  ["mod 'data',\n  git: 'host:mod.git',\n  install_path: 'vendor'", false],
  ["moduledir 'vendor'\nmod 'data'", false],
  ['mod \'held\'\nmod "a/gone" # needed', true],
  ["moduledir 'vendor'\nmod 'held'", true],
  ['%w[a b].each { |name| mod name }', true],
  ["mod 'vendor', git: 'host:a.git', install_path: ''", false],
  ["mod 'placeholder', git: 'host:a.git'", true],
  ["instance_eval(File.read('Puppetfile.core'))", true],
])('%j needs an install: %s', (text, needed) => {
  const dir = scratchDir();
  for (const path of ['modules/held', 'modules/placeholder', 'vendor/data'])
    mkdirSync(join(dir, path), { recursive: true });
  writeFileSync(join(dir, 'modules/placeholder/.gitkeep'), '');
  expect(namesMissingModule(text, dir)).toBe(needed);
});

test.each([
  ["forge \"https://forge.example.test\"\nmoduledir 'a' # it's here\nmod('a/b', :latest)", true],
  ["mod 'a',\n  :git => 'host:a.git#b', branch: :control_branch, exclude_spec: true", true],
  ["mod 'a', File.read('version')", false],
  ["mod 'a', \"#{ENV['VERSION']}\"", false],
  ["mod 'a', `cat version`", false],
  ["mod 'a#', ENV['VERSION']", false],
  ["mod 'a' if rand > 0.5", false],
  ["instance_eval(File.read('Puppetfile.core'))", false],
])('%j says by its text alone what it means: %s', (text, plain) => {
  expect(isOnlyData(text)).toBe(plain);
});

test('a module that fell back to its default branch has moved if r10k might now find its first choice', async () => {
  const server = new QuickMachine();
  const old = server.push('master', { README: 'one' });
  const tip = server.push('master', { README: 'two' });
  server.git(['update-ref', 'refs/pull/1/head', old]);
  const io = { emit() {}, signal: new AbortController().signal };
  const control = { io, fetchTimeout: 30, connect: async () => ({}), timeLeft: () => undefined };
  const moved = (version: string, ref: string) =>
    anyModuleMoved([{ name: 'a', version, follows: { url: server.repo, refs: [ref, 'master'] } }], control);

  expect(await moved(tip, 'missing')).toBe(false);
  expect(await moved(tip, old)).toBe(true);
  expect(await moved(tip, 'refs/pull/1/head')).toBe(true);
  expect(await moved(old, old.slice(0, 7))).toBe(false);
  // A branch, since no name of a commit is so short.
  expect(await moved(old, old.slice(0, 1))).toBe(true);
});
