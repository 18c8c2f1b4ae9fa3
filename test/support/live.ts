import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { Machine, quote, until } from './machine.js';
import { SEALS } from './sealed.js';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const REPO = '--repo git://localhost/puppet --allow-http';

const GIT_SERVER = `[Unit]
ConditionPathExists=!/srv/out/offline
[Service]
ExecStart=/usr/bin/git daemon --export-all --reuseaddr --listen=127.0.0.1 --base-path=/srv/git
[Install]
WantedBy=multi-user.target
`;

/** A throwaway machine with a live systemd and no route out. */
export class LiveMachine extends Machine {
  /** `packages` is a folder, which the machine sees at /srv/packages. */
  async powerOn(packages) {
    const root = process.env.BOX_ROOT || inCheckout('.cache/live/root');
    if (!existsSync(join(root, '../stamp'))) throw new Error('"npm run test:ecosystem" has not built .cache/live.');
    await this.launch('live', [root, inCheckout('.cache/mirror'), packages]);
    await this.bootAfter(this.boots - 1, 60);
  }

  /** Waits until a boot later than number `old` is far enough along to take commands. */
  async bootAfter(old, seconds = 120) {
    // A shutdown would wait for a command that came in meanwhile.
    const isUp = async () => this.boots > old && (await this.try('systemctl -q is-active basic.target')).code === 0;
    await until(isUp, seconds).catch(() => {
      throw new Error(`The machine did not boot. ${this.console.slice(-1000).trim()}`);
    });
  }

  /** Shuts down in order, and boots again. `meanwhile` is done once the shutdown has been asked for. */
  async reboot(meanwhile = async () => {}) {
    const old = this.boots;
    await this.try('systemctl --no-block reboot');
    await meanwhile();
    await this.bootAfter(old);
  }

  /** Plugs this machine's cable into a bridge on `hub`. Neither gains a route out. It lasts until either reboots. */
  async plugInto(hub: LiveMachine, port: string) {
    const move = ['ip', 'link', 'set', 'unplugged', 'netns', `${hub.held}/ns/net`, 'name', port];
    if (hub === this) await this.sh(`ip link set unplugged name ${port}`);
    else await promisify(execFile)('nsenter', [`--net=${this.held}/ns/net`, ...move]);
    await hub.sh(`ip link show switch || ip link add switch up type bridge; ip link set ${port} master switch up`);
  }

  /** Commits `manifest` to the repository that REPO names, and returns the commit's id. */
  push(manifest) {
    return this.sh(`cd /srv/git/puppet; printf %s ${quote(manifest)} >manifests/site.pp
      git add -A; git -c user.name=Admin -c user.email=admin@example.test commit -q --allow-empty -m Change
      git rev-parse HEAD`);
  }

  /** Waits until `count` runs have ended, and gives the records of all, the oldest first. */
  async runs(count) {
    const ended = 'cat /var/lib/papply/history/*.json | grep -c \'^  "id"\'';
    await until(async () => Number((await this.try(ended)).stdout) >= count, 150);
    return (await this.papply('history --json')).json.reverse();
  }
}

/** Builds papply's .deb into the folder `packages`. */
function buildDeb(packages: string) {
  const args = [inCheckout('scripts/package.mjs'), '--fast', '--formats', 'deb', '--out', packages];
  return promisify(execFile)(process.execPath, args);
}

/** Gives the tests of one file a live machine for each list of host names, with papply's .deb and sshd, on one closed network. */
export function useLiveNetwork(...names: string[][]) {
  const machines = names.map(() => new LiveMachine());
  const packages = mkdtempSync(join(tmpdir(), 'papply-live-'));
  const address = (index: number) => `192.0.2.${11 + index}`;
  const hosts = names.map((aliases, index) => `${address(index)} ${aliases.join(' ')}\n`).join('');

  async function setUp(machine: LiveMachine, index: number, deb: Promise<unknown>) {
    await machine.powerOn(packages);
    await machine.write('/etc/hosts', `127.0.0.1 localhost\n${hosts}`);
    await machine.sh(`hostname ${names[index][0]}; hostname >/etc/hostname
      ip address flush dev eth0; ip address add ${address(index)}/24 dev eth0
      apt-get update; DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get install -y openssh-server ca-certificates`);
    await deb;
    await machine.sh('dpkg -i /srv/packages/*.deb');
  }

  beforeAll(async () => {
    const deb = buildDeb(packages);
    await Promise.all([deb, ...machines.map((machine, index) => setUp(machine, index, deb))]);
    for (const [index, machine] of machines.entries()) await machine.plugInto(machines[0], `port${index}`);
  });
  afterAll(async () => {
    await Promise.all(machines.map((machine) => machine.destroy()));
    rmSync(packages, { recursive: true });
  });
  return machines;
}

/** Gives each test of one file a newly booted machine, with papply's .deb installed and a git server. */
export function useLiveMachine() {
  const machine = new LiveMachine();
  const packages = mkdtempSync(join(tmpdir(), 'papply-live-'));

  beforeAll(async () => {
    // The tests reboot it, so none runs unless it is sealed.
    await machine.powerOn(packages);
    try {
      for (const check of Object.values(SEALS)) await check(machine);
    } finally {
      await machine.destroy();
    }
    await buildDeb(packages);
  });
  beforeEach(async () => {
    await machine.powerOn(packages);
    await machine.write('/etc/systemd/system/git.service', GIT_SERVER);
    await machine.sh(`git init -q -b master /srv/git/puppet; mkdir /srv/git/puppet/manifests
      systemctl enable --now git.service; dpkg -i /srv/packages/*.deb`);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail')
      console.error((await machine.try('journalctl --no-pager | grep -iE "papply|cloud|cron" | tail -40')).output);
    await machine.destroy();
  });
  afterAll(() => rmSync(packages, { recursive: true }));
  return machine;
}
