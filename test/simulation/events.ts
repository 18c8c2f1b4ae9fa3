// What can happen to a fleet. Each event does nothing where it makes no sense.
import { rollBack, run } from './agent.js';
import { MANIFESTS, README, short } from './code.js';
import { INTERVAL, Machine } from './machine.js';

const HOUR = 3600;
const MOST_MACHINES = 7;

const FAULTS = [
  'fails',
  'fails to refresh',
  'does not compile',
  'hangs',
  'kills the machine',
  'breaks the check',
  'stops short, then breaks the check',
];
const ACCIDENTS = ['a kill', 'a crash of Puppet', 'a failed resource', 'a failed refresh'];
const MISHAPS = ['lost', 'lost', 'cut', 'copy lost', 'copy cut'];

function someManifests({ chance }) {
  return [...new Set([chance.oneOf(MANIFESTS), ...(chance.happens(0.2) ? [chance.oneOf(MANIFESTS)] : [])])];
}

function push(world, files, how, remark = '') {
  world.tell(`push ${short(world.code.edit(files, how))}: ${files.join(', ')}${remark}`);
}

/** It may also go wrong only on a clone that is yet to be made. */
export function badPush(world) {
  const { chance } = world;
  const some = [chance.oneOf([0, 1, chance.oneOf(world.machines).hardware, world.machines.length])];
  const fault = { kind: chance.oneOf(FAULTS), on: chance.happens(0.9) ? some : [0, 1, 2, 3, 4, 5, 6] };
  push(world, someManifests(world), { fault }, `; the first ${fault.kind} on hardware ${fault.on}`);
}

function hold(machine, what, more) {
  const { chance, store } = machine.world;
  const length = chance.oneOf([undefined, HOUR, 3 * HOUR]);
  machine.state[what] = { by: 'operator', at: machine.clock(), until: length ? machine.clock(length) : null, ...more };
  store.checkIn(machine);
  return length ? `for ${length / HOUR}h` : 'with no end';
}

/** An event that befalls one machine that is up. It gives its line of the story. */
const onMachine = (act) => (world) => {
  const machine = world.chance.oneOf(world.running());
  const line = machine && act(machine, world);
  if (line) world.tell(`${machine} ${line}`);
};

