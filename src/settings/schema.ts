import { dashed } from '../system/text/text.js';
import type { ValueKind } from './kinds.js';
import * as kinds from './kinds.js';

export type Group = 'what to apply' | 'repository' | 'credentials' | 'how' | 'health' | 'when' | 'output' | 'where';

export interface Definition<T = unknown> {
  group: Group;
  kind: ValueKind<T>;
  about: string;
  default?: T;
  /** With another value, the same commit gives another catalog. So it makes a one-off run a trial, and ends a skip. */
  shapesCatalog?: true;
}

const HOUR = 3600;

/** How long a --wait with no duration waits. */
export const MAX_WAIT = HOUR;

function optional<T>(group: Group, kind: ValueKind<T>, about: string): Definition<T> {
  return { group, kind, about };
}

function preset<T>(group: Group, kind: ValueKind<T>, value: NoInfer<T>, about: string): Definition<T> & { default: T } {
  return { group, kind, about, default: value };
}

const toggle = (group: Group, about: string): Definition<boolean> & { default: boolean } =>
  preset(group, kinds.toggle, false, about);

const shaping = <D extends Definition>(definition: D): D => ({ ...definition, shapesCatalog: true });

const file = kinds.path('FILE');
const dir = kinds.path('DIR');

/** Every setting. The flags, the variables, the config file's keys and the reference page derive from this. */
export const SCHEMA = {
  repo: shaping(optional('what to apply', kinds.repository, 'The control repository: SSH, HTTPS or a path')),
  dir: shaping(
    optional(
      'what to apply',
      kinds.path('PATH'),
      'Use this folder instead of the repository, including uncommitted changes',
    ),
  ),
  branch: optional('what to apply', kinds.gitName('NAME'), "The branch to use, instead of the remote's HEAD"),
  environment: optional('what to apply', kinds.environment, 'The Puppet environment; selects the branch of that name'),
  ref: optional('what to apply', kinds.gitName('REF'), 'A tag or commit to use, instead of the tip of the branch'),
  environments: shaping(preset('what to apply', kinds.environmentMap, {}, 'Which branch an environment comes from')),
  enc: shaping(
    optional(
      'what to apply',
      kinds.classifier,
      'The node classifier: an absolute path, a path in the repository, or a URL with {certname}',
    ),
  ),
  certname: shaping(optional('what to apply', kinds.certname, "This machine's name for Puppet and the classifier")),
  nodes: shaping(optional('what to apply', kinds.gitName('BRANCH'), 'The branch that holds the node list')),

  subdir: shaping(
    optional('repository', kinds.repositoryPath, "The repository's subfolder that contains the Puppet code"),
  ),
  manifest: shaping(optional('repository', kinds.repositoryPath, 'The main manifest, or a folder of them')),
  modulepath: shaping(optional('repository', kinds.modulePath, 'The folders that hold modules, joined by ":"')),
  hieraConfig: shaping(optional('repository', kinds.repositoryPath, 'A hiera.yaml to use as the global layer')),
  puppetfile: shaping(
    preset('repository', kinds.oneOf('auto', 'always', 'never'), 'auto', "When r10k installs the Puppetfile's modules"),
  ),

  sshConfig: optional('credentials', kinds.pathsOrUrls, "An SSH config to use instead of the user's own"),
  sshKey: optional('credentials', kinds.pathsOrUrls, 'The deploy key; give two while you rotate it'),
  knownHosts: optional('credentials', kinds.pathsOrUrls, 'The only host keys to accept'),
  tokenFile: optional('credentials', file, 'A file that holds TOKEN or USER:TOKEN for an HTTPS repository'),
  caFile: optional('credentials', file, 'The CA that signed your HTTPS servers'),
  clientCert: optional('credentials', file, 'A client certificate for PuppetDB and other HTTPS servers'),
  clientKey: optional('credentials', file, 'The key of the client certificate'),
  httpProxy: optional('credentials', kinds.proxy, 'The HTTP proxy for papply, git, r10k and Puppet (sets http_proxy)'),
  httpsProxy: optional(
    'credentials',
    kinds.proxy,
    'The HTTPS proxy for papply, git, r10k and Puppet (sets https_proxy)',
  ),
  noProxy: optional('credentials', kinds.hostList, 'The hosts to reach without a proxy (sets no_proxy)'),
  allowHttp: toggle(
    'credentials',
    'Allow http:// and git://, although anyone on the network could then take over this machine',
  ),
  allowedSigners: optional('credentials', file, 'Apply only commits signed by these SSH keys'),
  gpgKeyring: optional('credentials', file, 'Apply only commits signed by these GPG keys'),

  noop: optional('how', kinds.toggle, 'Report what would change, and change nothing'),
  tags: shaping(preset('how', kinds.commaList, [], 'Apply only resources with these tags')),
  skipTags: shaping(preset('how', kinds.commaList, [], 'Skip resources with these tags')),
  fact: shaping(preset('how', kinds.facts, {}, 'Set a fact, or a part of one such as os.family')),
  offline: toggle('how', 'Apply the newest commit that is already here, without the network'),
  ifChanged: toggle('how', 'Skip Puppet if this commit was already applied successfully'),
  fallback: preset(
    'how',
    kinds.toggle,
    true,
    'Apply the last release again if the new commit cannot be fetched or compiled',
  ),
  timeout: preset('how', kinds.duration(), HOUR, 'Stop Puppet after this long; 0 for never'),
  fetchTimeout: preset('how', kinds.duration(1), 60, 'Give up on a fetch that makes no progress for this long'),
  fetchDeadline: preset(
    'how',
    kinds.duration(),
    HOUR / 2,
    'Give up on git and r10k after this long in total; 0 for never',
  ),
  puppetArgs: shaping(
    preset('how', kinds.argumentList, [], 'More arguments for puppet apply; after -- on the command line'),
  ),

  healthCheck: preset('health', kinds.commands, [], 'A shell command that must exit 0 after a run'),
  healthWait: preset('health', kinds.duration(), 60, 'How long to retry failing health checks'),
  autoRollback: toggle('health', 'Roll back to the last good release when a new commit breaks a health check'),

  wait: preset('when', kinds.optionalDuration(MAX_WAIT), 0, 'Wait for a run in progress, for 1h if no time is given'),
  background: toggle('when', 'Detach once the run holds the lock, and print its id'),
  splay: toggle('when', 'Wait before the run, for a time that is always the same on this machine'),
  splaylimit: optional('when', kinds.duration(), 'The longest splay (default: 90% of the interval)'),
  interval: preset('when', kinds.duration(1), HOUR / 2, 'The time between scheduled runs'),
  poll: optional('when', kinds.duration(), 'How often the daemon looks for a new commit between runs'),
  window: preset(
    'when',
    kinds.windows,
    [],
    'When new commits may be applied, such as "Mon-Thu 09:00-16:00 Europe/Berlin"',
  ),

  logdest: preset('output', kinds.logDestination, 'console', 'Where the log goes: console, syslog or a file'),
  quiet: toggle('output', 'Print nothing unless the run fails'),
  verbose: toggle('output', "Also print Puppet's info messages"),
  debug: toggle('output', 'Also print debug messages and stack traces'),
  detailedExitcodes: toggle('output', 'Exit 2 for changes, and 6 for changes and failures'),
  checkIn: optional('output', kinds.store, "Upload this machine's status to this WebDAV URL or folder"),
  checkInTokenFile: optional('output', file, 'A file that holds TOKEN or USER:PASSWORD for the check-in store'),
  checkInFacts: preset('output', kinds.factNames, [], 'Extra facts to put in check-ins'),
  reportUrl: optional('output', kinds.url, "Post Puppet's report to this URL"),
  puppetdb: shaping(optional('output', kinds.url, 'Keep facts, catalogs and reports in this PuppetDB')),
  storeconfigs: shaping(
    optional(
      'output',
      kinds.toggle,
      'Whether to use PuppetDB; set it to false if collectors are meant to find nothing',
    ),
  ),

  stateDir: preset('where', dir, '/var/lib/papply', 'Where papply keeps its cache, releases and history'),
  keyFile: preset('where', file, '/etc/papply/key', "This machine's own key, for the node list"),
  vardir: optional('where', dir, 'Where Puppet keeps its state, summary and pid file (default: where the agent does)'),
  confdir: shaping(optional('where', dir, "Puppet's configuration folder")),
  puppet: optional('where', kinds.program, 'The puppet executable'),
  rootless: toggle('where', "Run as an ordinary user, in that user's XDG folders"),
  stock: toggle('where', "Run plain puppet apply, without papply's speed-ups"),
} satisfies Record<string, Definition>;

