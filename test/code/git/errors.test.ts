import { expect, test } from 'vitest';
import { hintForRefusal, outageIn, RemoteFailure } from '../../../src/code/git/errors.js';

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
])('%s is %s', (output, kind) => {
  expect(outageIn(output)).toBe(kind);
});

test('the hint for a refused token names the form that Bitbucket needs', () => {
  expect(hintForRefusal("fatal: Authentication failed for 'https://bitbucket.org/a/b.git/'")).toContain('USER:TOKEN');
});

const failureOf = (stderr: string, url = 'git@example.com:puppet.git') =>
  new RemoteFailure({ stderr }, { url, fetchTimeout: 60, fetchDeadline: 0 }, []);

test.each([
  ['fatal: write error: No space left on device\nfatal: fetch-pack: invalid index-pack output', 'disk'],
  ['remote: Counting objects: 5, done.\rfatal: write error: Disk quota exceeded\nfatal: early EOF', 'disk'],
  ["error: cannot open 'FETCH_HEAD': Read-only file system", 'disk'],
  ['remote: fatal: write error: No space left on device\nfatal: early EOF', 'outage'],
  ['fatal: remote error: Disk quota exceeded', 'other'],
  ['bash: cannot create temp file: No space left on device\nfatal: Could not read from remote repository.', 'other'],
  ['batch response: Disk quota exceeded', 'other'],
  ['ERROR: Bandwidth quota exceeded', 'other'],
])("only a fault of this machine's disk is one of the disk: %s", (stderr, kind) => {
  const { hint, ...failure } = failureOf(stderr);
  expect([failure.kind, /disk is full|read-write/.test(hint)]).toEqual([kind, kind === 'disk']);
});

test("symptoms come from git's output, and not from the words in an address", () => {
  const url = 'https://example.com/corrupt/shallow.git';
  expect(failureOf(`fatal: unable to access '${url}': Connection refused`, url).symptoms).toEqual({
    shallow: 'no',
    corruption: false,
    unknownCommit: false,
  });
  expect(failureOf('fatal: dumb http transport does not support shallow capabilities').symptoms.shallow).toBe('yes');
  expect(failureOf('remote: We do not serve that.').symptoms.shallow).toBe('maybe');
  expect(failureOf('fatal: bad object 1a2b\nfatal: early EOF').symptoms.corruption).toBe(true);
  expect(failureOf('fatal: remote error: upload-pack: not our ref 1a2b').symptoms.unknownCommit).toBe(true);
});
