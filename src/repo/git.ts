import { simpleGit } from 'simple-git';
import type { Access } from '../credentials/access.js';
import type { GitConfig } from '../credentials/https.js';
import { childEnvironment, type Environment, which } from '../system/environment.js';
import type { Io } from '../system/events.js';
import { diskCure, Failure, type Stage } from '../system/failure.js';
import { passOver } from '../system/passed-over.js';
import { type ExecOptions, type ExecResult, exec } from '../system/process.js';
import { lastLines } from '../system/text.js';

/** These overrule the machine's git config, so that a commit gives the same files everywhere and runs nothing. */
const FIXED_CONFIG: GitConfig = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
  ['core.autocrlf', 'false'],
  ['core.symlinks', 'true'],
  ['core.useReplaceRefs', 'false'],
  ['protocol.version', '2'],
  ['maintenance.auto', 'false'],
  ['gc.autoDetach', 'false'],
  ['fetch.recurseSubmodules', 'false'],
  // Only a pack that is kept whole reports its progress, which is how a stall is told from a slow line.
  ['fetch.unpackLimit', '1'],
];

/** The environment for git and for programs that run it. GIT_DIR and its kin are dropped: a hook may have set them. */
export function gitEnvironment(access?: Access): Environment {
  const kept = Object.entries(childEnvironment()).filter(
    ([name]) => !/^GIT_(?!SSL_CA|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))/.test(name),
  );
  const config = [...FIXED_CONFIG, ...(access?.config ?? [])];
  const numbered = config.flatMap(([name, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, name],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...Object.fromEntries([...kept, ...numbered]),
    GIT_CONFIG_COUNT: String(config.length),
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    GIT_LFS_SKIP_SMUDGE: '1',
    // Errors are told apart by their English text.
    LC_ALL: 'C.UTF-8',
    LANGUAGE: 'en',
    ...access?.env,
  };
}

function gitProgram(): string {
  const program = which('git');
  if (program) return program;
  throw new Failure('fetch', 'git is not installed.', {
    hint: 'Install it with apt or dnf, or run "papply bootstrap".',
  });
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
    return passOver(error);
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
  const hint = diskCure(stderr) ?? 'Run with --debug for details.';
  throw new Failure(
    stage,
    `git ${args.find((word) => /^[a-z-]+$/.test(word) && word[0] !== '-')} failed: ${lastLines(stderr)}`,
    { hint },
  );
}
