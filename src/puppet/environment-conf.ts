import { join, relative, resolve } from 'node:path';
import { readIfExists } from '../system/files.js';
import { parsePuppetConf } from './conf.js';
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

/** Fills in the folders that papply knows. Any other variable stays. */
function expanded(value: string, { paths }: Puppet): string {
  return value.replace(
    /\$\{?(confdir|codedir|vardir)\b\}?/g,
    (_, name: 'confdir' | 'codedir' | 'vardir') => paths[name],
  );
}

/** The manifest of the environment in `dir`, relative to it or absolute. */
export function manifestOf(dir: string, puppet: Puppet | undefined): string {
  const manifest = environmentConf(dir).manifest ?? (puppet && applySetting(puppet, 'default_manifest')) ?? 'manifests';
  return puppet ? expanded(manifest, puppet) : manifest;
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
    .map((path) => expanded(path, puppet))
    .filter((path) => path.startsWith('/'));
}
