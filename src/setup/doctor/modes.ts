import type { Settings } from '../../settings/resolve.js';
import { sudoOnlyFiles } from '../../settings/sudo-only.js';
import { checkState } from '../../state/directories.js';
import { type Paths, privateFolders } from '../../state/paths.js';
import { orUndefined } from '../../system/best-effort.js';
import { statIfExists, textOf } from '../../system/files/files.js';
import { shellJoin } from '../../system/process/shell.js';
import { redact } from '../../system/text/text.js';
import { type CheckResult, failed, failedBy, orOk, warning } from './finding.js';

/** A failure if everyone may read this secret. A group may: Puppet's own keys belong to one. */
export function exposure(path: string, what: string): CheckResult | undefined {
  const stats = orUndefined(() => statIfExists(path));
  if (!stats || (stats.mode & (stats.isDirectory() ? 0o007 : 0o006)) === 0) return undefined;
  const mode = (stats.mode & 0o777).toString(8);
  return failed(
    `${what} ${path} is accessible to all users (mode ${mode}).`,
    'Restrict it:',
    shellJoin(['chmod', 'go-rwx', path]),
  );
}

/** It is only as secret as the addresses in it. */
function configExposure(path: string): CheckResult | undefined {
  const open = exposure(path, 'The config file');
  const text = textOf(path);
  return open && redact(text) === text ? warning(open.message, 'Restrict it:', ...open.commands) : open;
}

function stateRefusal(paths: Paths): CheckResult | undefined {
  try {
    checkState(paths);
    return undefined;
  } catch (error) {
    return failedBy(error);
  }
}

export function checkModes(options: Settings): CheckResult[] {
  const secrets = {
    'The SSH key': options.sshKey,
    'The token': options.tokenFile,
    'The check-in token': options.checkInTokenFile,
    'The key': options.clientKey,
  };
  const problems = [
    configExposure(options.configFile),
    ...Object.entries(secrets).flatMap(([what, paths]) =>
      [paths].flat().map((path) => (path?.startsWith('/') ? exposure(path, what) : undefined)),
    ),
    ...privateFolders(options.paths).map((dir) => exposure(dir, 'The folder')),
    ...sudoOnlyFiles(options).map((each): CheckResult => ({ ...failedBy(each), result: 'warning' })),
    stateRefusal(options.paths),
  ];
  return orOk(
    problems.flatMap((problem) => problem ?? []),
    'The config, the keys and the state are private',
  );
}
