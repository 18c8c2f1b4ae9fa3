import type { Puppet } from '../../puppet/setup.js';
import { shellJoin } from '../../system/process/shell.js';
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
    effect: "the agent used that environment, but papply goes by its own config's branch or environment",
    fromAgent: true,
  },
};

/** What papply's own settings come to. */
export interface OwnSettings {
  enc?: string;
  noop?: boolean;
  environment?: string;
}

/** The settings in puppet.conf that make a run differ from what papply's own settings say. */
export function confWarnings({ conf, paths, install }: Puppet, options: OwnSettings): CheckResult[] {
  const overruled = [...(options.enc ? ['node_terminus'] : []), ...(options.noop === undefined ? [] : ['noop'])];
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
