import { Args, Flags, Parser } from '@oclif/core';
import { expect, test } from 'vitest';
import { durationFlag } from '../../src/cli/flags.js';
import { usageErrorFrom } from '../../src/cli/usage-errors.js';

const input = {
  args: { key: Args.string({ required: true, ignoreStdin: true }) },
  flags: {
    out: Flags.string({ required: true }),
    limit: Flags.integer({ char: 'n', min: 1 }),
    for: durationFlag(),
    merge: Flags.option({ options: ['first', 'deep'] })(),
    note: Flags.custom({ parse: () => Promise.reject(new Error('Missing required flag x')) })(),
    json: Flags.boolean(),
    markdown: Flags.boolean({ exclusive: ['json'] }),
    pretty: Flags.boolean({ dependsOn: ['json'] }),
  },
};

test.each([
  ['--out=x', '"papply ask" needs a KEY.'],
  ['a', '"papply ask" needs --out.'],
  ['a b --out=x', '"papply ask" takes no argument "b".'],
  ['a --out=x -z', '"papply ask" has no flag -z.'],
  ['a --out=x --out=y', '--out is given twice.'],
  ['a --out=x -n', '--limit needs a value.'],
  ['a --out=x --limit=few', '--limit: "few" is not a whole number.'],
  ['a --out=x --limit=0', '--limit: "0" is not a whole number of 1 or more.'],
  ['a --out=x --for=soon', '--for: "soon" is not a duration such as 90s, 10m, 1h30m, 1d or 2w.'],
  ['a --out=x --note=x', '--note: Missing required flag x'],
  ['a --out=x --merge=all', '--merge: "all" is not one of first, deep.'],
  ['a --out=x --json --markdown', '--markdown and --json do not go together.'],
  ['a --out=x --pretty', '--pretty needs --json.'],
])('%s is refused in one plain sentence', async (line, message) => {
  const error = await Parser.parse(line.split(' '), input).catch((thrown) => thrown);
  expect(usageErrorFrom(error, 'ask', false)).toMatchObject({
    exitCode: 64,
    message,
    hint: 'See "papply ask --help".',
  });
});
