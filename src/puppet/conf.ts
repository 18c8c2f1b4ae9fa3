/** puppet.conf: settings by section. */
export type PuppetConf = Record<string, Record<string, string>>;

/** A value without its quotes, or the `{ owner = root }` that can follow it. */
function bareValue(written: string): string {
  const value = written.trim();
  const brace = value.endsWith('}') ? value.indexOf('{', value.lastIndexOf('}', value.length - 2) + 1) : -1;
  const bare = brace >= 0 && value.includes('=', brace) ? value.slice(0, brace).trimEnd() : value;
  return bare.replace(/^(["'])(.*)\1$/, '$2');
}

/** Puppet takes a quote off each end of a setting, even on its command line. A space keeps it from a shell command's. */
export function keepingQuotes(command: string): string {
  return command.replace(/^["']/, ' $&').replace(/["']$/, '$& ');
}

export function parsePuppetConf(text: string): PuppetConf {
  const sections = new Map<string, Map<string, string>>();
  let section = 'main';
  for (const line of text.split(/\r?\n/)) {
    section = /^\s*\[(\w+)\]/.exec(line)?.[1] ?? section;
    const [, name, value = ''] = /^\s*(\w+)\s*=(.*)/s.exec(line) ?? [];
    if (name) sections.set(section, (sections.get(section) ?? new Map()).set(name, bareValue(value)));
  }
  return Object.fromEntries([...sections].map(([name, values]) => [name, Object.fromEntries(values)]));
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

type Folder = 'confdir' | 'codedir' | 'vardir';

/** Fills in the folders that papply knows. Any other variable stays. */
export function withFolders(value: string, folders: Record<Folder, string>): string {
  return value.replace(/\$\{?(confdir|codedir|vardir)\b\}?/g, (_, name: Folder) => folders[name]);
}
