import type { Io } from '../../system/events.js';
import { childEnvironment, which } from '../../system/process/environment.js';
import { shellQuote } from '../../system/process/shell.js';
import type { CustomSsh } from '../credentials/ssh.js';
import { inheritedGitEnvironment, tryGit } from './git.js';

/** papply drops these, though they may be what lets plain git in. */
const WITHHELD = ['GIT_ASKPASS', 'GIT_SSL_NO_VERIFY', 'GIT_CONFIG_COUNT'];

/** How plain git on this machine would reach a repository. */
interface MachineGit {
  /** The repository's address after `url.*.insteadOf`. */
  address: string;
  ssh?: CustomSsh;
  /** The file that it trusts in place of the system's CAs. */
  caBundle?: string;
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

function customSsh(configured: string | undefined): CustomSsh | undefined {
  const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
  if (GIT_SSH_COMMAND) return { from: 'GIT_SSH_COMMAND', command: GIT_SSH_COMMAND };
  if (configured) return { from: 'core.sshCommand', command: configured };
  return GIT_SSH ? { from: 'GIT_SSH', command: shellQuote(GIT_SSH) } : undefined;
}

/** A config that git cannot read counts as empty here. The fetch then gives git's own words for it. */
export async function readMachineGit(address: string, io: Io): Promise<MachineGit> {
  const args = ['config', '--null', '--get-regexp', '^(core\\.sshcommand|http\\.sslcainfo|url\\..*\\.insteadof)$'];
  // A folder whose modules all come from a Forge needs no git.
  const stdout = which('git') ? (await tryGit(args, { io, env: inheritedGitEnvironment(), timeout: 30 })).stdout : '';
  const settings = [...stdout.matchAll(/([^\0\n]+)\n([^\0]*)\0/g)].map(
    ([, name = '', value = '']): Setting => [name, value],
  );
  const last = new Map(settings);
  const caBundle = last.get('http.sslcainfo')?.replace(/^~(?=\/)/, childEnvironment().HOME ?? '~');
  return {
    address: rewritten(address, settings),
    ssh: customSsh(last.get('core.sshcommand')),
    caBundle: process.env.GIT_SSL_CAINFO || caBundle,
  };
}
