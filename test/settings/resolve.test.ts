import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { checkConfigFile, resolveSettings } from '../../src/settings/resolve.js';
import { assertOnlyOurs } from '../../src/system/files/ownership.js';
import { scratchDir } from '../support/scratch.js';

afterEach(() => vi.unstubAllEnvs());

function configFile(content) {
  const file = join(scratchDir(), 'config.yaml');
  writeFileSync(file, content, { mode: 0o600 });
  return file;
}
const resolve = (content, flags = {}, passthrough = []) =>
  resolveSettings({ flags: { config: configFile(content), ...flags }, passthrough });
const problems = (content) =>
  checkConfigFile(configFile(content)).map(
    ({ message, hint }) => `${message.replace(/\/\S*config.yaml/g, 'FILE')} ${hint}`,
  );

test('/dev/null stands for no config file, and is refused where a file is needed', () => {
  expect(resolveSettings({ flags: { config: '/dev/null' }, passthrough: [] }).fileProblems).toEqual([]);
  expect(() => assertOnlyOurs('/dev/null', 'The config file')).toThrow('/dev/null is a device');
});

test('flag beats variable beats file beats default', () => {
  vi.stubEnv('PAPPLY_TIMEOUT', '2m');
  vi.stubEnv('PAPPLY_INTERVAL', '2m');
  const { settings, origins } = resolve('timeout: 3m\ninterval: 3m\npoll: 3m', { timeout: '1m' });
  expect(settings).toMatchObject({ timeout: 60, interval: 120, poll: 180, fetchTimeout: 60 });
  expect(['timeout', 'interval', 'poll', 'fetchTimeout'].map((key) => origins[key].source)).toEqual([
    'flag',
    'variable',
    'file',
    'default',
  ]);
});

test("a flag's branch does not take the file's environment", () => {
  const { settings } = resolve('branch: master\nenvironment: production', { branch: 'canary' });
  expect(settings).toMatchObject({
    asked: { branch: 'canary', environment: undefined },
    configured: { branch: 'master', environment: 'production' },
  });
});

test('facts and Puppet arguments add up, and the settings among the arguments are seen', () => {
  const { settings } = resolve('fact: { a: 1, b: 2 }\npuppet-args: [--trace]', { fact: ['b=x=y'] }, [
    '--certname=web1',
    '--skip_tags',
    'a,b',
    '--noop',
  ]);
  expect(settings).toMatchObject({
    fact: { a: '1', b: 'x=y' },
    puppetArgs: ['--trace', '--noop'],
    certname: 'web1',
    skipTags: ['a', 'b'],
  });
});

test('a variable holds several facts, and a comma before no plain name stays in the value', () => {
  vi.stubEnv('PAPPLY_FACT', 'os.family=RedHat,list=a,b,opts=rw,x-systemd.timeout=5');
  expect(resolve('').settings.fact).toEqual({ list: 'a,b', 'os.family': 'RedHat', opts: 'rw,x-systemd.timeout=5' });
});

test('the hosts of no-proxy may have spaces or semicolons between them', () => {
  expect(resolve('no-proxy: a b;c, d').settings.noProxy).toEqual(['a', 'b', 'c', 'd']);
});

test('what looks like a number stays text, and paths start from the file', () => {
  const { settings } = resolve('branch: 1.10\nref: 0012345\nssh-key: keys/deploy');
  expect(settings).toMatchObject({
    branch: '1.10',
    ref: '0012345',
    sshKey: [join(dirname(settings.configFile), 'keys/deploy')],
  });
});

const TIDY = 'repo: git:puppet.git\nssh-key: /etc/key\nnoop: true\nsplay: true\nquiet: true\n';
const UNTIDY =
  '\ufeff\r\nrepo: git:puppet.git  \r\n\r\nssh_key: /etc/key\r\nnoop: yes\r\nsplay: On\r\nquiet: "true"\r\nbranch:';

test.each([
  ['UTF-8', Buffer.from(UNTIDY)],
  ['UTF-16', Buffer.from(UNTIDY, 'utf16le')],
])('an untidy file in %s reads like a tidy one', (_, bytes) => {
  const { layers, fileProblems } = resolve(bytes);
  expect(fileProblems).toEqual([]);
  expect(layers.file.values).toEqual(resolve(TIDY).layers.file.values);
});

test.each([
  ['repo: a:b\nbrnach: x', 'FILE, line 2: there is no setting "brnach". Did you mean "branch"?'],
  ['\n\ntimeout: soon', 'FILE, line 3, timeout: "soon" is not a duration'],
  ['ssh-key: [/key, s3://b/k]', 'ssh-key: "s3://b/k" is not'],
  ['noop: maybe', 'is not true or false'],
  ['puppetfile: sometimes', 'is not one of auto, always, never'],
  ['ssh-key: /a\nssh_key: /b', 'FILE, line 2: "ssh_key" is already set (FILE, line 1'],
  ['branch: [a, b]', 'is not a single value'],
  ['repo:\u00a0a:b\nbranch: x', 'FILE, line 1: this line has a no-break space'],
  ['http-proxy: none', 'For none, leave it out'],
  ['check-in: nfs1:/export', 'or a folder on this machine'],
  ['- repo', 'FILE, line 1: this is not a map'],
  ['repo: a:b\n\tbranch: x', 'FILE, line '],
  ['ssh-key: http://host/key', 'http://host/key#sha256=HEX, or trust the network with --allow-http'],
  ['ssh-key: http://host/key#sha256=abc', '64 hex digits'],
  ['repo: https://me:s3cret@:bad', 'https://***@'],
])('%j is refused', (content, said) => {
  expect(problems(content)[0]).toContain(said);
});

test('a file of over 1 MB, or a missing one that was named, is refused', () => {
  expect(() => checkConfigFile('/dev/zero')).toThrow('larger than 1 MB');
  expect(() => resolveSettings({ flags: { config: '/no/such.yaml' } })).toThrow('There is no config file');
});

test('a proxy that does not parse is quoted without its password', () => {
  expect(() => resolveSettings({ flags: { 'https-proxy': 'bob:s3/cret@proxy:3128' } })).toThrow(
    '"bob:***@proxy:3128" is not',
  );
});
