import { expect, test } from 'vitest';
import { parseLayer } from '../../src/settings/layer.js';
import { KEYS } from '../../src/settings/schema.js';
import { asArguments, asFileEntries } from '../../src/settings/serialise.js';

const parse = (key, raw) => parseLayer('file', [{ key, raw, where: 'here' }], '/etc');

test.each(['https://files.example.com/one', 'HTTPS:/files.example.com/one', 'file:///one'])(
  'no setting turns %s into a path',
  (url) => {
    const values = KEYS.map((key) => [key, parse(key, url).values[key]]);
    expect(values.filter(([, value]) => String(value).startsWith('/etc'))).toEqual([]);
    for (const key of ['tokenFile', 'subdir', 'logdest', 'puppet'])
      expect(parse(key, url).problems[0].message).toContain('A URL is not supported here');
  },
);

test('one deploy key stays plain text, and several are a list', () => {
  for (const raw of ['my key', ['my key']]) {
    const { values } = parse('sshKey', raw);
    expect(asFileEntries(values)).toEqual({ 'ssh-key': '/etc/my key' });
    expect(asArguments(values).flags).toEqual(['--ssh-key=/etc/my key']);
  }
  const both = [`http://server/new#sha256=${'a'.repeat(64)},${'b'.repeat(64)}`, '/old key'];
  for (const raw of [both, both.join(' ')]) {
    const { values } = parse('sshKey', raw);
    expect(asFileEntries(values)).toEqual({ 'ssh-key': both });
    expect(asArguments(values).flags).toEqual(both.map((each) => `--ssh-key=${each}`));
  }
  for (const raw of [[], `http://server/new#sha256=${'a'.repeat(64)},`]) {
    expect(parse('sshKey', raw).problems).toHaveLength(1);
  }
});

test.each([
  ['repo', 'https://deploy:made+Up/s3cret@server/puppet.git'],
  ['repo', 'https://deploy:two s3cret#words@server/puppet.git'],
  ['repo', 'https://deploy:s3cret'],
  ['repo', `https://deploy:s3cret${'/long'.repeat(100)}@server/puppet.git`],
  ['enc', 'htps://s3cret/token@server/enc'],
  ['sshKey', ['/key', 'https://deploy:s3cret?@server/key#md5=0']],
])('a bad %s is quoted without its secret: %s', (key, raw) => {
  const [problem] = parse(key, raw).problems;
  expect(problem.message).toContain('***');
  expect(problem.message).not.toContain('s3cret');
});
