import type { Emit } from '../system/events.js';
import { exec } from '../system/process/process.js';
import { shellJoin, shellQuote } from '../system/process/shell.js';
import { ownUnit } from '../system/process/systemd.js';
import { lastLines } from '../system/text/text.js';
import { stopRequest, UNIT_STOP_SECONDS } from './gentle-stop.js';
import type { Workspace } from './workspace.js';

/**
 * A shutdown waits only for the main process of each unit, and then kills all others, dpkg among them. So a run gets a
 * unit that lives as long as the lock is held, whoever started the run. When it is stopped, it asks the run to stop.
 */
export async function holdUpShutdown(
  lockFile: string,
  workspace: Workspace,
  puppetPid: number,
  emit: Emit,
): Promise<void> {
  const onStop = `${shellJoin(['touch', stopRequest(workspace)])} 2>/dev/null\nkill -TERM ${process.pid}`;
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
    '--description=Hold up a shutdown for the Puppet resource in hand',
    ...properties.map((property) => `--property=${property}`),
    ...['/bin/sh', '-c', script.replaceAll('$', '$$$$')],
  ];
  const { ok, stderr } = await exec('systemd-run', args, { timeout: 30 });
  if (ok) return;
  emit('debug', `A shutdown will not wait for this run: ${lastLines(stderr)}`);
  // That is how systemd refuses to start a unit once a shutdown has begun.
  if (/is destructive/.test(stderr)) process.kill(process.pid, 'SIGTERM');
}
