import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDir } from '../../system/files/files.js';
import { type Environment, which } from '../../system/process/environment.js';
import { exec } from '../../system/process/process.js';
import { shellJoin, shellQuote } from '../../system/process/shell.js';
import { hostPolicy, sshHostOf } from './host-keys.js';
import { enforcedOptions, includeLines, type SshPlan, sshConfigText } from './ssh-config.js';
import type { SshFiles } from './ssh-files.js';

/** How plain git on this machine would reach a repository. */
export interface MachineGit {
  /** The repository's address after `url.*.insteadOf`. */
  address: string;
  /** The shell command that it runs in place of `ssh`, and the setting or variable that names it. */
  ssh?: { command: string; from: string };
  /** The file that it trusts in place of the system's CAs. */
  caBundle?: string;
}

/** A call of OpenSSH, in two pieces of shell text, between which papply's own options go. */
interface OpenSsh {
  program: string;
  rest: string;
}

/** A socket's path holds 108 bytes, and its name and ssh's suffix add 58 to the folder's. */
const MAX_SOCKET_DIR_LENGTH = 48;

/** Undefined for a program that may not take ssh's options, such as a wrapper script. */
function asOpenSsh(command: string): OpenSsh | undefined {
  const [, program, rest = ''] = /^\s*((?:[\w./~+-]*\/)?ssh)(\s[^\n]*)?$/.exec(command) ?? [];
  return program ? { program, rest } : undefined;
}

/** ssh takes the first value of an option, so `options` overrule those of the machine's own command. */
function sshWith({ program, rest }: OpenSsh, options: readonly string[]): string {
  return `${program} ${shellJoin(options)}${rest}`;
}

/**
 * The script that git runs as its ssh. One connection serves all that go to the same user, alias and port. ssh's own
 * name for a socket leaves the alias out, so two aliases of one server would both get the key of the first.
 */
function sshScript(ssh: OpenSsh, options: readonly string[], socketDir: string): string {
  const shared = Buffer.byteLength(socketDir) <= MAX_SOCKET_DIR_LENGTH && which('sha1sum');
  if (!shared) return `exec ${sshWith(ssh, options)} "$@"\n`;
  const socket = `${shellQuote(socketDir.replaceAll('%', '%%'))}/"\${name%% *}"`;
  return [
    `name=$(while [ $# -gt 1 ]; do printf '%s\\n' "$1"; shift; done | sha1sum)`,
    `exec ${sshWith({ ...ssh, program: `${ssh.program} -S ${socket}` }, options)} "$@"\n`,
  ].join('\n');
}

interface SshSetup {
  files: SshFiles;
  machine: MachineGit;
  hostKeyFile: string;
  fetchTimeout: number;
}

/** Writes the run's SSH files into `dir`, and returns the variables that make git use them. */
export async function prepareSsh(
  { files, machine, hostKeyFile, fetchTimeout }: SshSetup,
  dir: string,
  signal: AbortSignal,
): Promise<{ env: Environment; unused: string[] }> {
  const save = (name: string, text: string): string => {
    writeFileSync(join(dir, name), text, { mode: 0o600 });
    return join(dir, name);
  };
  // The machine's own command could undo any of papply's SSH settings, so with those it has no say.
  const custom = files.config || files.knownHosts || files.keys.length > 0 ? undefined : machine.ssh;
  const command = custom?.command ?? 'ssh';
  const ssh = asOpenSsh(command);
  // git finds out by itself which options another program takes.
  if (!ssh) return { env: { GIT_SSH_COMMAND: command, GIT_SSH_VARIANT: process.env.GIT_SSH_VARIANT }, unused: [] };

  const served = files.config && save('served_config', files.config);
  const knownHosts = files.knownHosts && save('known_hosts', files.knownHosts);
  const keys = files.keys.map(({ key, certificate }, index) => {
    if (certificate) save(`key${index}-cert.pub`, certificate);
    return save(`key${index}`, key);
  });

  const alias = sshHostOf(machine.address);
  const plain = sshWith(ssh, ['-F', save('own_config', includeLines(served).join('\n'))]);
  const policy = await hostPolicy(alias, plain, signal);
  const plan: SshPlan = {
    served,
    keys,
    home: alias ? { alias, hostname: policy.hostname ?? alias } : undefined,
    knownHosts: knownHosts ? [knownHosts] : [hostKeyFile, ...policy.files],
    strict: Boolean(knownHosts) || policy.strict,
    exclusive: Boolean(knownHosts),
    stallSeconds: fetchTimeout,
  };
  // An option in the machine's own command would overrule a line in a file.
  const overruling = custom ? enforcedOptions(plan).flatMap((line) => ['-o', line]) : [];
  const script = sshScript(ssh, ['-F', save('config', sshConfigText(plan)), ...overruling], dir);
  // Through sh, since /run is often mounted noexec.
  const env = { GIT_SSH_COMMAND: shellJoin(['sh', save('ssh', script)]), GIT_SSH_VARIANT: 'ssh' };
  return { env, unused: machine.ssh && !custom ? [machine.ssh.from] : [] };
}

/** Ends the shared connections whose sockets are in `dir`. */
export async function closeConnections(dir: string): Promise<void> {
  const sockets = listDir(dir).filter((name) => /^[0-9a-f]{40}$/.test(name));
  const close = (name: string): Promise<unknown> =>
    exec('ssh', ['-F', '/dev/null', '-S', join(dir, name), '-O', 'exit', 'any'], { timeout: 5 });
  await Promise.all(sockets.map(close));
}
