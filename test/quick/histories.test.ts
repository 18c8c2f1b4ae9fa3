import fc from 'fast-check';
import { expect, test } from 'vitest';
import { QuickMachine, says } from '../support/quick.js';

const HISTORIES = Number(process.env.HISTORIES ?? 1);
const SEED = Number(process.env.SOAK_SEED ?? 1);

const pick = (...choices) => fc.noBias(fc.constantFrom(...choices));
const step = fc.record({
  push: pick(undefined, undefined, 'good', 'good', 'good', 'fails', 'broken', 'dies', 'killed', 'killed early'),
  branch: pick('master', 'master', 'master', 'canary'),
  how: pick('', '', '', '', '--if-changed', '--noop', '--tags=motd'),
  trouble: pick(undefined, undefined, undefined, undefined, 'outage', 'full disk', 'disk fills', 'reboot'),
  hold: pick(undefined, undefined, undefined, undefined, undefined, 'pin --previous', 'unpin'),
});
const MANIFESTS = {
  good: {},
  fails: { fails: true },
  broken: { broken: true },
  dies: { dies: true },
  killed: { waitsIn: 'apply' },
  'killed early': { waitsIn: 'compile' },
};

/** What must be true of the machine, worked out from the steps alone. */
class Model {
  tips = {};
  /** The commits that have reached the machine, oldest first, each with the branch that it came on. */
  reached = [];
  wasGood = new Set();
  pin = undefined;
  green = undefined;

  /** Notes a run, and returns the commit that the machine must then be on. */
  run({ branch, how, trouble }, killed) {
    const line = this.pin?.branch ?? branch;
    const oneOff = !this.pin && branch !== 'master';
    const wanted = this.pin ?? this.tips[branch];
    const reachable = trouble !== 'full disk' && (trouble !== 'outage' || this.pin);
    const applies = reachable && wanted.kind !== 'broken' && !(killed && wanted.kind === 'killed early');
    const last = this.reached.findLast((commit) => commit.branch === line || !commit.oneOff);
    const fallback = killed || this.pin || last?.branch !== line ? undefined : last;
    const applied = applies ? wanted : fallback;
    const clean = !killed && applied?.kind !== 'fails' && applied?.kind !== 'dies';
    if (applied && how !== '--noop') this.reached.push(Object.assign(applied, { oneOff }));
    if (how === '' || how === '--if-changed') {
      this.green = Boolean(applies) && clean;
      if (applied && clean) this.wasGood.add(applied);
    }
    return this.reached.at(-1);
  }
}

async function hold(machine, model, command) {
  const { json } = await machine.papply(`${command} --json`);
  if (command === 'unpin') model.pin = undefined;
  if (!json.pin) return;
  const current = model.reached.at(-1);
  model.pin = model.reached.find(({ id }) => id === json.pin.ref);
  expect(model.wasGood.has(model.pin) && model.pin.branch === current.branch).toBe(true);
}

async function play(machine, model, { push, hold: command, ...run }, text) {
  const { branch, how, trouble } = run;
  if (command) await hold(machine, model, command);
  const kind = push ?? (model.tips[branch] ? undefined : 'good');
  if (kind) model.tips[branch] = { kind, branch, text, id: machine.push(branch, says(text, MANIFESTS[kind])) };
  if (trouble === 'reboot') machine.reboot();
  if (trouble === 'outage') machine.stopGit();
  if (trouble === 'full disk' || trouble === 'disk fills') machine.fillDisk(trouble === 'full disk' ? '' : text);

  const args = `${how} ${branch === 'master' ? '' : `--branch ${branch}`}`;
  const killed = Boolean(push?.startsWith('killed')) && !model.pin && trouble !== 'outage' && trouble !== 'full disk';
  await (killed ? machine.killRun(args) : machine.run(args));

  // Principle 4: the machine has exactly the commit that is meant for it.
  expect(machine.motd).toBe(model.run(run, killed)?.text);
  // Principle 3: green means that the last whole run applied what was wanted, with no failure.
  expect((await machine.nagios()) === 'OK').toBe(model.green === true);
  if (trouble === 'outage') machine.startGit();
  machine.freeDisk();
}

const histories = fc.sample(fc.array(step, { minLength: 14, maxLength: 14 }), { seed: SEED, numRuns: HISTORIES });

test.each(histories.map((steps, index) => [index + 1, steps]))(
  `random history %i (seed ${SEED}) leaves the machine on the right commit, and its status true`,
  async (_, steps) => {
    const machine = new QuickMachine();
    const model = new Model();
    machine.openGate();
    for (const [index, each] of steps.entries()) {
      await play(machine, model, each, `commit ${index}`).catch((error) => {
        const story = steps.slice(0, index + 1).map((past) => JSON.stringify(past));
        throw Object.assign(error, { message: `${error.message}\nafter:\n${story.join('\n')}` });
      });
    }
  },
);
