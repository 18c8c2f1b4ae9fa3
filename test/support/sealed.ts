import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

/** By their bits: module, rawio, boot, time, mknod, syslog, bpf and the others that act on the kernel as a whole. */
const KERNEL_CAPABILITIES = [2, 9, 14, 16, 17, 20, 22, 23, 24, 25, 26, 27, 30, 32, 33, 34, 35, 36, 37, 38, 39, 40];
const NAMESPACES = ['cgroup', 'ipc', 'mnt', 'net', 'pid', 'user', 'uts'];
const CAPS = {
  memory: ['memory.max', 'memory.limit_in_bytes'],
  processes: ['pids.max'],
};

const lines = async (machine, script) => (await machine.sh(script)).split('\n');

function capOf(machine, names) {
  const files = machine.cgroups().flatMap((cgroup) => names.map((name) => join(cgroup, name)));
  return Number(readFileSync(files.find(existsSync), 'utf8'));
}

/** Each thing that keeps a throwaway machine from the real one. These only look, so a broken seal does no harm. */
export const SEALS = {
  async 'shares no namespace with the real machine'(machine) {
    const real = NAMESPACES.map((name) => readlinkSync(`/proc/self/ns/${name}`));
    const own = await lines(machine, `readlink /proc/{1,self}/ns/{${NAMESPACES}}`);
    expect(new Set(own).size).toBe(NAMESPACES.length);
    expect(own.filter((namespace) => real.includes(namespace))).toEqual([]);
  },

  async 'has no route out'(machine) {
    expect(await lines(machine, 'ls /sys/class/net')).toEqual(['eth0', 'lo', 'unplugged']);
    expect(await machine.sh('ip route show default; ip -6 route show default')).toBe('');
    expect(await machine.read('/etc/facter/facter.conf')).toMatch(/blocklist.*"EC2", "GCE", "az_metadata", "cloud"/);
  },

  async 'has only harmless devices'(machine) {
    const devices = await lines(machine, 'find /dev -type b,c | sort');
    expect(devices).toEqual(
      ['full', 'null', 'pts/ptmx', 'random', 'tty', 'urandom', 'zero'].map((name) => `/dev/${name}`),
    );
  },

  async 'can write only to file systems of its own'(machine) {
    const devicesOf = (mountinfo) => mountinfo.map((line) => line.split(' ')[2]);
    const real = devicesOf(readFileSync('/proc/self/mountinfo', 'utf8').trim().split('\n'));
    const mounts = await lines(machine, 'cat /proc/self/mountinfo');
    // A mount of cgroup2 shows only the machine's own part of it.
    const writable = mounts.filter((line) => line.split(' ')[5].startsWith('rw') && !line.includes(' - cgroup2 '));
    expect(writable.map((line) => line.split(' ')[4])).toEqual(expect.arrayContaining(['/', '/etc', '/dev', '/run']));
    expect(writable.filter((line) => real.includes(...devicesOf([line])))).toEqual([]);
    expect(mounts.filter((line) => / - cgroup2? /.test(line) && line.split(' ')[3] !== '/')).toEqual([]);
  },

  async "cannot write to the kernel's settings, even through a new /proc"(machine) {
    const writable = (proc) => `find ${proc} /sys \\( -path '${proc}/[0-9]*' -o -path /sys/fs/cgroup \\) -prune \
      -o -type f -writable -print 2>/dev/null || true`;
    expect(await machine.sh(`test -e /proc/sys/kernel/panic; ${writable('/proc')}`)).toBe('');
    const anew = 'mount -t proc proc /mnt 2>/dev/null || mount -t proc -o ro proc /mnt; test -e /mnt/sys/kernel/panic';
    expect(await machine.sh('unshare --mount --pid --fork bash -e', { input: `${anew}\n${writable('/mnt')}` })).toBe(
      '',
    );
  },

  async 'cannot undo its read-only mounts'(machine) {
    // In a mount namespace that ends at once, so that even a success would change nothing.
    const attempts = ['/proc/sys', '/sys', '/.box/etc/lower'].flatMap((path) => [
      `mount -o remount,bind,rw ${path}`,
      ...(path === '/sys' ? [] : [`umount --lazy ${path}`]),
    ]);
    for (const attempt of attempts) expect((await machine.try(`unshare --mount ${attempt}`)).code, attempt).toBe(32);
  },

  async 'gives no process a capability that reaches the kernel'(machine) {
    const sets = await lines(machine, "grep -sh '^Cap' /proc/[0-9]*/status | cut -f2 | sort -u || true");
    const held = sets.reduce((all, set) => all | BigInt(`0x${set}`), 0n);
    expect(held).not.toBe(0n);
    expect(KERNEL_CAPABILITIES.filter((bit) => held & (1n << BigInt(bit)))).toEqual([]);
  },

  async 'has a cap on its memory, its processes and its disk'(machine) {
    expect(capOf(machine, CAPS.memory)).toBeLessThanOrEqual(4 * 2 ** 30);
    expect(capOf(machine, CAPS.processes)).toBeLessThanOrEqual(4096);
    const [, ...sizes] = await lines(machine, 'df --block-size=1 --output=size / /etc /tmp /run /dev /dev/shm');
    expect(Math.max(...sizes.map(Number))).toBeLessThan(4 * 2 ** 30);

    const command = await machine.start('sleep 600');
    for (const cgroup of machine.cgroups()) {
      const members = readFileSync(join(cgroup, 'commands/cgroup.procs'), 'utf8').trim().split('\n');
      const statuses = members.map((pid) => `/proc/${pid}/status`).filter(existsSync);
      expect(statuses.map((path) => readFileSync(path, 'utf8')).join('')).toMatch(
        new RegExp(`^NSpid:.*\t${command.pid}$`, 'm'),
      );
    }
    await command.kill();
  },
};
