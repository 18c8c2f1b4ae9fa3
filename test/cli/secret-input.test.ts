import { expect, test } from 'vitest';
import { withoutLineEnd } from '../../src/cli/secret-input.js';

const read = (text) => withoutLineEnd(Buffer.from(text)).toString();

test.each([' pä ', ' pä \n', ' pä \r\n', ' pä \r', '\ufeff pä \r\n', ' pä \n\n\n', ' pä \n  \n'])(
  '%j is one and the same password',
  (text) => expect(read(text)).toBe(' pä '),
);

test.each(['a\r\nb\r\n', '\ufeffa\n\nb\n\n', '\na\n', 'a\rb'])('the lines %j are kept exactly', (text) =>
  expect(read(text)).toBe(text),
);
