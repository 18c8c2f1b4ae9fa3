// The check-in store, in memory. papply's own code makes the text, and reads it.
import { statusForStore } from '../../src/agent/check-in/content.js';
import { CHECK_IN_FORMAT } from '../../src/contract/check-in.js';
import { pinInForce } from '../../src/contract/hold.js';
import { isRealRun } from '../../src/contract/run-record.js';
import { reportIn, resultFrom } from '../../src/operator/fleet/status/from-store.js';
import { evidenceIn } from '../../src/rules/evidence.js';
import { asKilled } from '../../src/state/history/marker.js';
import { killedRunFacts, ledgerFacts, runFacts } from '../../src/state/status-facts.js';
import { checkInText } from '../../src/store/check-in-file.js';
import { fileName, parseFileName } from '../../src/store/names.js';
import { readName } from '../../src/store/one-name.js';
import { INTERVAL, milliseconds } from './machine.js';

const { signal } = new AbortController();

function statusOf({ ledger, tally, runs, marker, pin, disabled }, now, isRunning) {
  const status = {
    ...runFacts(runs.filter(isRealRun), [], ({ record }) => record),
    ...ledgerFacts(ledger),
    evidence: evidenceIn(tally),
    classes: [],
    running: isRunning ? { id: marker.id, command: 'run', pid: 1, startedAt: marker.startedAt } : null,
    disabled: pinInForce(disabled, now),
    pin: pinInForce(pin, now),
  };
  return Object.assign(status, killedRunFacts(marker && !isRunning ? asKilled(marker) : undefined, status));
}

/** The check-in of this moment. Many are replaced unread, so its text is made only when that is asked for. */
function checkInOf(machine, isRunning) {
  const [state, now, age] = [{ ...machine.state }, machine.now(), machine.world.now - machine.firstCheckIn];
  const text = () =>
    checkInText({
      format: CHECK_IN_FORMAT,
      certname: machine.name,
      at: new Date(now).toISOString(),
      installation: { id: machine.id, since: new Date(now - age * 1000).toISOString() },
      versions: { papply: '1.2.0', puppet: null },
      status: Object.assign(statusForStore(statusOf(state, now, isRunning)), { interval: INTERVAL }),
      runs: [],
      runsSince: null,
    });
  const made = {};
  return () => {
    made.bytes ??= Buffer.from(text());
    return made.bytes;
  };
}

export class MemoryStore {
  /** Each has its `bytes`, and for the oracle, the `letter` that the world knows it to be. */
  files = new Map();
  /** What was read of each name, until it checks in again. */
  #read = new Map();

  list = async () => [...this.files.keys()];
  writtenAt = (name) => this.files.get(name).at;
  get = async (name) => this.files.get(name).bytes();

  /** Writes the machine's check-in, and then its installation's copy, as far as its `mishap` lets it. */
  checkIn(machine, { isRunning = false } = {}) {
    const { world, name: certname, id: installation, mishap } = machine;
    machine.firstCheckIn ??= world.now;
    const letter = world.oracle.sends(machine);
    if (mishap === 'lost') return;
    const bytes = checkInOf(machine, isRunning);
    this.#read.delete(certname);
    const put = (file, isCut) =>
      this.files.set(fileName(file), {
        bytes: isCut ? () => bytes().subarray(0, bytes().length >> 1) : bytes,
        at: milliseconds(world.now),
        letter,
      });
    put({ certname }, mishap === 'cut');
    if (mishap !== 'cut' && mishap !== 'copy lost') put({ certname, installation }, mishap === 'copy cut');
  }

  async #reportsOf(certname) {
    const copies = (await this.list())
      .map(parseFileName)
      .filter((file) => file.certname === certname && file.installation);
    const found = await readName(certname, copies, { store: this, mostRuns: 0, signal });
    return found.map((each) => ({ status: null, recentRuns: [], ...resultFrom(each, reportIn) }));
  }

  async reports(certnames) {
    const reports = [];
    for (const certname of certnames.filter((each) => this.files.has(fileName({ certname: each })))) {
      if (!this.#read.has(certname)) this.#read.set(certname, await this.#reportsOf(certname));
      reports.push(...this.#read.get(certname));
    }
    return reports;
  }
}
