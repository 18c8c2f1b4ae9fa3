import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { accountHome } from '../../system/process/environment.js';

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
  keys: readonly string[];
  /** The control repository's server, if that is reached over SSH. */
  home?: { alias: string; hostname: string };
  /** New keys are added to the first. */
  knownHosts: readonly string[];
  /** Accept no key that is not on file. */
  strict: boolean;
  /** Trust no key but those in `knownHosts`. */
  exclusive: boolean;
  stallSeconds: number;
}

const quoted = (path: string): string => `"${path.replace(/["\\]/g, '\\$&')}"`;
const literal = (path: string): string => quoted(path.replaceAll('%', '%%'));

/** Includes the configs that ssh reads after papply's own. */
export function includeLines(served?: string): string[] {
  const paths = [served ?? join(accountHome(), '.ssh/config'), '/etc/ssh/ssh_config'];
  return paths.filter((path) => existsSync(path)).map((path) => `Include ${quoted(path)}`);
}

/** What holds for every ssh of a run, whatever the machine's own setup says. */
export function enforcedOptions(plan: SshPlan): string[] {
  return [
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
    // The script that git calls names a socket. A shared connection closes by itself if papply is killed.
    'ControlPath none',
    'ControlMaster auto',
    'ControlPersist 20',
  ];
}

/** ssh tries these only while no config names a key. */
const USUAL_KEYS = ['id_rsa', 'id_ecdsa', 'id_ed25519'];

/** A name as a pattern for Match, in which an odd character stands for any. */
const pattern = (name: string): string => name.replace(/[^\w.:-]/g, '?');

/**
 * The lines for before and after the included configs. A git server goes by the first key that it knows, so the deploy
 * keys come first only for the control repository's own alias. Any other name gets them after the keys that it has.
 */
function keyLines({ keys, home }: SshPlan): [before: string[], after: string[]] {
  if (keys.length === 0) return [[], []];
  const offer = (files: readonly string[]): string[] => files.map((file) => `IdentityFile ${literal(file)}`);
  const usual = USUAL_KEYS.map((name) => join(accountHome(), '.ssh', name)).filter((path) => existsSync(path));
  // Without this, an agent's keys come before any file.
  const onlyNamed = 'IdentitiesOnly yes';
  const others = offer([...keys, ...usual]);
  if (!home) return [[onlyNamed], others];
  return [
    [`Match originalhost ${pattern(home.alias)}`, ...offer(keys), onlyNamed, 'Match all'],
    [`Match !originalhost ${pattern(home.alias)}`, ...others, `Match host ${pattern(home.hostname)}`, onlyNamed],
  ];
}

/**
 * The config for every ssh of a run. ssh takes the first value that it meets, so the restraints overrule the included
 * files. They are in a file, not in -o options, because only a file reaches the ssh that ProxyJump starts.
 */
export function sshConfigText(plan: SshPlan): string {
  const [before, after] = keyLines(plan);
  return `${[...enforcedOptions(plan), ...before, ...includeLines(plan.served), ...after].join('\n')}\n`;
}
