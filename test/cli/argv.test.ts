import { expect, test } from 'vitest';
import { agentFlags, fromAgentFlags } from '../../src/cli/agent-flags.js';
import { normalise } from '../../src/cli/argv.js';
import { termFlags } from '../../src/cli/expiry-flags.js';
import { settingFlags } from '../../src/cli/flags.js';
import { keysOfCommand } from '../../src/settings/schema.js';

const read = (line) => normalise(line.split(' '), { ...settingFlags(keysOfCommand('run')), ...agentFlags }, 'run');

test.each([
  ['--wait --noop', '--wait=true --noop'],
  ['--wait 5m', '--wait=5m'],
  ['--skip_tags a --no-use_cached_catalog', '--skip-tags=a --no-use-cached-catalog'],
  ['--noop=false --color=false', '--no-noop --color=false'],
  ['--fact -x=1', '--fact=-x=1'],
])('%s is read as %s', (line, own) => {
  expect(read(line).own.join(' ')).toBe(own);
});

test.each([
  ['--until 2027-01-04 09:00 Europe/Berlin Holidays', ['--until=2027-01-04 09:00 Europe/Berlin', 'Holidays']],
  ['--until=2027-01-04 9:00 +01:00 web1', ['--until=2027-01-04 9:00 +01:00', 'web1']],
  ['--until 2027-01-04 feature/x', ['--until=2027-01-04', 'feature/x']],
  ['--until 2027-01-04 10:20::1', ['--until=2027-01-04', '10:20::1']],
])('a date needs no quotes in %s', (line, own) => {
  expect(normalise(line.split(' '), termFlags(''), 'pin').own).toEqual(own);
});

test('everything after -- is left alone', () => {
  expect(read('--noop -- --show_diff -- --wait').passthrough).toEqual(['--show_diff', '--', '--wait']);
});

test('a flag that is unknown or lacks its value is a usage error', () => {
  expect(() => read('--brnach x')).toThrow(expect.objectContaining({ exitCode: 64, hint: 'Did you mean "--branch"?' }));
  expect(() => read('-tags x')).toThrow(expect.objectContaining({ hint: 'Did you mean "--tags"?' }));
  expect(() => read('--branch --noop')).toThrow('--branch needs a value');
});

test("the agent's flags become papply's, and one given outright wins over --test", () => {
  expect(fromAgentFlags({ test: true, fallback: true, 'use-cached-catalog': true, server: 'puppet' })).toMatchObject({
    flags: { verbose: true, 'detailed-exitcodes': true, splay: false, fallback: true, offline: true },
    puppetArgs: ['--show_diff'],
    ignored: ['--server'],
  });
});
