import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const dir = mkdtempSync(join(tmpdir(), 'papply-share-'));
const manifest = JSON.parse(readFileSync('oclif.manifest.json', 'utf8'));
const project = JSON.parse(readFileSync('package.json', 'utf8'));
const AWKWARD = ".It's [not] a: $(test) \\ `x` – é";

// A command that the generators have never heard of.
project.oclif.topics.zoo = { description: AWKWARD };
manifest.commands['zoo:feed'] = {
  id: 'zoo:feed',
  summary: AWKWARD,
  args: {
    animal: { name: 'animal', required: true, description: 'yak, wombat' },
    keeper: { name: 'keeper', description: AWKWARD },
  },
  flags: {
    meal: { name: 'meal', char: 'm', type: 'option', options: ['hay', 'roots'], summary: AWKWARD },
    secret: { name: 'secret', type: 'boolean', hidden: true },
  },
};

beforeAll(() => {
  writeFileSync(join(dir, 'oclif.manifest.json'), JSON.stringify(manifest));
  writeFileSync(join(dir, 'package.json'), JSON.stringify(project));
  writeFileSync(join(dir, 'site.yaml'), '');
  mkdirSync(join(dir, 'site.d'));
  execFileSync('node', [resolve('scripts/share.mjs')], { cwd: dir });
});
afterAll(() => rmSync(dir, { recursive: true }));

const COMPLETIONS = {
  'papply hist': 'papply history',
  'papply run --ssh-k': 'papply run --ssh-key',
  'papply run --help-': 'papply run --help-all',
  'papply run --branch main --no-fall': 'papply run --branch main --no-fallback',
  'papply run --puppetfile ne': 'papply run --puppetfile never',
  'papply run --puppetfile=al': 'papply run --puppetfile=always',
  'papply run --config site.y': 'papply run --config site.yaml',
  'papply run --state-dir si': 'papply run --state-dir site.d',
  'papply run --wait --noo': 'papply run --wait --noop',
  'papply run -- --ssh-k': 'papply run -- --ssh-k',
  'papply enable --ssh-k': 'papply enable --ssh-k',
  'papply snippet kick': 'papply snippet kickstart',
  'papply zo': 'papply zoo',
  'papply zoo f': 'papply zoo feed',
  'papply zoo feed wo': 'papply zoo feed wombat',
  'papply zoo feed -m ro': 'papply zoo feed -m roots',
  'papply zoo feed --sec': 'papply zoo feed --sec',
};

test.each([
  ['bash --norc', 'source share/bash-completion/completions/papply'],
  ['zsh -f', 'fpath=($PWD/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D'],
])('Tab completes commands, flags and values in %s', (shell, setup) => {
  const args = ['-f', resolve('test/support/press-tab.zsh'), shell, setup, ...Object.keys(COMPLETIONS)];
  const lines = execFileSync('zsh', args, { cwd: dir, encoding: 'utf8', timeout: 50_000 });
  // The shells differ in whether a line ends in the = or / that they added.
  expect(lines.replace(/[=/]$/gm, '').trim().split('\n')).toEqual(Object.values(COMPLETIONS));
});

test('the man page has every command, flag and example, and renders with no warning', () => {
  const args = ['-man', '-ww', '-Tutf8', '-P-cbou', '-rLL=500n', join(dir, 'share/man/man1/papply.1')];
  const { stdout: page, stderr } = spawnSync('groff', args, { encoding: 'utf8' });
  expect(stderr).toBe('');
  for (const { id, hidden, flags, examples = [] } of Object.values(manifest.commands)) {
    if (hidden) continue;
    expect(page).toContain(`papply ${id.replaceAll(':', ' ')}`);
    for (const example of examples) expect(page).toContain(example);
    for (const flag of Object.values(flags)) if (!flag.hidden) expect(page).toContain(flag.summary);
  }
  expect(page).toMatch(/Apply code\s+run, daemon, fetch/);
  expect(page).toContain('papply zoo feed ANIMAL [KEEPER]');
  expect(page).toContain('-m, --meal hay|roots');
  expect(page).not.toContain('--secret');
});
