// Compiles until nothing changes, since what one machine exports can change what another does.
import { type Ask, type Entry, isTooLarge } from '../../node-list/exports/entry.js';
import { type Inventory, MAX_ROUNDS } from '../../node-list/exports/inventory.js';
import { makeEntry, REFUSAL_HINT, refusalText, withFacts } from '../../node-list/exports/make-entry.js';
import { shortCommit } from '../../system/text/text.js';
import { type Candidate, type Obstacle, TOO_LARGE } from './candidates.js';
import type { EntryCompiler, Outcome } from './compile.js';

export interface Result {
  machine: Candidate;
  entry: Entry;
  obstacles: Obstacle[];
  /** Its collectors and queries, as far as the compile came. */
  asks: Ask[];
}

export const entriesOf = (results: readonly Result[]): [string, Entry][] =>
  results.map(({ machine, entry }) => [machine.node.certname, entry]);

function resultOf(machine: Candidate, { compiled, error, unavailable, asks, inventory }: Outcome): Result {
  const { node, code, fallback } = machine;
  const keeping = (obstacle: Obstacle): Result => ({ machine, entry: fallback, obstacles: [obstacle], asks });
  if (unavailable) return keeping({ kind: 'code', message: unavailable.message, hint: unavailable.hint ?? null });
  if (!compiled) {
    const hint =
      'Its exports stay as they were. If it compiles on the machine, give this command its settings, such as --subdir.';
    return keeping({ kind: 'compile', message: `It does not compile at ${shortCommit(code.commit)}: ${error}`, hint });
  }
  const entry = makeEntry(node, compiled, inventory.shared, fallback);
  if (isTooLarge(entry)) return keeping(TOO_LARGE);
  const obstacles = compiled.refused.map(
    (each): Obstacle => ({ kind: 'refused', message: refusalText(each), hint: REFUSAL_HINT }),
  );
  return { machine, entry, obstacles, asks };
}

/** `start` is the list as it would be with no compile. */
export async function settle(
  compiler: EntryCompiler,
  machines: readonly Candidate[],
  start: Inventory,
): Promise<Result[]> {
  const { shared } = start;
  // A native resource declares nothing further, so to collect others changes no entry.
  const matters = (ask: Ask): boolean =>
    'query' in ask || !ask.native || shared.resources.some((name) => name.split('[')[0] === ask.type);
  // As with PuppetDB, a machine's new facts are there before its compile, so that its query finds it.
  let inventory = start.with(machines.map(({ node, fallback }) => [node.certname, withFacts(fallback, node, shared)]));
  let last: Outcome[] = [];
  for (let round = 0; ; round++) {
    const outcomes = await compiler.compile(machines, inventory, matters);
    const results = outcomes.map((outcome, index) => resultOf(machines[index] as Candidate, outcome));
    const moving = results.filter((_, index) => outcomes[index] !== last[index]);
    if (moving.length === 0 || round === MAX_ROUNDS) {
      const message = 'What it collects or queries changes with every compile, so its exports may be a step behind.';
      for (const { obstacles } of moving) obstacles.push({ kind: 'compile', message, hint: null });
      return results;
    }
    [inventory, last] = [start.with(entriesOf(results)), outcomes];
  }
}