/** Each with its weight. */
const EVENTS = {
  goodPush: [3, (world) => push(world, someManifests(world))],
  readmePush: [1, (world) => push(world, [README])],
  badPush: [2, badPush],
  fixesTrailer: [
    1,
    (world) => {
      const fixed = world.chance.oneOf(world.code.unpromoted());
      if (fixed) push(world, someManifests(world), { fixed: [fixed] }, `; Fixes: ${short(fixed)}`);
    },
  ],
  revert: [
    2,
    ({ chance, code, tell }) => {
      const commit = chance.oneOf(code.unpromoted());
      if (commit && code.revert(commit)) tell(`push ${short(code.canary)}: reverts ${short(commit)}`);
    },
  ],
  forcePush: [
    2,
    ({ chance, code, tell }) => {
      const old = chance.oneOf(code.unpromoted().slice(-3));
      if (!old) return;
      if (chance.happens(0.3)) tell(`force ${short(code.drop())} off the branch`);
      else tell(`reword ${short(old)}, which makes ${code.reword(old).map(short).join(', ')}`);
    },
  ],
  outage: [
    1,
    (world) => {
      world.isGitDown = true;
      world.tell('git is down');
    },
  ],
  cutOff: [
    1,
    onMachine((machine) => {
      Object.assign(machine, { isCutOff: true, mishap: 'lost' });
      return 'loses its network';
    }),
  ],
  mishap: [
    3,
    onMachine((machine, { chance }) => {
      machine.mishap = chance.oneOf(MISHAPS);
      return `has its check-ins ${machine.mishap}`;
    }),
  ],
  accident: [
    2,
    onMachine((machine, { chance }) => {
      machine.accident = { kind: chance.oneOf(ACCIDENTS), file: chance.oneOf(MANIFESTS) };
      return `will have ${machine.accident.kind} at ${machine.accident.file}`;
    }),
  ],
  clockStep: [
    2,
    onMachine((machine, { chance }) => {
      machine.skew = chance.oneOf([0, 600, HOUR, 2 * HOUR, 48 * HOUR]) * chance.oneOf([1, -1]);
      return `has a clock that is ahead by ${machine.skew} s`;
    }),
  ],
  powerOff: [
    1,
    onMachine((machine) => {
      machine.isUp = false;
      return 'is switched off';
    }),
  ],
  reboot: [
    2,
    ({ chance, machines, tell }) => {
      const machine = chance.oneOf(machines.filter(({ isWiped }) => !isWiped));
      machine.boot();
      tell(`${machine} boots`);
    },
  ],
  clone: [
    2,
    onMachine((machine, { machines, oracle }) => {
      if (machines.length >= MOST_MACHINES) return undefined;
      const twin = machine.clone(machines.length);
      oracle.cloned(machine, twin);
      return `is cloned as ${twin}, on hardware ${twin.hardware}`;
    }),
  ],
  reinstall: [
    1,
    (world) => {
      const old = world.chance.oneOf(world.machines.filter(({ isWiped }) => !isWiped));
      if (world.machines.length >= MOST_MACHINES) return;
      Object.assign(old, { isUp: false, isWiped: true });
      world.note('reinstalled');
      world.tell(`${old} is reinstalled as ${new Machine(world, old.name, old.hardware, old.autoRollback)}`);
    },
  ],
  pin: [
    2,
    onMachine((machine, { chance, code }) => {
      const commit = chance.oneOf(code.canary.line.slice(-3));
      const length = hold(machine, 'pin', { ref: commit.id, commit: commit.id, kind: 'commit' });
      return `is pinned to ${short(commit)} ${length}`;
    }),
  ],
  disable: [1, onMachine((machine) => `is disabled ${hold(machine, 'disabled', { reason: null, damaged: false })}`)],
  release: [
    1,
    onMachine((machine, { store }) => {
      Object.assign(machine.state, { pin: null, disabled: null });
      store.checkIn(machine);
      return 'is unpinned and enabled';
    }),
  ],
  rollback: [
    4,
    async ({ chance, code, oracle, running, tell }) => {
      const machine = chance.oneOf(running());
      const on = machine && oracle.commitOn(machine);
      if (!on) return;
      // With no name, papply would take a push that did not compile, or say that it has gone back already.
      const isNamed = on.id !== machine.lastWanted || chance.happens(0.6);
      const isUndone = ({ change, edits, line }) =>
        [...on.line, ...code.canary.line].some(({ reverts }) => reverts === change) ||
        (on.line.some((each) => each.change === change) &&
          edits.every((file) => on.tree[file] === line.at(-2).tree[file]));
      const suspects = code.unpromoted().filter((each) => !each.edits.includes(README) && !isUndone(each));
      const commit = isNamed ? chance.oneOf(suspects) : on;
      if (!commit) return;
      tell(`on ${machine}: papply rollback ${isNamed ? short(commit) : ''}`);
      await rollBack(machine, commit, isNamed);
    },
  ],
  lift: [
    1,
    async ({ chance, running, tell }) => {
      const machine = chance.oneOf(running());
      if (!machine) return;
      tell(`on ${machine}: papply run --ignore-rejected`);
      await run(machine, { ignoreRejected: true });
    },
  ],
  ignoreHost: [
    1,
    ({ chance, demands, machines, tell }) => {
      demands.ignoredHosts = chance.happens(0.4) ? [chance.oneOf(machines).name] : [];
      tell(`promote ignores [${demands.ignoredHosts}]`);
    },
  ],
  pause: [
    1,
    (world) => {
      world.now += 4 * INTERVAL;
      world.tell('nothing runs for two hours');
    },
  ],
};

/** Each history leaves out some kinds of event, so that the others meet more often. */
export function eventsFor(chance) {
  const kept = Object.values(EVENTS).filter(() => chance.happens(0.5));
  return [EVENTS.readmePush, ...kept].flatMap(([weight, event]) => Array(weight).fill(event));
}
