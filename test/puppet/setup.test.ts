import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPuppet } from '../../src/puppet/setup.js';
import { scratchDir } from '../support/scratch.js';

const io = { signal: new AbortController().signal, emit: () => {} };

/** A Puppet of this version, whose `config print` does `prints`. */
function puppetOf(version, prints) {
  const puppet = join(scratchDir(), 'puppet');
  const script = `#!/bin/sh\necho $1 >>$0.starts\nif [ $1 = --version ]; then echo ${version}; else ${prints}; fi`;
  writeFileSync(puppet, script, { mode: 0o755 });
  return puppet;
}

test.each([
  ['5.5.22', `echo '{"confdir":"/etc/puppet","publicdir":""}'`, /^Puppet 5.5.22 at \S+ is too old/],
  ['6.28.0', 'echo Error: no publicdir >&2; exit 1', /^Puppet 6.28.0 at \S+ is too old/],
  ['8.10.0', 'echo Error: line 3 >&2; exit 1', /^Puppet cannot read its settings: Error: line 3/],
])('Puppet %s, which does not print its paths, is refused for the true reason', async (version, prints, message) => {
  await expect(loadPuppet({ puppet: puppetOf(version, prints) }, undefined, io)).rejects.toThrow(message);
});

test('a Puppet that prints its paths is not asked for its version', async () => {
  const puppet = puppetOf('8.10.0', `HOME=/nowhere node ${process.cwd()}/test/support/stand-in-puppet.cjs "$@"`);
  await loadPuppet({ puppet }, undefined, io);
  expect(readFileSync(`${puppet}.starts`, 'utf8')).toBe('config\n');
});
