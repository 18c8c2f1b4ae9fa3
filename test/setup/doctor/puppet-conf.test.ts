import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pluginSettings } from '../../../src/puppet/agent-settings.js';
import { parsePuppetConf } from '../../../src/puppet/conf.js';
import { agentLeftovers } from '../../../src/setup/doctor/puppet-conf.js';
import { scratchDir } from '../../support/scratch.js';

const OWN = { interval: 1800, timeout: 3600, fallback: true };
const named = (text, own = {}, vardir = '/nowhere') =>
  agentLeftovers({ conf: parsePuppetConf(text), paths: { config: 'puppet.conf', vardir } }, { ...OWN, ...own }).map(
    ({ message }) => message,
  );

test('what a run honours, has no use for, or does alike is not named', () => {
  const conf =
    '[agent]\nserver = a\nshow_diff = true\nwaitforcert = 0\nvardir = /v\nruninterval = 1800\nruntimeout = 1h';
  expect(named(conf)).toEqual([]);
  expect(
    named('[main]\nstrict = off\n[server]\nstrict = off\nautosign = true\nnode_terminus = exec', { enc: '/e' }),
  ).toEqual([]);
});

test.each([
  ['[agent]\nruninterval = 2h', /"runinterval = 2h", but papply uses its own "interval", which is 30m/],
  ['[main]\nruntimeout = 600', /"runtimeout = 600", but .* "timeout", which is 1h/],
  ['[agent]\nsplaylimit = 5m', /"splaylimit", which is not set/],
  ['[agent]\nusecacheonfailure = false', /applies its fallback/],
  ['[agent]\nuse_cached_catalog = true', /compiles the newest commit/],
  ['[agent]\nresubmit_facts = true\nnew_in_ten = 1', /in \[agent\] of puppet.conf: resubmit_facts, new_in_ten\.$/],
  ['[master]\nnode_terminus = exec', /in \[master\] of puppet.conf: node_terminus\.$/],
])('%j is named', (conf, message) => {
  expect(named(conf)).toEqual([expect.stringMatching(message)]);
});

test('the facts that an agent synced are named', () => {
  const vardir = scratchDir();
  mkdirSync(`${vardir}/lib/facter`, { recursive: true });
  writeFileSync(`${vardir}/lib/facter/role.rb`, '');
  expect(named('', {}, vardir)).toEqual([expect.stringMatching(/1 custom fact that an agent left .*: role.rb/)]);
});

test.each([
  ['warning', false, 'warning'],
  ['warning', true, 'notice'],
  ['crit', false, 'err'],
  ['info', true, 'info'],
])('log_level %s hides no error, and no diff of a plan (%s)', (level, preview, used) => {
  expect(pluginSettings({ agent: { log_level: level } }, preview).settings).toEqual({ log_level: used });
});
