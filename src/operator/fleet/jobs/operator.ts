import { startedByArgument } from '../../../contract/started-by.js';
import type { Status } from '../../../contract/status.js';
import { operatorName } from '../../../system/process/environment.js';
import { isFirstRelease } from '../too-old.js';

/** Tells a host who is at the controller, since it sees only the login. 1.0.0 has no such flag. */
export function operatorArgs(status: Status): string[] {
  return isFirstRelease(status) ? [] : [startedByArgument({ trigger: 'fleet', user: operatorName() })];
}
