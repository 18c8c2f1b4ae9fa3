import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from './workspace.js';

/** How long the resource in hand may take, once systemd wants the run to stop. */
export const SECONDS_TO_FINISH = 600;
/** A unit's time-out, which leaves papply a minute to record the run. */
export const UNIT_STOP_SECONDS = SECONDS_TO_FINISH + 60;

/** ruby/required/stop.rb looks for it before each resource. */
const REQUEST = 'stop';

export function askToStop(workspace: Workspace): void {
  workspace.put(REQUEST, '');
}

export function stopRequest({ dir }: Workspace): string {
  return join(dir, REQUEST);
}

export function wasAskedToStop(workspace: Workspace): boolean {
  return existsSync(stopRequest(workspace));
}
