import { join } from 'node:path';
import { isAccountedFor } from '../../puppet/agent-settings.js';
import { confSwitch, confValue } from '../../puppet/conf.js';
import type { Puppet } from '../../puppet/setup.js';
import type { Settings } from '../../settings/resolve.js';
import { namesIn } from '../../system/files/files.js';
import { shellJoin } from '../../system/process/shell.js';
import { plural, someOf } from '../../system/text/text.js';
import { formatDuration, parseDuration } from '../../system/time/duration.js';
import { type CheckResult, warning } from './finding.js';

interface Rule {
  effect: string;
  /** The values that have that effect. The default is any. */
  when?: RegExp;
  /** Whether it also counts in [agent], which `puppet apply` does not read by itself. */
  fromAgent?: boolean;
}

const RULES: Record<string, Rule> = {
  noop: { effect: 'runs change nothing', when: /^true$/i, fromAgent: true },
  tags: { effect: 'runs apply only what has these tags', fromAgent: true },
  skip_tags: { effect: 'runs skip what has these tags', fromAgent: true },
  ignoreschedules: { effect: "runs ignore the resources' schedules", when: /^true$/, fromAgent: true },
  prerun_command: { effect: 'every run begins with that command, and fails if it does', fromAgent: true },
  postrun_command: { effect: 'every run ends with that command', fromAgent: true },
  node_name_value: { effect: 'that name chooses the node definition', fromAgent: true },
  node_name_fact: { effect: 'that fact chooses the node definition', fromAgent: true },
  node_terminus: {
    effect: "runs ask a classifier that papply's config does not name",
    when: /^(?!plain$)/,
    fromAgent: true,
  },
  storeconfigs: { effect: 'runs use PuppetDB', when: /^true$/, fromAgent: true },
  report: { effect: 'no report processor runs', when: /^false$/, fromAgent: true },
  default_manifest: { effect: 'that manifest is applied unless environment.conf names one' },
  disable_per_environment_manifest: { effect: "environment.conf's manifest is refused", when: /^true$/ },
  libdir: { effect: 'runs load no plugins from there, only those of the modules' },
  pluginfactdest: { effect: 'runs load no external facts from there' },
  environment: {
    effect: "the agent used that environment, but papply uses its own config's branch or environment",
    fromAgent: true,
  },
};

/** The settings in puppet.conf that make a run differ from what papply's own settings say. */
export function confWarnings({ conf, paths, install }: Puppet, options: Settings): CheckResult[] {
  const own = { node_terminus: options.enc, noop: options.noop, storeconfigs: options.storeconfigs };
  const overruled = Object.entries(own).flatMap(([name, value]) => (value === undefined ? [] : name));
  return Object.entries(RULES).flatMap(([name, { effect, when = /./, fromAgent }]) => {
    const section = [...(fromAgent ? ['agent'] : []), 'user', 'main'].find((each) => conf[each]?.[name] !== undefined);
    const value = section && conf[section]?.[name];
    if (!section || !value || !when.test(value) || overruled.includes(name)) return [];
    if (name === 'environment' && value === (options.environment ?? 'production')) return [];
    return warning(
      `${paths.config} has "${name} = ${value}" in [${section}]: ${effect}.`,
      'If that is left over, remove it:',
      shellJoin([install.executable, 'config', 'delete', name, '--section', section, '--config', paths.config]),
    );
  });
}

/** The agent's settings, and those of papply that take their place. */
const DURATIONS = { runinterval: 'interval', runtimeout: 'timeout', splaylimit: 'splaylimit' } as const;

/** The settings that this file has words of its own for. */
const NAMED = [...Object.keys(DURATIONS), 'usecacheonfailure', 'use_cached_catalog', 'environment'];

/** What shaped the compile on a machine that was the server. */
const COMPILER_SETTINGS = [
  ...['node_terminus', 'trusted_external_command', 'trusted_oid_mapping_file', 'hiera_config', 'basemodulepath'],
  ...['default_manifest', 'strict', 'strict_variables', 'storeconfigs', 'reports'],
];

function replaced({ conf, paths }: Puppet, own: Settings): CheckResult[] {
  const has = (name: string): string => `${paths.config} has "${name} = ${confValue(conf, name)}"`;
  const advice = (line: string): string => `Put "${line}" in papply's config, or remove it from puppet.conf.`;
  const found = Object.entries(DURATIONS).flatMap(([name, key]) => {
    const value = confValue(conf, name);
    const seconds = own[key];
    if (value === undefined || parseDuration(value) === seconds) return [];
    const now = seconds === undefined ? 'is not set' : `is ${formatDuration(seconds)}`;
    return warning(`${has(name)}, but papply uses its own "${key}", which ${now}.`, advice(`${key}: ${value}`));
  });
  if (confSwitch(conf, 'usecacheonfailure') === false && own.fallback) {
    const message = `${has('usecacheonfailure')}, but papply applies its fallback when a new commit cannot be fetched or compiled.`;
    found.push(warning(message, advice('fallback: false')));
  }
  if (confSwitch(conf, 'use_cached_catalog')) {
    const hint = 'To keep the machine on one commit, use "papply pin". Then remove it from puppet.conf.';
    found.push(warning(`${has('use_cached_catalog')}, but papply compiles the newest commit in every run.`, hint));
  }
  return found;
}

function unread({ conf, paths }: Puppet, { enc }: Settings): CheckResult[] {
  const differing = (section: string): string[] =>
    Object.entries(conf[section] ?? {})
      .filter(([name, value]) => value !== (conf.user?.[name] ?? conf.main?.[name]))
      .map(([name]) => name);
  const compiled = (name: string): boolean => COMPILER_SETTINGS.includes(name) && !(enc && name === 'node_terminus');
  const sections = {
    agent: differing('agent').filter((name) => !isAccountedFor(name) && !NAMED.includes(name) && !(name in paths)),
    server: differing('server').filter(compiled),
    master: differing('master').filter(compiled),
  };
  return Object.entries(sections)
    .filter(([, names]) => names.length > 0)
    .map(([section, names]) =>
      warning(
        `Runs do not use these settings in [${section}] of ${paths.config}: ${names.join(', ')}.`,
        'Move those that you need to [main], and remove the rest.',
      ),
    );
}

/** papply hides the other plugins that an agent synced, but Puppet finds facts by a path of their own. */
function syncedFacts({ conf, paths }: Puppet): CheckResult[] {
  const dir = join(paths.vardir, 'lib/facter');
  const files = confValue(conf, 'factpath') ? [] : namesIn(dir).filter((name) => name.endsWith('.rb'));
  if (files.length === 0) return [];
  return [
    warning(
      `Runs load ${plural(files.length, 'custom fact')} that an agent left in ${dir}: ${someOf(files)}.`,
      'They are not from the commit. Once the repository has those that you need, remove them:',
      shellJoin(['rm', '-r', dir]),
    ),
  ];
}

/** What shaped a former agent's runs, and shapes papply's otherwise or not at all. */
export function agentLeftovers(puppet: Puppet, own: Settings): CheckResult[] {
  return [...replaced(puppet, own), ...unread(puppet, own), ...syncedFacts(puppet)];
}
