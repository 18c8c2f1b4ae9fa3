import { expect, onTestFinished, test, vi } from 'vitest';
import { inheritedProxy, PROXY_VARIABLES } from '../../../src/settings/proxy.js';
import { proxyFor } from '../../../src/system/web/proxy.js';

test.each([
  ['example.com', 'git.example.com', true],
  ['.example.com', 'example.com', true],
  ['a, EXAMPLE.com.', 'git.example.com.', true],
  ['*.example.com', 'git.example.com', true],
  ['*', '10.0.0.1', true],
  ['example.com:8443', 'example.com:8443', true],
  ['10.0.0.0/8', '10.1.2.3', true],
  ['::1', '[::1]:8443', true],
  ['[fd00::1]', '[fd00:0::1]', true],
  ['fd00::/8', '[fd12::1]', true],
  ['example.com', 'notexample.com', false],
  ['example.com:8443', 'example.com', false],
  ['10.0.0.0/8', '11.1.2.3', false],
  ['10.0.0.0/99,2.3', '10.1.2.3', false],
  [',', 'example.com', false],
])('with no_proxy=%s, %s is reached directly: %s', (exceptions, host, direct) => {
  vi.stubEnv('https_proxy', 'proxy:3128').stubEnv('no_proxy', exceptions);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(proxyFor(new URL(`https://${host}/`))).toBe(direct ? undefined : 'http://proxy:3128');
});

test('as in curl, HTTPS_PROXY counts and HTTP_PROXY does not', () => {
  for (const name of PROXY_VARIABLES) vi.stubEnv(name, /^HTTPS?_/.test(name) ? 'proxy:3128' : '');
  onTestFinished(() => vi.unstubAllEnvs());
  expect(['http://a/', 'https://a/'].map((url) => proxyFor(new URL(url)))).toEqual([undefined, 'http://proxy:3128']);
  expect(inheritedProxy(process.env)).toEqual({ httpsProxy: 'http://proxy:3128' });
});
