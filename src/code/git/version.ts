import { Failure, type Stage } from '../../system/failure.js';
import { which } from '../../system/process/environment.js';
import { exec } from '../../system/process/process.js';

/** The oldest git that can do each thing. */
const OLDEST = {
  papply: '2.25',
  'SHA-256 repositories': '2.29',
  'SSH signatures': '2.34',
} as const;
export type GitFeature = keyof typeof OLDEST;

export function gitProgram(): string {
  const program = which('git');
  if (program) return program;
  throw new Failure('fetch', 'git is not installed.', {
    hint: 'Install it with apt or dnf, or run "papply bootstrap".',
  });
}

/** Undefined if the program does not say. */
export async function gitVersion(program: string, signal: AbortSignal): Promise<string | undefined> {
  const { stdout } = await exec(program, ['--version'], { signal, timeout: 30 });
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

export async function requireGit(feature: GitFeature, stage: Stage, signal: AbortSignal): Promise<void> {
  if (proved.has(feature)) return;
  const program = gitProgram();
  const version = await gitVersion(program, signal);
  const failure = version && tooOldFor(feature, program, version, stage);
  if (failure) throw failure;
  proved.add(feature);
}
