import { existsSync, readdirSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { Failure } from '../system/failure.js';
import { listDir, readIfExists, statIfExists } from '../system/files.js';
import { shellQuote } from '../system/shell.js';
import { shortCommit, someOf } from '../system/text.js';
import { parsePuppetConf } from './conf.js';

export interface LayoutOptions {
  subdir?: string;
  manifest?: string;
  modulepath?: string;
  hieraConfig?: string;
}

/** A checkout to apply. `environment` is a symlink in `environmentsDir` that leads to it, or to its subdir. */
export interface PublishedRelease {
  dir: string;
  commit: string;
  branch: string;
  environment: string;
  environmentsDir: string;
}

function contents(root: string, dir: string): string {
  const names = listDir(dir).filter((name) => !name.startsWith('.'));
  return `${relative(root, dir) || 'The repository'} holds: ${someOf(names) || 'nothing'}.`;
}

/** Finds `path` from the top of the repository, or else from the subdir. */
function inRepository(
  code: Pick<PublishedRelease, 'dir' | 'commit'>,
  setting: string,
  path: string,
  subdir = '',
): string {
  const found = [join(code.dir, path), join(code.dir, subdir, path)].find((each) => existsSync(each));
  if (found) return found;
  let parent = dirname(join(code.dir, path));
  while (!statIfExists(parent)?.isDirectory()) parent = dirname(parent);
  throw new Failure('release', `Commit ${shortCommit(code.commit)} has no "${path}", which --${setting} names.`, {
    hint: contents(code.dir, parent),
  });
}

/** The folder of the checkout that is the Puppet environment. */
export function environmentDir(code: Pick<PublishedRelease, 'dir' | 'commit'>, { subdir }: LayoutOptions): string {
  return resolve(subdir ? inRepository(code, 'subdir', subdir) : code.dir);
}

function holdsManifest(path: string): boolean {
  const stats = statIfExists(path);
  if (!stats?.isDirectory()) return stats !== undefined;
  return readdirSync(path, { recursive: true, encoding: 'utf8' }).some((name) => name.endsWith('.pp'));
}

/** Puppet would apply an empty catalog and call that a success. */
function requireManifest(code: PublishedRelease, dir: string, manifest: string): void {
  if (manifest.includes('$') || holdsManifest(resolve(dir, manifest))) return;
  const where = relative(code.dir, resolve(dir, manifest));
  throw new Failure(
    'release',
    `Commit ${shortCommit(code.commit)} has no manifest: there is no .pp file at "${where}".`,
    {
      hint: `Add manifests/site.pp, or point to yours with --manifest or --subdir. ${contents(code.dir, dir)}`,
    },
  );
}

/** Puppet runs this in the caller's folder, but a script that asks git expects the checkout. */
function configVersion(code: PublishedRelease, link: string, own: string | undefined): string {
  if (!own) return `/bin/echo ${code.commit}`;
  const command = /^[/$]/.test(own) ? own : `./${own}`;
  return `cd ${shellQuote(link)} && ${command}`;
}

/** The arguments that make Puppet apply this checkout. `classified` says that a classifier supplies classes. */
export function layoutArgs(
  code: PublishedRelease,
  options: LayoutOptions,
  classified: boolean,
): { args: string[]; manifest?: string } {
  const dir = environmentDir(code, options);
  const link = join(code.environmentsDir, code.environment);
  // Paths through the symlink stay the same from commit to commit, so resources that embed them do not change.
  const stable = (setting: string, path: string): string => {
    const real = inRepository(code, setting, path, options.subdir);
    return relative(dir, real).startsWith('..') ? real : join(link, relative(dir, real));
  };
  const conf = parsePuppetConf(readIfExists(join(dir, 'environment.conf')) ?? '').main ?? {};

  const manifest = options.manifest && stable('manifest', options.manifest);
  if (options.manifest) requireManifest(code, dir, inRepository(code, 'manifest', options.manifest, options.subdir));
  else if (!classified) requireManifest(code, dir, conf.manifest ?? 'manifests');

  const modulepath = options.modulepath
    ?.split(':')
    .filter(Boolean)
    .map((entry) => (isAbsolute(entry) || entry.startsWith('$') ? entry : stable('modulepath', entry)));
  const args = [
    ...['--environmentpath', code.environmentsDir, '--environment', code.environment],
    ...['--config_version', configVersion(code, link, conf.config_version)],
    ...(modulepath ? ['--modulepath', modulepath.join(':')] : []),
    ...(options.hieraConfig ? ['--hiera_config', stable('hiera-config', options.hieraConfig)] : []),
  ];
  return { args, manifest };
}

/** Throws if a checkout lacks what the settings name, or a manifest. */
export function checkLayout(
  code: Omit<PublishedRelease, 'environmentsDir'>,
  options: LayoutOptions,
  classified: boolean,
): void {
  layoutArgs({ ...code, environmentsDir: '/' }, options, classified);
}
