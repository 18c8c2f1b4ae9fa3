import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { namesMissingModule } from '../../src/release/puppetfile.js';
import { scratchDir } from '../support/scratch.js';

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
