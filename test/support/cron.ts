import { until } from './machine.js';

/** Starts the real cron as a boot would, waits for papply to end a run, and stops cron with all that it started. */
export async function bootCron(machine, root = '/') {
  const ended = async () => {
    const { stdout } = await machine.try(`chroot ${root} /usr/local/bin/papply history --json`);
    return stdout.match(/"seconds": \d/g)?.length ?? 0;
  };
  const before = await ended();
  await machine.sh(`rm -f ${root}/run/crond.reboot ${root}/run/crond.pid`);
  // As the first process of a namespace, it takes along any scheduled run that is sleeping through its splay.
  const cron = await machine.start(`unshare --pid --fork --kill-child --mount-proc --root=${root} /usr/sbin/cron -f`);
  try {
    await until(() => machine.exists(`${root}/run/crond.reboot`));
    await until(async () => (await ended()) > before, 120);
  } finally {
    await cron.kill('KILL');
    await cron.ended();
  }
}
