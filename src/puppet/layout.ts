import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { FolderFacts } from '../contract/folder.js';
import { subdirLinks } from '../state/paths.js';
import { Failure } from '../system/failure.js';
import { listDir, statIfExists } from '../system/files/files.js';
import { shellQuote } from '../system/process/shell.js';
import { shortCommit, someOf } from '../system/text/text.js';
import { keepingQuotes } from './conf.js';
import {
  climbsOut,
  environmentConf,
  FOLLOW_LINK,
  formerEnvironments,
  leadsOut,
  manifestOf,
} from './environment-conf.js';
import type { Puppet } from './setup.js';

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
  /** Set for a snapshot of a folder. */
  folder?: FolderFacts;
}

export type CodeOnDisk = Pick<PublishedRelease, 'dir' | 'commit' | 'folder'>;

/** `Commit 0b6e4a1` or `The folder /vagrant`, to begin a sentence with. */
export function codeName({ commit, folder }: CodeOnDisk): string {
  return folder ? `The folder ${folder.path}` : `Commit ${shortCommit(commit)}`;
}

function contents(code: CodeOnDisk, dir: string): string {
  const names = listDir(dir).filter((name) => !name.startsWith('.'));
  return `${relative(code.dir, dir) || (code.folder ? 'It' : 'The repository')} holds: ${someOf(names) || 'nothing'}.`;
}

/** Finds `path` from the top of the repository, or else from the subdir. */
function inRepository(code: CodeOnDisk, setting: string, path: string, subdir = ''): string {
  const found = [join(code.dir, path), join(code.dir, subdir, path)].find((each) => existsSync(each));
  if (found) return found;
  let parent = dirname(join(code.dir, path));
  while (!statIfExists(parent)?.isDirectory()) parent = dirname(parent);
  throw new Failure('release', `${codeName(code)} has no "${path}", which --${setting} names.`, {
    hint: contents(code, parent),
  });
}

/** The folder of the checkout that is the Puppet environment. */
export function environmentDir(code: CodeOnDisk, { subdir }: LayoutOptions): string {
  return resolve(subdir ? inRepository(code, 'subdir', subdir) : code.dir);
}

/** The links, with their targets, by which what lies above a subdir has the same path in every commit. */
export function linksAbove(code: PublishedRelease, options: LayoutOptions): [link: string, target: string][] {
  const dir = environmentDir(code, options);
  if (dir === resolve(code.dir)) return [];
  const { top, nested } = subdirLinks(code.environmentsDir, code.environment);
  // The kernel takes ".." from where a link leads, so this must not be tidied as a path.
  const up = `../${code.environment}/${relative(realpathSync(dir), realpathSync(code.dir))}`;
  return [
    [top, up],
    [nested, join(top, relative(code.dir, dir))],
  ];
}

function holdsManifest(path: string): boolean {
  const stats = statIfExists(path);
  if (!stats?.isDirectory()) return stats !== undefined;
  return readdirSync(path, { recursive: true, encoding: 'utf8' }).some((name) => name.endsWith('.pp'));
}

/** Puppet would apply an empty catalog and call that a success. */
function requireManifest(code: PublishedRelease, dir: string, manifest: string): void {
  const path = resolve(dir, manifest);
  // Only Puppet can work out what is left of its variables, and ruby/required/manifest.rb checks the result.
  if (manifest.includes('$') || holdsManifest(path)) return;
  const outside = leadsOut(code.dir, path);
  const where = outside ? `"${manifest}", which is outside the repository` : `"${relative(code.dir, path)}"`;
  const hint = outside
    ? 'In environment.conf, give "manifest" relative to the environment.'
    : `${code.folder ? 'Name the top of your code, add' : 'Add'} manifests/site.pp, or point to yours with --manifest or --subdir.`;
  throw new Failure('release', `${codeName(code)} has no manifest: there is no .pp file at ${where}.`, {
    hint: `${hint} ${contents(code, dir)}`,
  });
}

/** Puppet runs this in the caller's folder, but a script that asks git expects the checkout. */
function configVersion(code: PublishedRelease, link: string, own: string | undefined): string {
  if (!own) return `/bin/echo ${code.commit}`;
  const command = /^[/$]/.test(own) ? own : `./${own}`;
  // A snapshot has no .git for the script to ask.
  const run = code.folder ? `(${command}) 2>/dev/null || /bin/echo ${code.commit}` : command;
  return keepingQuotes(`cd ${shellQuote(link)} && ${run}`);
}

/** What ruby/checkout.rb reads. */
interface CheckoutInfo {
  top: string;
  environmentDir: string;
  link: string;
  formerEnvironments: string[];
  classified: boolean;
}

/** The arguments that make Puppet apply this checkout. `classified` says that a classifier supplies classes. */
export function layoutArgs(
  code: PublishedRelease,
  options: LayoutOptions,
  classified: boolean,
  puppet: Puppet | undefined,
): { args: string[]; manifest?: string; checkout: CheckoutInfo } {
  const dir = environmentDir(code, options);
  const link = join(code.environmentsDir, code.environment);
  const { top, nested } = subdirLinks(code.environmentsDir, code.environment);
  // Paths through the symlink stay the same from commit to commit, so resources that embed them do not change.
  const stable = (setting: string, path: string): string => {
    const real = inRepository(code, setting, path, options.subdir);
    return leadsOut(dir, real) ? join(top, relative(code.dir, real)) : join(link, relative(dir, real));
  };
  const isNested = dir !== resolve(code.dir) && climbsOut(dir, puppet);

  const manifest = options.manifest && stable('manifest', options.manifest);
  if (options.manifest) requireManifest(code, dir, inRepository(code, 'manifest', options.manifest, options.subdir));
  else if (!classified) requireManifest(code, dir, manifestOf(dir, puppet));

  const modulepath = options.modulepath
    ?.split(':')
    .filter(Boolean)
    .map((entry) => (isAbsolute(entry) || entry.startsWith('$') ? entry : stable('modulepath', entry)));
  const args = [
    ...(isNested ? ['--environmentpath', dirname(nested), FOLLOW_LINK] : ['--environmentpath', code.environmentsDir]),
    ...['--environment', code.environment],
    ...['--config_version', configVersion(code, link, environmentConf(dir).config_version)],
    ...(modulepath ? ['--modulepath', modulepath.join(':')] : []),
    ...(options.hieraConfig ? ['--hiera_config', stable('hiera-config', options.hieraConfig)] : []),
  ];
  const checkout = { top: resolve(code.dir), environmentDir: dir, link, classified };
  return { args, manifest, checkout: { ...checkout, formerEnvironments: puppet ? formerEnvironments(puppet) : [] } };
}

/** Throws if a checkout lacks what the settings name, or a manifest. */
export function checkLayout(
  code: Omit<PublishedRelease, 'environmentsDir'>,
  options: LayoutOptions,
  classified: boolean,
  puppet: Puppet | undefined,
): void {
  layoutArgs({ ...code, environmentsDir: '/' }, options, classified, puppet);
}
