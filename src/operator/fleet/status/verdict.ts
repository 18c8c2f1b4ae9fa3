import type { HealthState } from '../../../state/nagios.js';
import { succeeded } from '../result.js';
import { CONDITIONS, type Condition, type Machine } from './machine.js';

export const needsLook = ({ check }: Machine): boolean => check.state !== 'OK';

/** A machine with several conditions counts in each. */
export function countsOf(machines: readonly Machine[]): [Condition, number][] {
  return CONDITIONS.map((each) => [each, machines.filter(({ conditions }) => conditions.includes(each)).length]);
}

/** The worst of the machines. One that has not run yet is a warning: UNKNOWN would hide the others. */
export function fleetState(machines: readonly Machine[]): HealthState {
  if (machines.length === 0) return 'UNKNOWN';
  if (machines.some(({ check }) => check.state === 'CRITICAL')) return 'CRITICAL';
  return machines.some(needsLook) ? 'WARNING' : 'OK';
}

/** Whether there is a machine, and each has answered and has not failed. With `staleCounts`, old word is no answer. */
export function allWell(machines: readonly Machine[], staleCounts: boolean): boolean {
  return machines.length > 0 && machines.every((each) => succeeded(each) && !(staleCounts && each.stale));
}
