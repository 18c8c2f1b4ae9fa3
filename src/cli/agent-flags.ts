import { Flags } from '@oclif/core';

const hiddenSwitch = (): ReturnType<typeof Flags.boolean<boolean>> => Flags.boolean({ hidden: true, allowNo: true });
const hiddenOption = Flags.custom({ hidden: true });

/** Flags of `puppet agent` that `mco puppet runonce`, and habit, send to `papply run`. */
export const agentFlags = {
  test: Flags.boolean({
    char: 't',
    helpGroup: 'HOW',
    summary: 'Like puppet agent --test: verbose, diffs, detailed exit codes, no splay and no fallback',
  }),
  onetime: hiddenSwitch(),
  daemonize: hiddenSwitch(),
  color: hiddenOption(),
  'show-diff': hiddenSwitch(),
  ignoreschedules: hiddenSwitch(),
  'use-cached-catalog': hiddenSwitch(),
  usecacheonfailure: hiddenSwitch(),
  server: hiddenOption(),
  masterport: hiddenOption(),
  serverport: hiddenOption(),
  waitforcert: hiddenOption(),
};

type Parsed = Readonly<Record<string, unknown>>;

/** The agent's flags as papply's own, with the arguments that go on to Puppet and the names that mean nothing here. */
export function fromAgentFlags(given: Parsed): { flags: Parsed; puppetArgs: string[]; ignored: string[] } {
  const implied = given.test ? { verbose: true, 'detailed-exitcodes': true, splay: false, fallback: false } : {};
  const renamed = { offline: given['use-cached-catalog'], fallback: given.usecacheonfailure };
  const defined = (flags: Parsed): Parsed =>
    Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
  return {
    flags: { ...implied, ...defined(renamed), ...defined(given) },
    puppetArgs: [
      ...((given['show-diff'] ?? given.test) ? ['--show_diff'] : []),
      ...(given.ignoreschedules ? ['--ignoreschedules'] : []),
    ],
    ignored: ['server', 'masterport', 'serverport', 'waitforcert', 'daemonize']
      .filter((name) => given[name])
      .map((name) => `--${name}`),
  };
}
