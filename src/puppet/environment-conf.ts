import { join, relative, resolve } from 'node:path';
import { readIfExists } from '../system/files/files.js';
import { parsePuppetConf, withFolders } from './conf.js';
import type { Puppet } from './setup.js';

/** Has Puppet take an environment's paths from where its link leads, one step on. */
export const FOLLOW_LINK = '--versioned_environment_dirs';

export function environmentConf(dir: string): Record<string, string> {
  return parsePuppetConf(readIfExists(join(dir, 'environment.conf')) ?? '').main ?? {};
}

export function leadsOut(dir: string, path: string): boolean {
  return /^\.\.(\/|$)/.test(relative(dir, resolve(dir, path)));
}

/** A setting as `puppet apply` reads it, which is without [agent]. */
function applySetting({ conf }: Puppet, name: string): string | undefined {
  return conf.user?.[name] ?? conf.main?.[name];
}

/** The manifest of the environment in `dir`, relative to it or absolute. */
export function manifestOf(dir: string, puppet: Puppet | undefined): string {
  const manifest = environmentConf(dir).manifest ?? (puppet && applySetting(puppet, 'default_manifest')) ?? 'manifests';
  return puppet ? withFolders(manifest, puppet.paths) : manifest;
}

/** Whether the environment reaches above itself with "..", which Puppet would take from the link's own name. */
export function climbsOut(dir: string, puppet: Puppet | undefined): boolean {
  const paths = [manifestOf(dir, puppet), ...(environmentConf(dir).modulepath?.split(':') ?? [])];
  return paths.some((path) => !/^[/$]/.test(path) && leadsOut(dir, path));
}

/** Where Puppet looks for environments when papply does not start it, and so where old checkouts lie. */
export function formerEnvironments(puppet: Puppet): string[] {
  const configured = Object.values(puppet.conf).flatMap((section) => section.environmentpath?.split(':') ?? []);
  return [...configured, '$codedir/environments', '$confdir/environments']
    .map((path) => withFolders(path, puppet.paths))
    .filter((path) => path.startsWith('/'));
}
