// No secret goes quietly into a file where Hiera would not find it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readToChange } from '../../../src/operator/secrets/data-file.js';
import { unreadWarning } from '../../../src/operator/secrets/hierarchy.js';
import { scratchDir } from '../../support/scratch.js';

function fileWith(content, name = 'secrets.yaml') {
  const file = join(scratchDir(), name);
  writeFileSync(file, content);
  return file;
}

test.each([
  ['\ufeffa: 1\nb: 2\n', /byte order mark, so Hiera reads no more/],
  ['\ufeff---\na: 1\n', /byte order mark/],
  [Buffer.from('\ufeffa: 1\n', 'utf16le'), /not UTF-8 text/],
  ['a: 1\nb:\u00a02\n', /line 2: this line has a no-break space/],
])('%j is not changed', (content, message) => expect(() => readToChange(fileWith(content))).toThrow(message));

test('a byte order mark before a comment does Hiera no harm, and stays', () => {
  const text = '\ufeff# Top\r\na: 1\r\n';
  expect(readToChange(fileWith(text))).toMatchObject({ text, data: { a: 1 } });
});

test.each([
  ['version: 5\ndefaults:\n\tdatadir: hieradata\n', /cannot tell whether Hiera reads .*hiera.yaml, line 3/],
  ['', /cannot tell whether Hiera reads .*the form of version 5/],
])('the hiera.yaml %j gets a warning', (content, warning) =>
  expect(unreadWarning(join(fileWith(content, 'hiera.yaml'), '../secrets.yaml'))).toMatch(warning),
);
