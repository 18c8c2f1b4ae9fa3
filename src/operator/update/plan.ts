// Works out the files that an update would push, and what they would do.
import { isDeepStrictEqual } from 'node:util';
import { type Entry, entryText } from '../../node-list/exports/entry.js';
import { Inventory } from '../../node-list/exports/inventory.js';
import { hasCatalog, inCommon } from '../../node-list/exports/make-entry.js';
import { readEntries } from '../../node-list/exports/read.js';
import { type NodeList, PATHS } from '../../node-list/list.js';
import { EXPORT_SECTIONS, POLICY_FILE } from '../../node-list/policy.js';
import type { Emit } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { jsonText } from '../../system/text/json.js';
import { clip, didYouMean, someOf } from '../../system/text/text.js';
import type { ListRemote } from '../git/node-list.js';
import { entryFiles } from '../nodes/change.js';
import type { FileChange } from '../nodes/commit.js';
import type { FactsSource } from '../nodes/facts.js';
import { earlierEntries, LOSS_HOURS } from './baseline.js';
import { type Problem, type Survey, sharedBy, survey } from './candidates.js';
import type { EntryCompiler } from './compile.js';
import { duplicatesIn, type Effects, effectsOf } from './effects.js';
import { entriesOf, type Result, settle } from './settle.js';
import { breakers } from './witnesses.js';

export interface UpdatePlan extends Effects {
  accepted: number;
  compiled: number;
  problems: Problem[];
  /** They have sent facts, and are not accepted. */
  waiting: string[];
}

interface PlanJob {
  remote: ListRemote;
  compiler: EntryCompiler;
  facts: FactsSource;
  enc?: string;
}

/** A section that is misspelt would protect nothing, and nobody would know. */
function refuseTypos({ policy, branch }: NodeList): void {
  for (const name of policy.unknown) {
    const hint = didYouMean(name, EXPORT_SECTIONS);
    if (hint) throw new Failure('settings', `${POLICY_FILE} on ${branch} has a section "${clip(name, 50)}".`, { hint });
  }
}

async function compileAll(
  { candidates, witnesses }: Survey,
  start: Inventory,
  compiler: EntryCompiler,
): Promise<Result[]> {
  const results = await settle(compiler, candidates, start);
  const held = await breakers(results, witnesses, start, compiler);
  if (held.size === 0) return results;
  const rest = await settle(
    compiler,
    candidates.filter((each) => !held.has(each)),
    start,
  );
  return [
    ...rest,
    ...[...held].map(([machine, why]) => ({ machine, entry: machine.fallback, obstacles: [why], asks: [] })),
  ];
}

/** Such a machine costs a compile in every update. */
function warnOfUnequal(results: readonly Result[], emit: Emit): void {
  const names = results.flatMap(({ machine: { node, digest }, entry, obstacles }) =>
    digest && obstacles.length === 0 && entry.digest !== digest ? node.certname : [],
  );
  if (names.length === 0) return;
  const cause = 'If that lasts past their next run, the code reads the time, or something that only the machine has.';
  emit(
    'warning',
    `These machines compile to different exports or classes here than in their own last run: ${someOf(names)}. ${cause}`,
  );
}

function changedIn(after: Inventory, before: Inventory): Map<string, Entry> {
  const isChanged = ([certname, entry]: [string, Entry]): boolean => {
    const was = before.entries.get(certname);
    return !was || (!isDeepStrictEqual(was, entry) && entryText(was) !== entryText(entry));
  };
  return new Map([...after.entries].filter(isChanged));
}

/** What an admin has removed does not count. */
async function slowLosses(list: NodeList, after: Inventory, remote: ListRemote): Promise<string[]> {
  const earlier = new Inventory(after.shared, await earlierEntries(remote, list.commit)).only([...list.nodes.keys()]);
  const { concerns } = effectsOf(earlier, after, [...changedIn(after, earlier).keys()]);
  return concerns.map((text) => `${text} That counts the last ${LOSS_HOURS} hours.`);
}

export async function planFor(
  list: NodeList,
  { remote, compiler, facts, enc }: PlanJob,
): Promise<{ plan: UpdatePlan; files: FileChange[] }> {
  const { emit } = remote.io;
  refuseTypos(list);
  const policy = sharedBy(list);
  const onDamage = (certname: string): void => emit('warning', `${PATHS.entry(certname)} is damaged, and is rebuilt.`);
  const old = await readEntries(list, { onDamage });
  emit('step', 'Reading the facts');
  const found = await survey(list, old, facts, enc);
  if (found.unseenFacts.length > 0)
    emit('warning', `No machine has these facts of the policy: ${someOf(found.unseenFacts)}.`);
  const start = new Inventory(policy, found.entries);
  const results = await compileAll(found, start, compiler);
  // Until their next run, machines go by the list as it was.
  if (isDeepStrictEqual(list.shared?.resources, policy.resources)) warnOfUnequal(results, emit);

  // A query would miss a machine that lacks what it asks for.
  const { entries } = start.with(entriesOf(results));
  const shared = [...entries.values()].map(({ has }) => has).reduce(inCommon, policy);
  const [before, after] = [new Inventory(list.shared ?? shared, old), new Inventory(shared, entries)];
  const changed = changedIn(after, before);
  const late = results.flatMap(({ machine, obstacles }) =>
    obstacles.map((each) => ({ node: machine.node.certname, ...each })),
  );
  const plan = {
    accepted: found.nodes.size,
    compiled: results.length,
    waiting: found.waiting,
    ...effectsOf(before, after, [...changed.keys()]),
    problems: [...found.problems, ...late, ...duplicatesIn(after)].sort((one, other) =>
      one.node.localeCompare(other.node, 'en', { numeric: true }),
    ),
  };
  const mayLose =
    plan.queries.length > 0 || [...plan.exporters, ...plan.collectors].some(({ loses }) => loses.length > 0);
  if (list.shared && mayLose && plan.concerns.length === 0) plan.concerns = await slowLosses(list, after, remote);

  // Once exports.json is there, collectors take the list for the whole truth.
  if (!list.shared) {
    const lacking = [...found.nodes.keys()].filter((certname) => !hasCatalog(entries.get(certname)));
    if (found.waiting.length > 0)
      emit('warning', `These are not accepted, so they export nothing: ${someOf(found.waiting)}.`);
    if (lacking.length === found.nodes.size) return { plan: { ...plan, exporters: [] }, files: [] };
    if (lacking.length > 0)
      plan.concerns.push(`Collectors would begin to use the list, which lacks ${someOf(lacking)}.`);
  }
  const files: FileChange[] = [
    ...[...changed].map(([certname, entry]): FileChange => [PATHS.entry(certname), entryText(entry)]),
    ...entryFiles(PATHS.node, list.nodes, found.nodes),
  ];
  if (!isDeepStrictEqual(list.shared, shared)) files.push([PATHS.shared, jsonText(shared)]);
  return { plan, files };
}
