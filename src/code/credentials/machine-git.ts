import { childEnvironment, type Environment } from '../../system/process/environment.js';
import { exec } from '../../system/process/process.js';
import { shellQuote } from '../../system/process/shell.js';

/** git's variables that say how to reach a server. The rest are dropped: a hook may have set GIT_DIR and its kin. */
const KEPT = /^GIT_((PROXY_)?SSL_(CA|CERT$|KEY|CIPHER|VERSION)|HTTP_|PROXY_COMMAND|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))/;

/** Dropped too, though they may be what lets plain git in. */
const WITHHELD = ['GIT_ASKPASS', 'GIT_SSL_NO_VERIFY', 'GIT_CONFIG_COUNT'];

/** The command that the machine's own git runs in place of `ssh`. */
export interface OwnSsh {
  /** The setting or variable that names it. */
  from: string;
  /** For a shell. */
  command: string;
}

/** How plain git on this machine would reach a repository. */
export interface MachineGit {
  /** The repository's address after `url.*.insteadOf`. */
  address: string;
  ssh?: OwnSsh;
  /** The file that it trusts in place of the system's CAs. */
  caBundle?: string;
}

export function inheritedGitEnvironment(): Environment {
  return Object.fromEntries(
    Object.entries(childEnvironment()).filter(([name]) => !name.startsWith('GIT_') || KEPT.test(name)),
  );
}

export function withheldVariables(): string[] {
  return WITHHELD.filter((name) => process.env[name]);
}

type Setting = [name: string, value: string];

/** As in git, the longest match counts. */
function rewritten(address: string, settings: readonly Setting[]): string {
  const rules = settings.filter(([name, prefix]) => name.startsWith('url.') && address.startsWith(prefix));
  const [rule] = rules.sort(([, a], [, b]) => b.length - a.length);
  return rule ? rule[0].slice('url.'.length, -'.insteadof'.length) + address.slice(rule[1].length) : address;
}

function ownSsh(configured: string | undefined): OwnSsh | undefined {
  const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
  if (GIT_SSH_COMMAND) return { from: 'GIT_SSH_COMMAND', command: GIT_SSH_COMMAND };
  if (configured) return { from: 'core.sshCommand', command: configured };
  return GIT_SSH ? { from: 'GIT_SSH', command: shellQuote(GIT_SSH) } : undefined;
}

/** A config that git cannot read counts as empty here. The fetch then gives git's own words for it. */
export async function readMachineGit(address: string, signal: AbortSignal): Promise<MachineGit> {
  const args = ['config', '--null', '--get-regexp', '^(core\\.sshcommand|http\\.sslcainfo|url\\..*\\.insteadof)$'];
  const { stdout } = await exec('git', args, { env: inheritedGitEnvironment(), signal, timeout: 30 });
  const settings = [...stdout.matchAll(/([^\0\n]+)\n([^\0]*)\0/g)].map(
    ([, name = '', value = '']): Setting => [name, value],
  );
  const last = new Map(settings);
  const caBundle = last.get('http.sslcainfo')?.replace(/^~(?=\/)/, childEnvironment().HOME ?? '~');
  return {
    address: rewritten(address, settings),
    ssh: ownSsh(last.get('core.sshcommand')),
    caBundle: process.env.GIT_SSL_CAINFO || caBundle,
  };
}
