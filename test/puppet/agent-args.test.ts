import { expect, test } from 'vitest';
import { passedValue } from '../../src/puppet/agent-args.js';

test.each([
  [['--reports', 'a', '--verbose'], 'a'],
  [['--reports', 'a', '--reports=b'], 'b'],
  [['--reports=', '--verbose'], ''],
  [['--reporturl=a'], undefined],
])('the value of a setting in %j', (args, value) => {
  expect(passedValue(args, 'reports')).toBe(value);
});
