import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { httpRequest } from '../../../src/system/web/http.js';

test('a CA file that is missing is named, and is no outage', async () => {
  const request = { url: 'https://key.invalid/key', stage: 'credentials', what: 'the key', seconds: 5, megabytes: 1 };
  await expect(httpRequest({ ...request, tls: { caFile: '/no/such.pem' } })).rejects.toMatchObject({
    message: 'Cannot read /no/such.pem: no such file or directory.',
    kind: 'other',
  });
});

test('a name under localhost is this machine, and an answer that is not HTTP is no outage', async () => {
  const server = createServer((socket) => socket.once('data', () => socket.end('SSH-2.0-OpenSSH\r\n')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('no_proxy', '*');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  const url = `http://keys.localhost:${server.address().port}/key`;
  const request = { url, stage: 'credentials', what: 'the key', seconds: 5, megabytes: 1, tls: {}, allowHttp: true };
  await expect(httpRequest(request)).rejects.toMatchObject({
    message: expect.stringContaining('is not valid HTTP'),
    hint: expect.stringContaining('Check the scheme and the port'),
    kind: 'other',
  });
});
