import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loginFor } from '../../../src/store/webdav.js';
import { scratchDir } from '../../support/scratch.js';

function login(content) {
  const checkInTokenFile = join(scratchDir(), 'token');
  writeFileSync(checkInTokenFile, content);
  return loginFor('https://store.invalid', { checkInTokenFile }, new AbortController().signal);
}

test.each(['web1:a ß:c', '\ufeffweb1 : a ß:c \r\n\r\n'])('%j is one and the same login', async (content) => {
  expect(await login(content)).toEqual({ authorization: `Basic ${Buffer.from('web1:a ß:c').toString('base64')}` });
});

test.each([
  ['abc\u200b', 'invisible character'],
  [Buffer.from('web1:a #\xe9', 'latin1'), 'is not UTF-8'],
  ['Bearer abc', 'has a space'],
  ['"abc"', 'a quote'],
])('%j is refused, and not sent as a wrong login', async (content, cause) => {
  await expect(login(content)).rejects.toThrow(cause);
});
