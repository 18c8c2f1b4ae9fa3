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
    if (!existsSync(inCheckout('.cache/live/stamp')))
      throw new Error('"npm run test:ecosystem" has not built .cache/live.');
    await this.launch('live', [inCheckout('.cache/live/root'), inCheckout('.cache/mirror'), packages]);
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
    const args = [inCheckout('scripts/package.mjs'), '--fast', '--formats', 'deb', '--out', packages];
    await promisify(execFile)(process.execPath, args);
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
