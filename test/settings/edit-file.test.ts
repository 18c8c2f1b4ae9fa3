import fc from 'fast-check';
import { expect, test } from 'vitest';
import { updatedConfig } from '../../src/settings/edit-file.js';
import { parseConfig } from '../../src/settings/file.js';
import { lastingChanges, passingRestraints } from '../../src/settings/persist.js';

const PATH = '/etc/papply/config.yaml';
const layer = (source, values) => ({ source, values, where: {}, problems: [] });

/** The file that a bootstrap with these flags leaves. Doing it twice must change nothing more. */
function bootstrapped(text, flags, variables = {}) {
  const once = (before) => {
    const layers = {
      flag: layer('flag', flags),
      variable: layer('variable', variables),
      file: parseConfig(before, PATH),
    };
    return updatedConfig(before, PATH, lastingChanges({ layers }));
  };
  const after = once(text);
  expect(once(after)).toBe(after);
  return after;
}

test('comments, order and spelling stay, and new settings go last', () => {
  const text =
    '# Site\n\n# The key\nssh_key: /old # rotated yearly\nref: 0012345\n\nfact:\n  # Where\n  rack: r1 # top\n  dc: a\n\n# End\n';
  expect(
    bootstrapped(text, { sshKey: '/new', fact: { rack: 'r2', role: 'web' }, allowHttp: true }, { interval: 900 }),
  ).toBe(
    '# Site\n\n# The key\nssh_key: /new # rotated yearly\nref: 0012345\n\nfact:\n  # Where\n  rack: r2 # top\n  dc: a\n  role: web\nallow-http: true\ninterval: 15m\n\n# End\n',
  );
});

test.each(['', '---\n', '# Only a comment\n', '---\n# Only a comment\n', '{}\n', 'repo:\n', '{"branch": "x"}'])(
  '%j takes a setting',
  (text) => {
    const after = bootstrapped(text, { repo: 'git:a.git' });
    expect(parseConfig(after, PATH).values.repo).toBe('git:a.git');
    expect(after.includes('# Only a comment')).toBe(text.includes('#'));
  },
);

test('a file that already says the same is left byte for byte', () => {
  const text = 'interval:    1800\nallow_http: yes\nssh-key: key';
  expect(bootstrapped(text, { interval: 1800, allowHttp: true, sshKey: ['/etc/papply/key'] })).toBe(text);
});

test('one-off flags are left out, after -- too', () => {
  const flags = { noop: true, ref: 'v1', tags: ['a'], verbose: true, quiet: true, offline: true, splay: true, wait: 5 };
  expect(bootstrapped('', flags)).toBe('');
  expect(bootstrapped('puppet-args: [--strict, error]\n', { puppetArgs: ['--noop', '--show_diff', '-d'] })).toBe(
    'puppet-args:\n  - --strict\n  - error\n  - --show_diff\n',
  );
  expect(passingRestraints({ ...flags, skipTags: [], puppetArgs: ['--noop'] })).toEqual([
    '--noop',
    '--ref',
    '--tags',
    '-- --noop',
  ]);
  expect(passingRestraints({ noop: false })).toEqual([]);
});

test('--no-splay lasts until --splay undoes it', () => {
  expect(bootstrapped('branch: a\n', { splay: false })).toBe('branch: a\nsplay: false\n');
  expect(bootstrapped('branch: a\nsplay: false\n', { splay: true })).toBe('branch: a\n');
});

test('a new environment replaces the old branch, but not the comment above it', () => {
  expect(bootstrapped('# Site\nbranch: master\nrepo: git:a\n', { environment: 'staging' })).toBe(
    '# Site\nrepo: git:a\nenvironment: staging\n',
  );
  expect(bootstrapped('# Site\nbranch: master\n', { environment: 'staging' })).toContain('# Site');
});

test('any text is read back as it was given', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.string(),
    fc.constantFrom('null', '~', '1.10', '*a', 'a\nb', ''),
  );
  const survives = (branch, value) => {
    const { values } = parseConfig(bootstrapped('fact: {a: old}\n', { branch, fact: { a: value, b: value } }), PATH);
    expect(values).toEqual({ branch, fact: { a: value, b: value } });
  };
  fc.assert(fc.property(fc.constantFrom('null', '1.10', 'true', '#1'), text, survives), { seed: 1, numRuns: 300 });
});
