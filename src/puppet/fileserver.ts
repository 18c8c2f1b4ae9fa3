// `puppet apply` serves a puppet:/// source from the modules, or from a mount in this machine's own fileserver.conf.

const BUILT_IN = ['modules', 'plugins', 'pluginfacts', 'locales', 'scripts', 'tasks'];

export const MOUNT_ADVICE =
  "Move such files into a module, and use puppet:///modules/NAME/FILE. Or define the mount in this machine's fileserver.conf.";

/** The mounts that a fileserver.conf defines. */
export function mountsIn(config: string): string[] {
  return config.match(/(?<=^\s*\[)[-\w]+(?=\])/gm) ?? [];
}

/** Whether `text` has a source that names a server, or a mount that is neither built in nor one of `mounts`. */
export function needsServer(text: string, mounts: readonly string[] = []): boolean {
  const named = text.match(/(?<=puppet:\/\/\/)[-\w]+/g) ?? [];
  return (
    /puppet:\/\/(\w|\$[{:]*servername)/.test(text) || named.some((name) => ![...BUILT_IN, ...mounts].includes(name))
  );
}
