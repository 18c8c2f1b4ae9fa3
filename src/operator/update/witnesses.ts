// The list has no canary. So a change is tried on a few of the machines that would get it, each at its own commit.
import type { Ask } from '../../node-list/exports/entry.js';
import type { Inventory } from '../../node-list/exports/inventory.js';
import { distinct } from '../../system/group-by.js';
import { keyOf } from '../../system/hash.js';
import { shortCommit } from '../../system/text/text.js';
import type { Candidate, Code, Obstacle } from './candidates.js';
import type { EntryCompiler } from './compile.js';
import { entriesOf, type Result } from './settle.js';

const MAX_WITNESSES = 20;

/** One machine for each commit and each collector or query that would get another answer. */
function witnessesOf(
  machines: readonly { machine: Candidate; asks: Ask[] }[],
  old: Inventory,
  now: Inventory,
): Candidate[] {
  const pairs = machines.flatMap(({ machine, asks }) => asks.map((ask) => ({ machine, ask })));
  const chosen = new Set<Candidate>();
  for (const { machine, ask } of distinct(pairs, (each) => keyOf(each.machine.code, each.machine.mayStay, each.ask)))
    if (chosen.size < MAX_WITNESSES && old.keyOf([ask]) !== now.keyOf([ask])) chosen.add(machine);
  return [...chosen];
}

/** The changes with which a machine that compiles today would not, each with Puppet's error. */
async function culpritsFor(
  witness: Candidate,
  changes: readonly Result[],
  start: Inventory,
  compiler: EntryCompiler,
): Promise<Map<Result, string>> {
  const atTip = async (): Promise<Code> => {
    const [commit = witness.code.commit] = await compiler.code.commitsOf(witness.code.branch);
    return { ...witness.code, commit };
  };
  // If its commit was forced off the branch, the tip is what it will apply next.
  const [own] = await compiler.compile([witness], start.with(entriesOf(changes)));
  const tried = own?.unavailable ? await atTip() : witness.code;
  const errorWith = async (some: readonly Result[], code = tried): Promise<string | undefined> => {
    const [outcome] = await compiler.compile([{ ...witness, code }], start.with(entriesOf(some)));
    return outcome?.error ?? outcome?.unavailable?.message;
  };
  const culprits = new Map<Result, string>();
  if (!(await errorWith(changes)) || (await errorWith([]))) return culprits;
  // Its next commit may need the new exports, and so could never be applied without them.
  if (!witness.mayStay && !(await errorWith(changes, await atTip()))) return culprits;

  const harmless: Result[] = [];
  const bisect = async (some: readonly Result[]): Promise<void> => {
    const error = await errorWith([...harmless, ...some]);
    const half = Math.floor(some.length / 2);
    if (!error) harmless.push(...some);
    else if (half > 0) for (const part of [some.slice(0, half), some.slice(half)]) await bisect(part);
    else for (const each of some) culprits.set(each, error);
  };
  await bisect(changes);
  return culprits;
}

/** The machines whose new entries must wait, and why. `others` are machines that were not compiled. */
export async function breakers(
  results: readonly Result[],
  others: readonly Candidate[],
  start: Inventory,
  compiler: EntryCompiler,
): Promise<Map<Candidate, Obstacle>> {
  let changes = results.filter(({ machine, entry }) => entry !== machine.fallback);
  const names = changes.map(({ machine }) => machine.node.certname);
  const machines = [...others.map((machine) => ({ machine, asks: machine.fallback.asks })), ...results];
  const found = new Map<Candidate, Obstacle>();
  for (const witness of witnessesOf(machines, start.only(names), start.with(entriesOf(changes)).only(names))) {
    const culprits = await culpritsFor(witness, changes, start, compiler);
    for (const [{ machine }, error] of culprits) {
      const { node, code } = witness;
      const message = `With its new exports, ${node.certname} would not compile at ${shortCommit(code.commit)}: ${error}`;
      found.set(machine, {
        kind: 'breaks',
        message,
        hint: `They stay as they were, until the code of ${node.certname} compiles with them. If a pin or a window keeps it on that commit, end that. If it is gone, run "papply nodes remove".`,
      });
    }
    changes = changes.filter((each) => !culprits.has(each));
  }
  return found;
}
