import { sshHostOf } from '../../code/credentials/host-keys.js';
import { inheritedProxy, type ProxySettings } from '../../settings/proxy.js';
import type { Settings } from '../../settings/resolve.js';

const CA_VARIABLES = ['CURL_CA_BUNDLE', 'SSL_CERT_FILE', 'SSL_CERT_DIR'];

/** What may let git in from a login shell, and is not there for a timer or cron. */
export const SHELL_ONLY = [
  'GIT_SSH_COMMAND',
  'GIT_SSH',
  'GIT_SSL_CERT',
  'GIT_SSL_KEY',
  'GIT_SSL_CAINFO',
  'GIT_PROXY_COMMAND',
  'SSH_AUTH_SOCK',
  ...CA_VARIABLES,
];

/** The variables of this shell that a fetch may have relied on. */
export function shellOnlyAccess(settings: Settings): string[] {
  const { repo, sshKey = [], sshConfig, knownHosts, enc, checkIn, caFile } = settings;
  const places = [repo, sshKey, sshConfig, knownHosts, enc, checkIn].flat();
  const mayUseCas = !caFile && places.some((place) => place?.startsWith('https:'));
  const mayUseAgent = sshHostOf(repo ?? '') !== undefined && sshKey.length === 0;
  const unused = [...(mayUseAgent ? [] : ['SSH_AUTH_SOCK']), ...(mayUseCas ? [] : CA_VARIABLES)];
  return repo ? SHELL_ONLY.filter((name) => process.env[name] && !unused.includes(name)) : [];
}

/** The parts of this shell's proxy that no setting has. */
export function shellOnlyProxy(settings: ProxySettings): ProxySettings {
  const inherited = Object.entries(inheritedProxy(process.env));
  return Object.fromEntries(inherited.filter(([key]) => settings[key as keyof ProxySettings] === undefined));
}
