// One history: a fleet goes through chaos, then calm, in which a good commit must arrive.
import { run } from './agent.js';
import { chanceFrom } from './chance.js';
import { Code, MANIFESTS, short } from './code.js';
import { badPush, eventsFor } from './events.js';
import { INTERVAL, Machine } from './machine.js';
import { followHints, promote } from './operator.js';
import { Oracle, Violation } from './oracle.js';
import { MemoryStore } from './store.js';

/** Each is half an interval, in which about half of the machines run. */
const TURNS_OF_CHAOS = 10;
/** In intervals. The first is enough for a soak, the longest hold and --stale. */
const CALM = { untilTold: 16, untilFreed: 16 };
/** A canary that has been told of may only be late, so the operator lets these intervals pass first. */
const OPERATOR_WAITS = 4;

function newWorld(seed) {
  const chance = chanceFrom(seed);
  const world = { chance, now: 0, isGitDown: false, machines: [], story: [], notes: new Set() };
  const count = chance.oneOf([2, 2, 2, 3]);
  Object.assign(world, {
    code: new Code(),
    store: new MemoryStore(),
    oracle: new Oracle(world),
    demands: {
      soak: chance.oneOf([0, 0, INTERVAL, 2 * INTERVAL]),
      minHosts: chance.oneOf([1, 1, 1, 2]),
      tolerate: chance.oneOf([0, 1, 1]),
      ignoredHosts: [],
      command: ['papply', 'promote'],
    },
    running: () => world.machines.filter(({ isUp }) => isUp),
    tell: (line) => world.story.push([world.now, line]),
    note: (what) => world.notes.add(what),
  });
  const { soak, minHosts, tolerate } = world.demands;
  world.tell(`promote has --soak ${soak} --min-hosts ${minHosts} --tolerate ${tolerate}`);
  for (let hardware = 0; hardware < count; hardware++) {
    const machine = new Machine(world, `web${hardware}`, hardware, chance.happens(0.6));
    world.tell(`${machine} is on hardware ${hardware}, with${machine.autoRollback ? '' : 'out'} auto-rollback`);
  }
  return world;
}

function endOutages(world, ends) {
  if (world.isGitDown && ends()) {
    world.isGitDown = false;
    world.tell('git is back');
  }
  for (const machine of world.machines.filter(({ mishap }) => mishap && ends())) {
    Object.assign(machine, { mishap: undefined, isCutOff: false });
    world.tell(`${machine} has its network back`);
  }
}

async function runAll(world) {
  for (const machine of world.running()) await run(machine);
  world.now += INTERVAL;
}

async function chaos(world) {
  const { chance } = world;
  const events = eventsFor(chance);
  badPush(world);
  for (let turn = 0; turn < TURNS_OF_CHAOS; turn++) {
    endOutages(world, () => chance.happens(0.25));
    while (chance.happens(0.55)) {
      world.now++;
      await chance.oneOf(events)(world);
    }
    for (const machine of world.running()) if (chance.happens(0.6)) await run(machine);
    if (chance.happens(0.7)) await promote(world);
    world.now += INTERVAL / 2;
  }
}

/** Whether nothing is left that a person would have to see to. */
function isTidy({ machines, store, demands }) {
  const isFine = ({ isUp, isWiped, skew, state }) => isWiped || (isUp && skew === 0 && !state.pin && !state.disabled);
  const isNamesake = (one) => machines.some((other) => other !== one && other.name === one.name);
  const hasOldFile = [...store.files.values()].some(
    ({ letter }) => letter.machine.isWiped && isNamesake(letter.machine),
  );
  return machines.every(isFine) && !hasOldFile && demands.ignoredHosts.length === 0;
}

async function calm(world) {
  const { code } = world;
  endOutages(world, () => true);
  for (const machine of world.machines) machine.accident = undefined;
  const good = code.edit(MANIFESTS, { fixed: code.canary.line.slice(1) });
  world.tell(`calm: push ${short(good)}, which answers everything`);
  const needsNobody = isTidy(world);
  if (needsNobody) world.note('had to arrive by itself');
  let [deadline, wasTold] = [CALM.untilTold, false];
  for (let interval = 0; interval < deadline; interval++) {
    await runAll(world);
    if (interval % 2 === 1) continue;
    const { isTold, hint } = await promote(world);
    if (code.production === good) return world.note(wasTold ? 'arrived by the hints' : 'arrived by itself');
    if (!isTold || interval < OPERATOR_WAITS) continue;
    if (needsNobody) throw new Violation(`${short(good)} is held up, although all is well.`);
    if (!wasTold) deadline = interval + CALM.untilFreed;
    wasTold = true;
    await followHints(world, hint);
  }
  throw new Violation(`${short(good)} does not arrive, ${wasTold ? 'whatever the hints say' : 'and nobody is told'}.`);
}

const timeOf = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 16);

/** Gives what happened in the history, as a set of short names. It throws the story of one that breaks a promise. */
export async function play(seed) {
  const world = newWorld(seed);
  try {
    await runAll(world);
    await chaos(world);
    if (world.code.production.line.length > 1) world.note('promoted in the chaos');
    await calm(world);
    return world.notes;
  } catch (error) {
    const story = world.story.map(([at, line]) => `${timeOf(at)} ${line}`);
    error.message = [`Seed ${seed}: ${error.message}`, ...story].join('\n');
    throw error;
  }
}
