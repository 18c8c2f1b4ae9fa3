// A check-in that the accepted key did not sign can speak against a commit, and never for it.
import type { MachineState } from './machine-state.js';

/** What the node list says of a check-in. It is `unchecked` if it is signed, and there is no list to ask. */
export type Acceptance = 'accepted' | 'waiting' | 'other-key' | 'other-name' | 'unchecked';

/** Neither is set at a site with no list. */
export interface Listed {
  acceptance?: Acceptance;
  pool?: string;
}

export const UNVERIFIED: Partial<Record<Acceptance, string>> = {
  'other-key': 'its accepted key did not sign its check-in, so its true state is unknown',
  'other-name': 'it is not accepted, and signs with a key that belongs to another name',
  waiting: 'it is not accepted on the node list',
};

export const isUnverified = ({ acceptance }: Listed): boolean => acceptance !== undefined && acceptance in UNVERIFIED;

/** The state of a machine, less all the good that an unverified check-in says of it. */
export function believed(state: MachineState, { acceptance }: Listed): MachineState {
  const reason = acceptance && UNVERIFIED[acceptance];
  if (!reason) return state;
  const { conditions, check, progress } = state;
  // The accepted machine has not been heard, which is as bad as silence.
  const isUnheard = acceptance === 'other-key';
  const others = conditions.filter((each) => each !== 'fine');
  if (isUnheard && !others.includes('silent')) others.splice(Number(others[0] === 'failing'), 0, 'silent');
  return {
    ...state,
    ...(isUnheard && { lastActiveAt: null }),
    conditions: ['unverified', ...others],
    progress: progress === 'applied' ? 'not-yet' : progress,
    check: {
      state: isUnheard || check.state === 'CRITICAL' ? 'CRITICAL' : 'WARNING',
      reasons: [reason, ...check.reasons],
    },
  };
}

/** Whether its silence is all that is wrong with it, as when a pool has shrunk. A clock that is ahead gives no age. */
export function endedWell({ status, stale, age, check }: MachineState): boolean {
  return stale && Boolean(age) && check.reasons.length === 1 && status.current?.good === true;
}
