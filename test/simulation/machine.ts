// A machine: its clocks, its disk, papply's state on it, and what Puppet does there.
import { EMPTY_TALLY } from '../../src/rules/evidence.js';
import { applyEvent, EMPTY_LEDGER } from '../../src/state/ledger/ledger.js';
import { MANIFESTS } from './code.js';

export const INTERVAL = 1800;
const EPOCH = Date.UTC(2027, 0, 1);

export const milliseconds = (seconds) => EPOCH + seconds * 1000;

export class Machine {
  /** The seconds by which its clock is ahead. */
  skew = 0;
  /** What becomes of its check-ins, unless they arrive. */
  mishap;
  /** What goes wrong in its next run by no fault of the code. */
  accident;
  isCutOff = false;
  /** The version of each file that Puppet has put in place, and those that a run has once stopped short of. */
  disk = {};
  met = [];
  /** As in the state directory. No part is changed in place, so a clone can share them. */
  state = { ledger: EMPTY_LEDGER, tally: EMPTY_TALLY, runs: [], marker: null, pin: null, disabled: null };

  /** `hardware` decides which faults it meets, and outlasts a reinstall. */
  constructor(world, name, hardware, autoRollback) {
    Object.assign(this, { world, name, hardware, autoRollback });
    this.id = world.machines.push(this).toString(16).padStart(8, '0');
    this.boot();
  }

  toString = () => `${this.name}#${Number.parseInt(this.id, 16)}`;

  boot() {
    this.isUp = true;
    this.boots = (this.boots ?? 0) + 1;
    this.bootedAt = this.world.now;
  }

  now = () => milliseconds(this.world.now + this.skew);
  clock = (later = 0) => new Date(this.now() + later * 1000).toISOString();
  uptime = () => ({
    boot: `${this.id}-${this.boots}`,
    seconds: this.world.now - this.bootedAt,
    clock: this.now() / 1000,
  });

  enter(event) {
    this.state.ledger = applyEvent(this.state.ledger, event);
  }

  clone(hardware) {
    const twin = new Machine(this.world, this.name, hardware, this.autoRollback);
    return Object.assign(twin, { state: { ...this.state }, disk: { ...this.disk }, met: [...this.met] });
  }

  #faultOf = (version) => this.world.code.faultOf(version, this.hardware);

  /** The files that make its health check fail. */
  unhealthyFiles = () => MANIFESTS.filter((file) => this.#faultOf(this.disk[file])?.endsWith('breaks the check'));

  compileErrorIn = ({ tree }) => MANIFESTS.find((file) => this.#faultOf(tree[file]) === 'does not compile');

  /**
   * Applies a commit. Each file has a service, which is refreshed only when the file changes. `failures` are the commit's
   * own, and `isKilled` says that papply did not outlive Puppet.
   */
  puppet({ tree }) {
    const { accident } = this;
    this.accident = undefined;
    const report = { changes: [], refreshes: [], failures: [], failed: 0, completed: true };
    const fail = (file, kind) => {
      if (kind) report.failures.push({ file, kind });
      report.failed++;
    };
    for (const file of MANIFESTS) {
      const [version, mishap] = [tree[file], accident?.file === file ? accident.kind : undefined];
      const fault = this.#faultOf(version);
      if (mishap === 'a kill') return { ...report, isKilled: true };
      if (mishap === 'a crash of Puppet') return { ...report, completed: false };
      if (fault === 'hangs' || fault === 'kills the machine') {
        fail(file, fault);
        this.isUp = fault === 'hangs';
        return { ...report, isKilled: true };
      }
      const stopsShort = fault === 'stops short, then breaks the check' && !this.met.includes(version);
      if (stopsShort) this.met.push(version);
      if (fault === 'fails' || stopsShort) fail(file, 'fails');
      else if (mishap === 'a failed resource') fail(file);
      else if (this.disk[file] !== version) {
        this.disk[file] = version;
        report.changes.push({ resource: `File[${file}]`, property: 'content', status: 'success', message: '' });
        const fails = fault === 'fails to refresh' || mishap === 'a failed refresh';
        if (fails) fail(file, fault === 'fails to refresh' && fault);
        report.refreshes.push({ resource: `Service[${file}]`, status: fails ? 'failure' : 'success', triggers: [] });
      }
    }
    return report;
  }
}
