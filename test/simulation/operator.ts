// A round of `papply promote`, and a person who does what its hints say.
import { machinesFrom } from '../../src/operator/fleet/status/machine.js';
import { lookAtMachines, needsTelling } from '../../src/operator/promote/round.js';
import { judged } from '../../src/operator/promote/step.js';
import { lift, run } from './agent.js';
import { short } from './code.js';
import { Machine, milliseconds } from './machine.js';

const { signal } = new AbortController();

/** Says whether somebody is told, and what. */
export async function promote(world) {
  const { code, demands } = world;
  if (code.canary === code.production) return { isTold: false };
  const names = [...new Set(world.machines.map(({ name }) => name))];
  const look = async () => machinesFrom(await world.store.reports(names), milliseconds(world.now));
  const { machines } = await lookAtMachines({ look, ignoredHosts: demands.ignoredHosts }, { signal });
  const [from, to] = [code.stage('canary'), code.stage('production')];
  const step = await judged({ from, to, first: from }, machines, demands, code.history);

  const standings = step.hosts.map(
    ({ host, standing, excused }) => `${host} ${standing}${excused ? ' (excused)' : ''}`,
  );
  world.tell(`promote ${short(code.canary)}: ${step.stuck ? 'stuck' : step.state} [${standings.join(', ')}]`);
  world.note(step.stuck ? 'stuck' : step.state);
  if (machines.some(({ twin }) => twin)) world.note('twins');
  if (step.hosts.some(({ standing }) => standing === 'unreadable')) world.note('damaged check-in');
  world.oracle.judges(code.canary, step.hosts);
  if (step.state !== 'promoted') return { isTold: needsTelling(step), hint: step.hint ?? '' };

  if (step.hosts.some(({ excused }) => excused)) world.note('promoted with --tolerate');
  world.oracle.promotes(code.canary, step.hosts);
  code.production = code.canary;
  return { isTold: false };
}

/** The hints are read as text, so one that names no way out frees nothing. */
export async function followHints(world, hint) {
  const { demands } = world;
  world.tell(`the operator reads: ${hint.replaceAll('\n', ' ')}`);
  for (const [, command, hosts] of hint.matchAll(/papply fleet (unpin|enable|lift \w+) (.*)/g)) {
    for (const machine of world.running().filter(({ name }) => hosts.split(' ').includes(name))) {
      if (command === 'unpin') machine.state.pin = null;
      else if (command === 'enable') machine.state.disabled = null;
      else lift(machine, command.split(' ')[1]);
    }
  }
  demands.ignoredHosts.push(...[...hint.matchAll(/--ignore-host (\S+)/g)].map(([, host]) => host));
  const [, fewer] = /give --min-hosts (\d+)/.exec(hint) ?? [];
  if (fewer) demands.minHosts = Number(fewer);
  if (hint.includes('Set "branch: canary" on one')) await run(new Machine(world, `new${world.machines.length}`));
}
