import { expect, test } from 'vitest';
import { PUPPET, packageFor } from '../../src/setup/bootstrap/tools.js';

const choose = (offered) => packageFor(PUPPET, 'apt', { versions: new Map(Object.entries(offered)) });

test('a Puppet that is too old is passed by, or else named with the source to add', () => {
  expect(choose({ 'puppet-agent': '6.28.0-1', puppet: '10.1' })).toBe('puppet');
  expect(() => choose({ puppet: '5.5.22-4' })).toThrow(
    expect.objectContaining({
      message: 'apt offers only puppet 5.5.22-4, and papply needs Puppet 7 or newer.',
      hint: expect.stringContaining('--package-source openvox'),
    }),
  );
});
