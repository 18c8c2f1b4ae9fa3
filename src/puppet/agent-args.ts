import { join } from 'node:path';
import { shellJoin, shellQuote } from '../system/process/shell.js';
import { AS_ARGUMENTS, pluginSettings } from './agent-settings.js';
import { confSwitch, confValue, keepingQuotes, type PuppetConf } from './conf.js';
import type { Puppet } from './setup.js';
import type { Workspace } from './workspace.js';

export interface AgentOptions {
  certname?: string;
  noop?: boolean;
  verbose: boolean;
  debug: boolean;
  puppetArgs: readonly string[];
  puppetdb?: string;
  storeconfigs?: boolean;
  caFile?: string;
  clientCert?: string;
  clientKey?: string;
}

/** The files that `puppet apply` writes, and other tools look for in the agent's places. */
const AGENT_FILES = [
  'vardir',
  'statedir',
  'publicdir',
  'classfile',
  'resourcefile',
  'statefile',
  'lastrunfile',
  'lastrunreport',
  'transactionstorefile',
] as const;

export function option(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}`, name.endsWith('_command') ? keepingQuotes(value) : value];
}

/** The value that the user gave a Puppet setting after `--`. */
export function passedValue(args: readonly string[], name: string): string | undefined {
  const at = args.findLastIndex((arg) => arg === `--${name}` || arg.startsWith(`--${name}=`));
  return args[at] === `--${name}` ? args[at + 1] : args[at]?.slice(`--${name}=`.length);
}

/** Arguments that a user's own, after `--`, may overrule. */
export function agentArgs({ paths, conf, dirArgs }: Puppet, options: AgentOptions): string[] {
  const noop = options.noop ?? confSwitch(conf, 'noop');
  return [
    ...['--color=false', '--detailed-exitcodes', '--no-splay', '--no-use_cached_catalog', ...dirArgs],
    ...AGENT_FILES.flatMap((name) => option(name, paths[name])),
    ...AS_ARGUMENTS.flatMap((name) => option(name, conf.agent?.[name])),
    ...option('certname', options.certname),
    ...(noop === undefined ? [] : [noop ? '--noop' : '--no-noop']),
    ...(options.verbose ? ['--verbose'] : []),
    ...(options.debug ? ['--debug'] : []),
  ];
}

/** The site's processors and papply's own. Puppet's default, `store`, would add a file with every run for ever. */
function processors({ conf }: Puppet, options: AgentOptions, isPreview: boolean): string[] {
  const off = options.puppetArgs.includes('--no-report') || confSwitch(conf, 'report') === false;
  if (isPreview || off) return ['papply'];
  const listed = passedValue(options.puppetArgs, 'reports') ?? confValue(conf, 'reports') ?? '';
  const names = listed.split(/[\s,]+/).filter((name) => name !== '' && name !== 'none');
  return [...new Set(['papply', ...names, ...(options.puppetdb ? ['puppetdb'] : [])])];
}

/** The settings that say where exported resources come from. */
export type StoreOptions = Pick<AgentOptions, 'puppetdb' | 'storeconfigs' | 'puppetArgs'>;

export function usesPuppetdb({ conf }: Puppet, { puppetdb, storeconfigs, puppetArgs }: StoreOptions): boolean {
  return storeconfigs ?? Boolean(puppetdb || confSwitch(conf, 'storeconfigs') || puppetArgs.includes('--storeconfigs'));
}

function routingArgs(puppet: Puppet, options: AgentOptions, { task, put }: Workspace): string[] {
  const routes = (apply = {}): string[] => option('route_file', put('routes.yaml', JSON.stringify({ apply })));
  if (!usesPuppetdb(puppet, options)) {
    const off = options.storeconfigs === false ? ['--no-storeconfigs'] : [];
    // A cached catalog would be applied in place of the commit, and the site's routes may lead to a PuppetDB.
    return [...off, ...option('catalog_cache_terminus', 'papply_none'), ...(task === 'run' ? [] : routes())];
  }
  // The empty catalog of a failure report must not replace the real one in PuppetDB.
  if (task !== 'run') put('read-only', '');
  const facts = { terminus: 'facter', cache: 'papply' };
  const args = ['--storeconfigs', ...routes({ facts }), ...option('catalog_cache_terminus', 'papply')];
  if (!options.puppetdb) return args;
  put(
    'puppetdb.conf',
    `[main]\nserver_urls = ${options.puppetdb}\nsoft_write_failure = true\nserver_url_timeout = 15\n`,
  );
  return [
    ...args,
    ...option('localcacert', options.caFile),
    ...option('certificate_revocation', options.caFile && 'false'),
    ...option('hostcert', options.clientCert),
    ...option('hostprivkey', options.clientKey ?? options.clientCert),
  ];
}

/** Arguments that come last, because papply could not follow the run without them. */
export function reportArgs(puppet: Puppet, options: AgentOptions, workspace: Workspace): string[] {
  // These leave no trace in the site's reports or logs.
  const isPreview = workspace.task === 'plan' || workspace.task === 'facts';
  workspace.put('settings.json', JSON.stringify(pluginSettings(puppet.conf, isPreview)));
  return [
    // libdir comes first: Puppet loads the plugins as it meets their names. It also hides a former agent's stale ones.
    ...option('libdir', join(workspace.dir, 'lib')),
    // A logdest in puppet.conf, or after `--`, would take Puppet's errors away from the console.
    ...option('logdest', 'console'),
    ...['--report', ...option('reports', processors(puppet, options, isPreview).join(','))],
    ...routingArgs(puppet, options, workspace),
  ];
}

/**
 * A command that fails with `reason`, which is how a reason gets into Puppet's report as an error. The command to run
 * `first` is its argument, since Puppet fills in variables such as $confdir only on the line itself.
 */
export function failingCommand(reason: string, { put }: Workspace, first?: string): string {
  const file = put('reason', reason.replaceAll('\n', ' '));
  const script = put('fail', `/bin/sh -c "$1"; cat ${shellQuote(file)}; exit 1`);
  return shellJoin(['/bin/sh', script, ...(first ? [first] : [])]);
}

/** Whether Puppet is to change nothing. A request for that wins; otherwise the last argument does. */
export function isNoop({ noop, puppetArgs }: Pick<AgentOptions, 'noop' | 'puppetArgs'>, conf: PuppetConf): boolean {
  const passed = puppetArgs.findLast((arg) => /^--(no-)?noop(=(true|false))?$/.test(arg));
  if (noop || passed === undefined) return noop ?? confSwitch(conf, 'noop') ?? false;
  return passed === '--noop' || passed === '--noop=true';
}
