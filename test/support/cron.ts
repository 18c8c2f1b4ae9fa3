import { quote, until } from './machine.js';

/** Starts the real cron as a boot would, waits for papply to end a run, and stops cron with all that it started. */
export async function bootCron(machine, root = '/') {
  const ended = async () => {
    const { stdout } = await machine.try(`chroot ${root} /usr/local/bin/papply history --json`);
    return stdout.match(/"seconds": \d/g)?.length ?? 0;
  };
  const before = await ended();
  await machine.sh(`rm -f ${root}/run/cron*.{reboot,pid}`);
  // cronie's is crond.
  const program = await machine.sh(`chroot ${root} sh -c 'ls /usr/sbin/cron*'`);
  const start = `mount -t proc -o ro proc ${root}/proc; exec chroot ${root} ${program} -f`;
  // As the first process of a namespace, it takes along any scheduled run that is sleeping through its splay.
  const cron = await machine.start(`unshare --mount --pid --fork --kill-child sh -ec ${quote(start)}`);
  try {
    await until(async () => (await machine.try(`ls ${root}/run/cron*.reboot`)).code === 0);
    await until(async () => (await ended()) > before, 120);
  } finally {
    await cron.stop('KILL');
  }
}
