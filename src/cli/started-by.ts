import { Flags } from '@oclif/core';
import { parseStartedBy, type StartedBy, type Trigger } from '../contract/started-by.js';
import { usage } from '../system/failure.js';
import { operatorName } from '../system/process/environment.js';
import { isService, ownUnit } from '../system/process/systemd.js';
import { ancestors } from '../system/process/table.js';

/** For papply itself: `fleet`, the daemon and the parent of a background run say who asked. */
export const startedByFlag = {
  'started-by': Flags.custom<StartedBy>({
    hidden: true,
    async parse(text) {
      const parsed = parseStartedBy(text);
      if (!parsed) throw usage('--started-by takes a trigger and a user, as in fleet:alice.', 'Leave it out.');
      return parsed;
    },
  })(),
};

interface RunFlags {
  'started-by'?: StartedBy;
  'at-boot'?: boolean;
  scheduled?: boolean;
  onetime?: boolean;
  color?: string;
}

export function byOperator(trigger: Trigger): StartedBy {
  return { trigger, user: operatorName() };
}

/** Goes by the variables and the parent processes, so it also holds for a cron line or a unit that papply did not write. */
function isFromSchedule(): boolean {
  if (process.env.TRIGGER_UNIT?.endsWith('.timer')) return true;
  // Before version 251, systemd does not name the timer.
  if (isService() && ownUnit() === 'papply.service') return true;
  return ancestors().some(({ name }) => /^(ana|f)?crond?$/.test(name));
}

function unattendedTrigger(flags: RunFlags): Trigger | undefined {
  if (flags['at-boot']) return 'boot';
  // "mco puppet runonce" always sends both.
  if (flags.onetime && flags.color === 'false') return 'mcollective';
  return flags.scheduled || isFromSchedule() ? 'schedule' : undefined;
}

/** Who or what started this `papply run`. */
export function whoStartedRun(flags: RunFlags): StartedBy {
  if (flags['started-by']) return flags['started-by'];
  const trigger = unattendedTrigger(flags);
  return trigger ? { trigger, user: null } : byOperator('manual');
}
