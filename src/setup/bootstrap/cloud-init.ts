import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { exec, start } from '../../system/process/process.js';
import { selfCommand } from '../../system/process/self.js';
import { ownUnit, systemdIsRunning } from '../../system/process/systemd.js';
import { commandOfProcess, type ProcessInfo, processId, processTree } from '../../system/process/table.js';
import { sleep } from '../../system/time/duration.js';

const SECONDS_BETWEEN_LOOKS = 2;

/** The commands with which a manifest, or a package's script, waits for a unit or for the boot. */
const WAITERS =
  /^(\S*\/)?(systemctl .*\b(start|restart|try-restart|reload|reload-or-restart|isolate|now|wait)\b|systemd-run )|^\S+ (\S*\/)?cloud-init .*--wait/;

/** From version 24.3, one process does all of cloud-init's stages. */
export function isRunByCloudInit(): boolean {
  return systemdIsRunning() && /^cloud-(final|init-main)\.service$/.test(ownUnit() ?? '');
}

/** Whether systemd has nothing left to do before cloud-init ends. */
async function onlyCloudInitIsAtWork(): Promise<boolean> {
  const { stdout } = await exec('systemctl', ['list-jobs', '--no-legend', '--full'], { timeout: 30 });
  const [job = '', ...others] = stdout.split('\n').filter((line) => /\srunning\s*$/.test(line));
  return job.includes(' cloud-final.service ') && others.length === 0;
}

/** Resolves to a command of `pid`'s that waits for cloud-init, or to nothing once `signal` aborts. */
async function watchForDeadlock(pid: number, signal: AbortSignal): Promise<string | undefined> {
  let suspects: ProcessInfo[] = [];
  while (!signal.aborted) {
    const waiters = processTree([processId(pid)]).filter((each) => WAITERS.test(commandOfProcess(each.pid)));
    const stalled = waiters.length > 0 && (await onlyCloudInitIsAtWork()) ? waiters : [];
    const stuck = stalled.find((each) => suspects.some((suspect) => suspect.pid === each.pid));
    if (stuck) return commandOfProcess(stuck.pid).trim();
    suspects = stalled;
    await sleep(SECONDS_BETWEEN_LOOKS, signal).catch(ignore);
  }
  return undefined;
}

/**
 * A unit that is ordered after cloud-init cannot start while cloud-init waits for bootstrap, which waits for that unit.
 * So the work is done by a second papply, and this one lets cloud-init go on if it comes to that. Returns the exit code.
 */
export async function bootstrapBesideCloudInit(args: readonly string[], io: Io): Promise<number> {
  const command = selfCommand(args);
  const child = start(command.file, command.args, { ...command, stdio: ['inherit', 'inherit', 'inherit'] });
  io.signal.addEventListener('abort', () => child.process.kill('SIGTERM'));
  const ended = new AbortController();
  void child.exited.then(() => ended.abort());
  const stuck = child.process.pid && (await watchForDeadlock(child.process.pid, ended.signal));
  if (!stuck) return child.exited;
  const sequel = 'Bootstrap goes on in the background, so that cloud-init can end. "papply status" has the outcome.';
  io.emit('warning', `Puppet's command "${stuck}" waits for cloud-init, which waits for Puppet. ${sequel}`);
  child.process.unref();
  return 0;
}
