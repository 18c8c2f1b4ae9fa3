import { simpleGit } from 'simple-git';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { DEBUG_HINT, diskFault, Failure, type Stage } from '../../system/failure.js';
import { childEnvironment, type Environment, which } from '../../system/process/environment.js';
import { type ExecOptions, type ExecResult, exec } from '../../system/process/process.js';
import { lastLines } from '../../system/text/text.js';
import type { GitConfig } from '../credentials/https.js';

/** What git needs to reach the site's servers. */
export interface GitAccess {
  env: Environment;
  config: GitConfig;
  /** The settings and variables that plain git would use here, and that papply does not. */
  unused: string[];
}

/** git's variables that say how to reach a server. The rest are dropped: a hook may have set GIT_DIR and its kin. */
const KEPT = /^GIT_((PROXY_)?SSL_(CA|CERT$|KEY|CIPHER|VERSION)|HTTP_|PROXY_COMMAND|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))/;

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

export function inheritedGitEnvironment(): Environment {
  return Object.fromEntries(
    Object.entries(childEnvironment()).filter(([name]) => !name.startsWith('GIT_') || KEPT.test(name)),
  );
}

/** The environment for git and for programs that run it. */
export function gitEnvironment(access?: GitAccess): Environment {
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

function gitProgram(): string {
  const program = which('git');
  if (program) return program;
  throw new Failure('fetch', 'git is not installed.', {
    hint: 'Install it with apt or dnf.',
  });
}

export interface GitOptions
  extends Pick<ExecOptions, 'cwd' | 'env' | 'timeout' | 'idleTimeout' | 'heartbeat' | 'input'> {
  io: Io;
}

/** Every git but those of `query` is started here. A non-zero exit is a result, not an error. */
export function tryGit(args: readonly string[], { io, ...options }: GitOptions): Promise<ExecResult> {
  io.emit('debug', `git ${args.join(' ')}`);
  return exec(gitProgram(), args, { env: gitEnvironment(), ...options, signal: io.signal });
}

/** Runs git on this machine's own files, and throws if it fails. */
export async function git(stage: Stage, args: readonly string[], options: GitOptions): Promise<string> {
  const { ok, stdout, stderr } = await tryGit(args, options);
  if (ok) return stdout;
  await requireGit('papply', stage, options.io);
  const command = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  throw new Failure(stage, `git ${command} failed: ${lastLines(stderr)}`, diskFault(stderr) ?? { hint: DEBUG_HINT });
}

/** The oldest git that can do each thing. */
const OLDEST = {
  papply: '2.25',
  'SHA-256 repositories': '2.29',
  'SSH signatures': '2.34',
} as const;
type GitFeature = keyof typeof OLDEST;

/** Undefined if git does not say. */
export async function gitVersion(io: Io): Promise<string | undefined> {
  const { stdout } = await tryGit(['--version'], { io, timeout: 30 });
  return /(?<!\d)\d+(\.\d+)+/.exec(stdout)?.[0];
}

/** localeCompare would do, but its first call takes longer than git does to start. */
function rankOf(version: string): number {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major * 1000 + minor;
}

/** Why this git cannot be used for `feature`, if it cannot. */
export function tooOldFor(feature: GitFeature, program: string, version: string, stage: Stage): Failure | undefined {
  if (rankOf(version) >= rankOf(OLDEST[feature])) return undefined;
  return new Failure(stage, `git ${version} at ${program} is too old for ${feature}.`, {
    hint: `Install git ${OLDEST[feature]} or newer.`,
  });
}

/** Those that were new enough. A refusal is not remembered, since a bootstrap's run may install a newer git. */
const proved = new Set<GitFeature>();

export async function requireGit(feature: GitFeature, stage: Stage, io: Io): Promise<void> {
  if (proved.has(feature)) return;
  const version = await gitVersion(io);
  const failure = version && tooOldFor(feature, gitProgram(), version, stage);
  if (failure) throw failure;
  proved.add(feature);
}
