/** The types that left Puppet itself in version 6, by the name of their module. The vendors' packages bundle them. */
const TYPES: Record<string, readonly string[]> = {
  augeas: ['augeas'],
  cron: ['cron'],
  host: ['host'],
  mailalias: ['mailalias'],
  mount: ['mount'],
  selinux: ['selboolean', 'selmodule'],
  sshkeys: ['ssh_authorized_key', 'sshkey'],
  yumrepo: ['yumrepo'],
  zfs: ['zfs', 'zpool'],
};
const NOT_IN_DEBIAN = ['yumrepo', 'zfs'];

/** The cure, if Puppet's `error` is that it lacks one of those types. */
export function coreTypeHint(error: string): string | undefined {
  const said = /(?:Unknown resource type:?|Invalid resource type|Resource type not found:) '?(?:::)?([\w:]*\w)/.exec(
    error,
  );
  const type = said?.[1]?.toLowerCase() ?? '';
  const module = Object.keys(TYPES).find((name) => TYPES[name]?.includes(type));
  if (!module) return undefined;
  const add = `This Puppet lacks the "${type}" type. Add the module puppetlabs-${module}_core to the repository`;
  if (NOT_IN_DEBIAN.includes(module)) return `${add}.`;
  return `${add}, or on Debian and Ubuntu install puppet-module-puppetlabs-${module}-core and keep $basemodulepath in the modulepath.`;
}
