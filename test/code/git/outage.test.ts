import { expect, test } from 'vitest';
import { hintForRefusal, outageIn } from '../../../src/code/git/outage.js';

const access = (reason) => `fatal: unable to access 'https://git.example.com/puppet-certificate.git/': ${reason}`;

test.each([
  [access('The requested URL returned error: 429'), 'dropped'],
  [access('The requested URL returned error: 503'), 'dropped'],
  [access('The requested URL returned error: 500'), 'down'],
  [access('gnutls_handshake() failed: The TLS connection was non-properly terminated.'), 'dropped'],
  [access('OpenSSL SSL_connect: SSL_ERROR_SYSCALL in connection to git.example.com:443'), 'dropped'],
  [access('CONNECT tunnel failed, response 502'), 'dropped'],
  [access('Could not resolve host: git.example.com'), 'down'],
  ['ssh: connect to host gitlab port 22: Connection refused', 'down'],
  [
    'ERROR\t -> Failed to open TCP connection to forge.example.com:443 (getaddrinfo: Name or service not known)',
    'down',
  ],
  ['ERROR\t -> the server responded with status 429', 'dropped'],
  [access('server certificate verification failed. CAfile: none CRLfile: none'), undefined],
  ['error: RPC failed; HTTP 403 curl 22 The requested URL returned error: 403', undefined],
  ["ERROR\t -> Could not resolve desired ref 'v9' in apache", undefined],
  ['Permission denied (publickey).\nssh: connect to host other port 22: Connection refused', undefined],
  [
    'fatal: mismatched object format: server sha256; client sha1\nfatal: the remote end hung up unexpectedly',
    undefined,
  ],
  ['fatal: write error: No space left on device\nfatal: early EOF', undefined],
])('%s is %s', (said, kind) => {
  expect(outageIn(said)).toBe(kind);
});

test('the cure for a refused token names the form that Bitbucket needs', () => {
  expect(hintForRefusal("fatal: Authentication failed for 'https://bitbucket.org/a/b.git/'")).toContain('USER:TOKEN');
});
