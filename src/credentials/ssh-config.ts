import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { accountHome } from '../system/environment.js';

/** Directives that only say where and as whom to connect. Others can run commands, load code or weaken checks. */
const PLAIN_DIRECTIVES = new Set(
  `host hostname user port identityfile identitiesonly addressfamily compression connecttimeout connectionattempts
   serveraliveinterval serveralivecountmax tcpkeepalive preferredauthentications pubkeyauthentication
   passwordauthentication batchmode`.split(/\s+/),
);

/** Keeps the plain connection directives of a config that nothing vouches for, and names the rest. */
export function plainDirectives(text: string): { text: string; dropped: string[] } {
  const dropped = new Set<string>();
  let inMatch = false;
  const lines = text.split('\n').map((line) => {
    if (line === '' || line.startsWith('#')) return '';
    const name = /^[^\s=]*/.exec(line)?.[0] ?? '';
    const directive = name.toLowerCase();
    // What stands under a dropped Match must not fall to the Host above it.
    if (directive === 'match' || directive === 'host') inMatch = directive === 'match';
    // The machine's own config can put a host or user name into a shell command.
    const harmless = PLAIN_DIRECTIVES.has(directive) && !/[`$;|&<>()\\']/.test(line);
    if (!harmless) dropped.add(name);
    return harmless && !inMatch ? line : '';
  });
  return { text: lines.join('\n'), dropped: [...dropped] };
}

export interface SshPlan {
  /** The site's SSH config. With none, the user's own is read. */
  served?: string;
  key?: string;
  /** New keys are added to the first. */
  knownHosts: readonly string[];
  /** Accept no key that is not on file. */
  strict: boolean;
  /** Trust no key but those in `knownHosts`. */
  exclusive: boolean;
  socketDir: string;
  stallSeconds: number;
}

const quoted = (path: string): string => `"${path.replace(/["\\]/g, '\\$&')}"`;
const literal = (path: string): string => quoted(path.replaceAll('%', '%%'));

/** A socket's path holds 108 bytes, and ssh adds 58 to the folder's. */
const LONGEST_SOCKET_DIR = 48;

/** The configs that papply reads after its own. */
export function inheritedConfigs(served?: string): string[] {
  return [served ?? join(accountHome(), '.ssh/config'), '/etc/ssh/ssh_config'].filter((path) => existsSync(path));
}

export function includeLines(paths: readonly string[]): string[] {
  return paths.map((path) => `Include ${quoted(path)}`);
}

/**
 * The config for every ssh of a run. ssh takes the first value that it meets, so these lines overrule the included
 * files. They are in a file, not in -o options, because only a file reaches the ssh that ProxyJump starts.
 */
export function sshConfigText(plan: SshPlan): string {
  const shared = Buffer.byteLength(plan.socketDir) <= LONGEST_SOCKET_DIR;
  const lines = [
    'BatchMode yes',
    'AddKeysToAgent no',
    'ForwardAgent no',
    'LogLevel ERROR',
    'UpdateHostKeys no',
    'HashKnownHosts no',
    'CheckHostIP no',
    `StrictHostKeyChecking ${plan.strict ? 'yes' : 'accept-new'}`,
    `UserKnownHostsFile ${plan.knownHosts.map(literal).join(' ')}`,
    ...(plan.exclusive ? ['GlobalKnownHostsFile /dev/null', 'VerifyHostKeyDNS no'] : []),
    'NoHostAuthenticationForLocalhost no',
    `ConnectTimeout ${plan.stallSeconds}`,
    `ServerAliveInterval ${Math.ceil(plan.stallSeconds / 2)}`,
    // One connection serves the whole run. It closes by itself if papply is killed.
    `ControlPath ${shared ? literal(plan.socketDir).replace(/"$/, '/%C"') : 'none'}`,
    'ControlMaster auto',
    'ControlPersist 20',
    ...(plan.key ? [`IdentityFile ${literal(plan.key)}`, 'IdentitiesOnly yes'] : []),
    ...includeLines(inheritedConfigs(plan.served)),
  ];
  return `${lines.join('\n')}\n`;
}