export type Key = keyof typeof SCHEMA;

type ValueOf<D> = D extends Definition<infer T> ? (D extends { default: unknown } ? T : T | undefined) : never;
export type Values = { [K in Key]: ValueOf<(typeof SCHEMA)[K]> };

export const KEYS = Object.keys(SCHEMA) as Key[];

export function definitionOf(key: Key): Definition {
  return SCHEMA[key];
}

/** `sshKey` is `ssh-key` as a flag and in the file. */
export function nameOf(key: Key): string {
  return dashed(key);
}

export function variableOf(key: Key): string {
  return `PAPPLY_${nameOf(key).replaceAll('-', '_').toUpperCase()}`;
}

/** The setting called `name`, which may be spelt with underscores. */
export function keyNamed(name: string): Key | undefined {
  return KEYS.find((key) => nameOf(key) === name.replaceAll('_', '-'));
}

export function keysIn(...groups: Group[]): Key[] {
  return KEYS.filter((key) => groups.includes(SCHEMA[key].group));
}

/** A value as the config file would hold it. */
export function formatValue(key: Key, value: unknown): kinds.Raw | boolean {
  return definitionOf(key).kind.format(value);
}

/** The settings that a command which makes runs has no flag for. */
const NOT_FOR: Partial<Record<string, readonly Key[]>> = {
  run: ['poll'],
  daemon: ['background', 'wait', 'ifChanged', 'detailedExitcodes'],
  bootstrap: ['background'],
};

export function keysOfCommand(command: string): Key[] {
  return KEYS.filter((key) => !NOT_FOR[command]?.includes(key));
}
