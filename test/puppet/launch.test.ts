import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bytecodeDir } from '../../src/puppet/launch.js';
import { scratchDir } from '../support/scratch.js';

test.each(['cache', 'cache/bytecode', 'cache/bytecode/key'])(
  'no bytecode is run while others can write to %s',
  (open) => {
    const state = scratchDir();
    const paths = { cache: join(state, 'cache'), bytecode: join(state, 'cache/bytecode') };
    expect(bytecodeDir('key', paths)).toBe(join(paths.bytecode, 'key'));
    chmodSync(join(state, open), 0o777);
    expect(() => bytecodeDir('key', paths)).toThrow('is writable by other users');
  },
);
