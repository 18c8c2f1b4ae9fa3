import type { Io } from '../../system/events.js';
import { childEnvironment, which } from '../../system/process/environment.js';
import { shellQuote } from '../../system/process/shell.js';
import type { GitConfig } from '../credentials/https.js';
import type { MachineGit } from '../credentials/ssh.js';
import { inheritedGitEnvironment, tryGit } from './git.js';

/** As in git, the longest match counts. */
function rewritten(address: string, settings: GitConfig): string {
  const rules = settings.filter(([name, prefix]) => name.startsWith('url.') && address.startsWith(prefix));
  const [rule] = rules.sort(([, a], [, b]) => b.length - a.length);
  return rule ? rule[0].slice('url.'.length, -'.insteadof'.length) + address.slice(rule[1].length) : address;
}

function customSsh(configured: string | undefined): MachineGit['ssh'] {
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
  const entries = [...stdout.matchAll(/([^\0\n]+)\n([^\0]*)\0/g)];
  const settings: GitConfig = entries.map(([, name = '', value = '']) => [name, value]);
  const last = new Map(settings);
  const caBundle = last.get('http.sslcainfo')?.replace(/^~(?=\/)/, childEnvironment().HOME ?? '~');
  return {
    address: rewritten(address, settings),
    ssh: customSsh(last.get('core.sshcommand')),
    caBundle: process.env.GIT_SSL_CAINFO || caBundle,
  };
}
