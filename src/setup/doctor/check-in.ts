import type { CheckInOptions } from '../../agent/check-in/check-in.js';
import { identify } from '../../agent/check-in/identity.js';
import { send } from '../../agent/check-in/send.js';
import { clockTime } from '../../contract/hold.js';
import type { Puppet } from '../../puppet/setup.js';
import { readCheckInNote } from '../../state/check-in.js';
import { readStatus } from '../../state/status.js';
import { STORE_SECONDS } from '../../store/store.js';
import { type CheckResult, ok, warning } from './finding.js';

/** Only a real check-in shows that the store takes one. It tells nothing that the next would not. */
export async function checkStore(puppet: Puppet | undefined, options: CheckInOptions): Promise<CheckResult[]> {
  const { checkIn: store, paths } = options;
  if (!store) return [];
  const note = readCheckInNote(paths);
  const identity = await identify(options.certname, puppet, note?.identity);
  await send(store, { status: readStatus(paths, puppet?.paths), identity, seconds: STORE_SECONDS }, options);
  const taken = ok(`${store} took a check-in of ${identity.certname}`);
  if (!note?.state.error) return [taken];
  const message = `The last one before it failed, at ${clockTime(note.state.at)}: ${note.state.error}`;
  return [
    taken,
    warning(message, 'If the next run fails to check in too, compare its flags and its proxy with these.'),
  ];
}
