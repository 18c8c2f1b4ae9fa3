import { simpleGit } from 'simple-git';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { DEBUG_HINT, diskFault, Failure, type Stage } from '../../system/failure.js';
import { childEnvironment, type Environment } from '../../system/process/environment.js';
import { type ExecOptions, type ExecResult, exec } from '../../system/process/process.js';
import { lastLines } from '../../system/text/text.js';
import type { Access } from '../credentials/access.js';
import type { GitConfig } from '../credentials/https.js';
import { inheritedGitEnvironment } from '../credentials/machine-git.js';
import { gitProgram, requireGit } from './version.js';

/** These overrule the machine's git config, so that a commit gives the same files everywhere and runs nothing. */
const FIXED_CONFIG: GitConfig = [
  ['core.hooksPath', '/dev/null'],
  // To an old git, "false" would be the name of a program.
  ['core.fsmonitor', ''],
  ['core.autocrlf', 'false'],
  ['core.symlinks', 'true'],
  ['core.useReplaceRefs', 'false'],
  ['protocol.version', '2'],
  ['maintenance.auto', 'false'],
  ['gc.auto', '0'],
  ['gc.autoDetach', 'false'],
  ['fetch.recurseSubmodules', 'false'],
  // Only a pack that is kept whole reports its progress, which is how a stall is told from a slow line.
  ['fetch.unpackLimit', '1'],
];

/** As `git -c` hands settings to its children. Only git 2.31 and newer would read GIT_CONFIG_COUNT. */
export function configParameters(config: GitConfig): string {
  return config.map(([name, value]) => `'${`${name}=${value}`.replaceAll("'", "'\\''")}'`).join(' ');
}

/** The environment for git and for programs that run it. */
export function gitEnvironment(access?: Access): Environment {
  return {
    ...inheritedGitEnvironment(),
    GIT_CONFIG_PARAMETERS: configParameters([...FIXED_CONFIG, ...(access?.config ?? [])]),
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    GIT_LFS_SKIP_SMUDGE: '1',
    // Errors are told apart by their English text.
    LC_ALL: 'C.UTF-8',
    LANGUAGE: 'en',
    ...access?.env,
  };
}

/**
 * Asks a local repository something; undefined if git fails. Anything that writes or uses the network goes through
 * `tryGit` instead, which can stop git together with its ssh.
 */
export async function query(gitDir: string, args: readonly string[]): Promise<string | undefined> {
  const env = { PATH: childEnvironment().PATH, GIT_DIR: gitDir, GIT_NO_REPLACE_OBJECTS: '1' };
  try {
    const client = simpleGit({
      baseDir: gitDir,
      allowEnvironment: Object.keys(env),
      // Without this, a failure that prints nothing counts as success.
      errors: (error, { exitCode }) => error ?? (exitCode === 0 ? undefined : new Error(`exit ${exitCode}`)),
    });
    return (await client.env(env).raw([...args])).trimEnd();
  } catch (error) {
    return ignore(error);
  }
}

export interface GitOptions
  extends Pick<ExecOptions, 'cwd' | 'env' | 'timeout' | 'idleTimeout' | 'heartbeat' | 'input'> {
  io: Io;
}

export function tryGit(args: readonly string[], { io, ...options }: GitOptions): Promise<ExecResult> {
  io.emit('debug', `git ${args.join(' ')}`);
  return exec(gitProgram(), args, { env: gitEnvironment(), ...options, signal: io.signal });
}

/** Runs git on this machine's own files, and throws if it fails. */
export async function git(stage: Stage, args: readonly string[], options: GitOptions): Promise<string> {
  const { ok, stdout, stderr } = await tryGit(args, options);
  if (ok) return stdout;
  await requireGit('papply', stage, options.io.signal);
  const command = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  throw new Failure(stage, `git ${command} failed: ${lastLines(stderr)}`, diskFault(stderr) ?? { hint: DEBUG_HINT });
}
