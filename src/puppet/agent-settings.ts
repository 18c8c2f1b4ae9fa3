import { confValue, type PuppetConf } from './conf.js';

// What becomes of each setting in puppet.conf's [agent], which `puppet apply` does not read.

/** Puppet acts on these as it starts, so they go on its command line. */
export const AS_ARGUMENTS = [
  ...['certname', 'ssldir', 'node_name_value', 'node_name_fact', 'tags', 'skip_tags', 'priority'],
  ...['reporturl', 'tagmap', 'prerun_command', 'postrun_command', 'clientbucketdir', 'graphdir'],
];

/** ruby/required/settings.rb sets these. That keeps a password off the command line, and suits a Puppet that lacks one of them. */
const THROUGH_PLUGIN = [
  // What a run shows.
  ...['show_diff', 'diff', 'diff_args', 'log_level', 'syslogfacility', 'autoflush', 'disable_warnings', 'summarize'],
  ...['evaltrace', 'trace', 'puppet_trace', 'profile', 'graph', 'max_errors', 'max_warnings', 'max_deprecations'],
  // How it applies.
  ...['ignoreschedules', 'default_schedules', 'preprocess_deferred', 'statettl', 'maximum_uid', 'always_retry_plugins'],
  ...['digest_algorithm', 'supported_checksum_types', 'factpath', 'include_legacy_facts'],
  // Who the machine is, and who its server was.
  ...['certdir', 'hostcert', 'csr_attributes', 'trusted_oid_mapping_file', 'server', 'server_list'],
  // How it reaches file sources and report receivers.
  ...['http_proxy_host', 'http_proxy_port', 'http_proxy_user', 'http_proxy_password', 'no_proxy', 'sourceaddress'],
  ...['http_connect_timeout', 'http_read_timeout', 'http_keepalive_timeout', 'http_user_agent', 'http_debug'],
  ...['privatekeydir', 'hostprivkey', 'localcacert', 'hostcrl', 'certificate_revocation', 'ssl_trust_store', 'ciphers'],
  ...['reportdir', 'report_include_system_store', 'exclude_unchanged_resources'],
];

/** papply reads these itself. */
const READ_BY_PAPPLY = ['noop', 'report', 'reports', 'storeconfigs', 'node_terminus', 'external_nodes', 'logdest'];

/** These concern only the agent's daemon, or its talk with a server or a CA. */
const NOT_APPLICABLE = [
  ...['daemonize', 'onetime', 'splay', 'color', 'filetimeout', 'waitforlock', 'maxwaitforlock', 'puppetdlog', 'listen'],
  ...['serverport', 'masterport', 'use_srv_records', 'srv_domain', 'report_server', 'report_port', 'configtimeout'],
  ...['ca_server', 'ca_port', 'ca_fingerprint', 'waitforcert', 'maxwaitforcert', 'dns_alt_names', 'keylength'],
  ...['key_type', 'named_curve', 'crl_refresh_interval', 'ca_refresh_interval', 'hostcert_renewal_interval'],
  ...['pluginsync', 'plugindest', 'pluginsource', 'pluginfactsource', 'pluginsignore', 'ignore_plugin_errors'],
  ...['localconfig', 'client_datadir', 'clientyamldir', 'preferred_serialization_format', 'http_extra_headers'],
  ...['use_last_environment', 'strict_environment_mode', 'write_catalog_summary'],
  ...['logdir', 'rundir', 'stringify_facts'],
];

/** Whether a run does as the agent did with this setting, or has no use for it. */
export function isAccountedFor(name: string): boolean {
  const lists = [AS_ARGUMENTS, THROUGH_PLUGIN, READ_BY_PAPPLY, NOT_APPLICABLE];
  return lists.some((list) => list.includes(name)) || name.endsWith('_soft_limit');
}

/** The levels that would hide what papply reads in Puppet's log: errors, and the diffs of a plan. */
function minLogLevel(conf: PuppetConf, preview: boolean): { log_level?: string } {
  const level = confValue(conf, 'log_level') ?? 'notice';
  if (preview && !['debug', 'info', 'notice'].includes(level)) return { log_level: 'notice' };
  return ['alert', 'emerg', 'crit'].includes(level) ? { log_level: 'err' } : {};
}

/** What ruby/required/settings.rb reads. A plan stays out of the site's log. */
export function pluginSettings(
  conf: PuppetConf,
  preview: boolean,
): { settings: Record<string, string>; logdest?: string } {
  const inAgent = Object.entries(conf.agent ?? {}).filter(([name]) => THROUGH_PLUGIN.includes(name));
  return {
    settings: { ...Object.fromEntries(inAgent), ...minLogLevel(conf, preview) },
    logdest: preview ? undefined : confValue(conf, 'logdest'),
  };
}
