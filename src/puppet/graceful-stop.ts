import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Emit } from '../system/events.js';
import { exec } from '../system/process/process.js';
import { shellJoin, shellQuote } from '../system/process/shell.js';
import { ownUnit } from '../system/process/systemd.js';
import { lastLines } from '../system/text/text.js';
import type { Workspace } from './workspace.js';

/** How long the current resource may take, once systemd wants the run to stop. */
export const SECONDS_TO_FINISH = 600;
/** A unit's time-out, which leaves papply a minute to record the run. */
export const UNIT_STOP_SECONDS = SECONDS_TO_FINISH + 60;

/** ruby/required/stop.rb looks for it before each resource. */
const REQUEST = 'stop';

export function askToStop(workspace: Workspace): void {
  workspace.put(REQUEST, '');
}

export function wasAskedToStop(workspace: Workspace): boolean {
  return existsSync(join(workspace.dir, REQUEST));
}

/**
 * A shutdown waits only for the main process of each unit, and then kills all others, dpkg among them. So a run gets a
 * unit that lives as long as the lock is held, whoever started the run. When it is stopped, it asks the run to stop.
 */
export async function delayShutdown(
  lockFile: string,
  workspace: Workspace,
  puppetPid: number,
  emit: Emit,
): Promise<void> {
  const onStop = `${shellJoin(['touch', join(workspace.dir, REQUEST)])} 2>/dev/null\nkill -TERM ${process.pid}`;
  // With a semicolon in it, systemd would log a complaint at each daemon-reload.
  const script = `trap ${shellQuote(onStop)} TERM\nflock --shared ${shellQuote(lockFile)} true &\nuntil wait\ndo :\ndone`;
  // Units stop in the reverse of their order. A login's scope would signal dpkg itself.
  const login = ownUnit()?.match(/.*\.scope$/) ?? [];
  const properties = [
    `After=${['network.target', 'remote-fs.target', 'dbus.service', ...login].join(' ')}`,
    'KillMode=mixed',
    `TimeoutStopSec=${UNIT_STOP_SECONDS}`,
    // needrestart passes such a unit by.
    'RefuseManualStop=yes',
    'UMask=0077',
  ];
  const args = [
    ...['--quiet', '--collect', '--no-block', `--unit=papply-run-${puppetPid}`],
    '--description=Delay a shutdown for the current Puppet resource',
    ...properties.map((property) => `--property=${property}`),
    ...['/bin/sh', '-c', script.replaceAll('$', '$$$$')],
  ];
  const { ok, stderr } = await exec('systemd-run', args, { timeout: 30 });
  if (ok) return;
  emit('debug', `A shutdown will not wait for this run: ${lastLines(stderr)}`);
  // That is how systemd refuses to start a unit once a shutdown has begun.
  if (/is destructive/.test(stderr)) process.kill(process.pid, 'SIGTERM');
}
