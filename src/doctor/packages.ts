import { dpkgIsInterrupted, MEND_DPKG } from '../system/dpkg.js';
import { type CheckResult, warning } from './finding.js';

/** Has something to say only if there is a fault. */
export function checkDpkg(): CheckResult[] {
  if (!dpkgIsInterrupted()) return [];
  return [warning('dpkg was interrupted, so Puppet can install no package.', 'Mend it:', MEND_DPKG)];
}
