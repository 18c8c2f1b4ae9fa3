import { type Environment, which } from '../../system/process/environment.js';
import { shellJoin, shellQuote } from '../../system/process/shell.js';

/** The command that the machine's own git runs in place of `ssh`. */
export interface CustomSsh {
  /** The setting or variable that names it. */
  from: string;
  /** For a shell. */
  command: string;
}

/** A call of OpenSSH, in two pieces of shell text, between which papply's own options go. */
export interface OpenSsh {
  program: string;
  rest: string;
}

/** A socket's path holds 108 bytes, and its name and ssh's suffix add 58 to the folder's. */
const MAX_SOCKET_DIR_LENGTH = 48;

/** Undefined for a program that may not take ssh's options, such as a wrapper script. */
export function asOpenSsh(own: CustomSsh | undefined): OpenSsh | undefined {
  const [, program, rest = ''] = /^\s*((?:[\w./~+-]*\/)?ssh)(\s[^\n]*)?$/.exec(own?.command ?? 'ssh') ?? [];
  return program ? { program, rest } : undefined;
}

/** ssh takes the first value of an option, so `options` overrule those of the machine's own command. */
export function sshWith({ program, rest }: OpenSsh, options: readonly string[]): string {
  return `${program} ${shellJoin(options)}${rest}`;
}

/**
 * The script that git runs as its ssh. One connection serves all that go to the same user, alias and port. ssh's own
 * name for a socket leaves the alias out, so two aliases of one server would both get the key of the first.
 */
export function sshScript(ssh: OpenSsh, options: readonly string[], socketDir: string): string {
  const shared = Buffer.byteLength(socketDir) <= MAX_SOCKET_DIR_LENGTH && which('sha1sum');
  if (!shared) return `exec ${sshWith(ssh, options)} "$@"\n`;
  const socket = `${shellQuote(socketDir.replaceAll('%', '%%'))}/"\${name%% *}"`;
  return [
    `name=$(while [ $# -gt 1 ]; do printf '%s\\n' "$1"; shift; done | sha1sum)`,
    `exec ${sshWith({ ...ssh, program: `${ssh.program} -S ${socket}` }, options)} "$@"\n`,
  ].join('\n');
}

/** Through sh, since /run is often mounted noexec. */
export function throughScript(script: string): Environment {
  return { GIT_SSH_COMMAND: shellJoin(['sh', script]), GIT_SSH_VARIANT: 'ssh' };
}

/** git finds out by itself which options such a program takes. */
export function throughOwn({ command }: CustomSsh): Environment {
  return { GIT_SSH_COMMAND: command, GIT_SSH_VARIANT: process.env.GIT_SSH_VARIANT };
}
