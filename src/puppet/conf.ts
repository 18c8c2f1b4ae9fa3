/** puppet.conf: settings by section. */
export type PuppetConf = Record<string, Record<string, string>>;

export function parsePuppetConf(text: string): PuppetConf {
  const conf: PuppetConf = {};
  let section = 'main';
  for (const line of text.split(/\r?\n/)) {
    section = /^\s*\[(\w+)\]/.exec(line)?.[1] ?? section;
    const [, name, value = ''] = /^\s*(\w+)\s*=\s*(.*?)\s*(?:\{[^}]*=[^}]*\})?\s*$/.exec(line) ?? [];
    if (name) conf[section] = { ...conf[section], [name]: value.replace(/^(["'])(.*)\1$/, '$2') };
  }
  return conf;
}

/** A setting as the agent would see it, or else as `puppet apply` would. */
export function confValue(conf: PuppetConf, name: string): string | undefined {
  return conf.agent?.[name] ?? conf.user?.[name] ?? conf.main?.[name];
}

/** A switch, which Puppet reads in any case. */
export function confSwitch(conf: PuppetConf, name: string): boolean | undefined {
  const value = confValue(conf, name)?.toLowerCase();
  return value === undefined ? undefined : value !== 'false' && value !== 'no';
}
