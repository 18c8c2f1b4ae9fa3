import { expect, test } from 'vitest';
import { httpRequest } from '../../../src/system/web/http.js';

test('a CA file that is missing is named, and is no outage', async () => {
  const request = { url: 'https://key.invalid/key', stage: 'credentials', what: 'the key', seconds: 5, megabytes: 1 };
  await expect(httpRequest({ ...request, tls: { caFile: '/no/such.pem' } })).rejects.toMatchObject({
    message: 'Cannot read /no/such.pem: no such file or directory.',
    kind: 'other',
  });
});
