import { join } from 'node:path';
import { sshHostOf } from '../../code/credentials/host-keys.js';
import { gitVersion, tooOldFor } from '../../code/git/git.js';
import type { Puppet } from '../../puppet/setup.js';
import { versionWithPatches } from '../../puppet/try-patches.js';
import { refuseIfTooOld, versionOf } from '../../puppet/version.js';
import type { Settings } from '../../settings/resolve.js';
import { withScratch } from '../../state/scratch.js';
import { dpkgIsInterrupted, REPAIR_DPKG } from '../../system/dpkg.js';
import type { Io } from '../../system/events.js';
import { which } from '../../system/process/environment.js';
import { packageManager } from '../bootstrap/package-manager.js';
import { GIT, SSH, type Tool } from '../bootstrap/tools.js';
import { type CheckResult, failed, ok, warning } from './finding.js';

const NEWEST_TESTED_PUPPET = 9;

export async function checkPuppet(puppet: Puppet, io: Io): Promise<CheckResult> {
  const { install } = puppet;
  const { executable, ruby } = install;
  const version = ruby
    ? await withScratch(io.emit, (dir) => versionWithPatches(puppet, ruby.program, join(dir, 'work'), io))
    : await versionOf(install, io.signal);
  if (!version)
    return failed(`${executable} did not print its version.`, 'Run it with --version, or reinstall Puppet.');
  refuseIfTooOld(install, version);
  const found = `Puppet ${version} at ${executable}`;
  if (Number.parseInt(version, 10) <= NEWEST_TESTED_PUPPET) return ok(found);
  const message = `${found} is newer than ${NEWEST_TESTED_PUPPET}, the newest that papply was tested with.`;
  return warning(message, 'If runs misbehave, set "stock: true".');
}

/** Has something to say only if there is a fault. */
export function checkDpkg(): CheckResult[] {
  if (!dpkgIsInterrupted()) return [];
  return [warning('dpkg was interrupted, so Puppet can install no package.', 'Fix it:', REPAIR_DPKG)];
}

function missing(program: string, { apt, dnf }: Pick<Tool, 'apt' | 'dnf'>): CheckResult {
  const command = packageManager()?.name === 'dnf' ? `dnf install ${dnf[0]}` : `apt-get install ${apt[0]}`;
  return failed(`${program} is not installed.`, 'Install it:', command);
}

/** git, and the other programs that a fetch takes. */
export async function checkGit(options: Settings, io: Io): Promise<CheckResult[]> {
  const others = [
    ...(sshHostOf(options.repo ?? '') && !which('ssh') ? [missing('ssh', SSH)] : []),
    ...(which('flock') ? [] : [missing('flock', { apt: ['util-linux'], dnf: ['util-linux'] })]),
  ];
  const git = which('git');
  if (!git) return [missing('git', GIT), ...others];
  const version = await gitVersion(io);
  if (!version) return [failed(`${git} did not print its version.`, 'Reinstall git.'), ...others];
  const tooOld =
    tooOldFor('papply', git, version, 'fetch') ??
    (options.allowedSigners ? tooOldFor('SSH signatures', git, version, 'verify') : undefined);
  return [tooOld ? failed(tooOld.message, tooOld.hint ?? '') : ok(`git ${version} at ${git}`), ...others];
}
