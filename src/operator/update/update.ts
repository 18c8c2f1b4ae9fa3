// `nodes update`: brings the list's exports into line with the machines' facts and the code. It needs no key.
import { isDeepStrictEqual } from 'node:util';
import { type Entry, entryText } from '../../node-list/exports/entry.js';
import { Inventory } from '../../node-list/exports/inventory.js';
import { readEntries } from '../../node-list/exports/read.js';
import { type NodeList, PATHS } from '../../node-list/list.js';
import type { Io } from '../../system/events.js';
import { jsonText } from '../../system/text/json.js';
import { plural, someOf } from '../../system/text/text.js';
import { type ListOptions, type ListRemote, noList, withListRemote } from '../git/node-list.js';
import { entryFiles } from '../nodes/change.js';
import { type FileChange, makeCommit } from '../nodes/commit.js';
import type { FactsSource } from '../nodes/facts.js';
import { fetchFollowingList, isSealed } from '../nodes/history.js';
import { pushList } from '../nodes/push.js';
import { type Candidate, type Problem, survey } from './candidates.js';
import { type CompileOptions, EntryCompiler } from './compile.js';
import { duplicatesIn, type Effects, effectsOf } from './effects.js';

export interface UpdateOptions extends CompileOptions {
  list: ListOptions;
  facts: FactsSource;
  dryRun: boolean;
  sign?: boolean;
  /** Called if there are concerns. It throws unless the update is to go ahead. */
  confirm(plan: UpdatePlan): Promise<void>;
}

export interface UpdatePlan extends Effects {
  accepted: number;
  compiled: number;
  problems: Problem[];
}

/** What `nodes update --json` prints. `commit` is null if nothing was pushed. */
export interface Updated extends UpdatePlan {
  branch: string;
  commit: string | null;
  /** Whether there was anything to push. */
  changed: boolean;
}

const MAX_LINES_IN_MESSAGE = 200;

/** Such a machine costs a compile in every update. */
function warnOfUnequal(
  candidates: readonly Candidate[],
  { entries }: Inventory,
  quiet: ReadonlySet<string>,
  io: Io,
): void {
  const names = candidates.flatMap(({ node: { certname }, digest }) =>
    digest && !quiet.has(certname) && entries.get(certname)?.digest !== digest ? certname : [],
  );
  if (names.length === 0) return;
  const cause =
    'If that lasts past their next run, the code reads something that only the machine has, such as a file.';
  io.emit(
    'warning',
    `These compile to other exports or classes here than in their own last run: ${someOf(names)}. ${cause}`,
  );
}

async function planFor(
  list: NodeList,
  compiler: EntryCompiler,
  options: UpdateOptions,
  io: Io,
): Promise<{ plan: UpdatePlan; files: FileChange[] }> {
  const shared = { facts: list.policy.facts, resources: list.policy.resources };
  const old = await readEntries(list, (certname) =>
    io.emit('warning', `${PATHS.entry(certname)} is damaged, and is made anew.`),
  );
  io.emit('step', 'Reading the facts');
  const {
    candidates,
    entries,
    nodes,
    waiting,
    problems: early,
  } = await survey(list, old, options.facts, options.node.enc);
  const { inventory, problems: late } = await compiler.settle(candidates, new Inventory(shared, entries));

  const isChanged = ([certname, entry]: [string, Entry]): boolean => {
    const was = old.get(certname);
    return !was || (!isDeepStrictEqual(was, entry) && entryText(was) !== entryText(entry));
  };
  const changed = [...inventory.entries].filter(isChanged);
  const names = changed.map(([certname]) => certname);
  const effects = effectsOf(new Inventory(list.shared ?? shared, old), inventory, names);
  const problems = [...early, ...late, ...duplicatesIn(inventory)];
  warnOfUnequal(candidates, inventory, new Set([...names, ...problems.map(({ node }) => node)]), io);
  const plan = { accepted: nodes.size, compiled: candidates.length, ...effects, problems };
  // Once exports.json is there, collectors take the list for the whole truth.
  if (!list.shared) {
    if (waiting.length > 0) io.emit('warning', `These are not accepted, so they export nothing: ${someOf(waiting)}.`);
    if (inventory.entries.size === 0) return { plan, files: [] };
    const lacking = [...nodes.keys()].filter((certname) => !inventory.entries.has(certname));
    if (lacking.length > 0)
      plan.concerns.push(`Collectors would begin to use the list, which lacks ${someOf(lacking)}.`);
  }
  const files: FileChange[] = [
    ...changed.map(([certname, entry]): FileChange => [PATHS.entry(certname), entryText(entry)]),
    ...entryFiles(PATHS.node, list.nodes, nodes),
  ];
  if (!isDeepStrictEqual(list.shared, shared)) files.push([PATHS.shared, jsonText(shared)]);
  return { plan, files };
}

function messageFor({ exporters }: UpdatePlan): string {
  const [first] = exporters;
  const lines = exporters
    .slice(0, MAX_LINES_IN_MESSAGE)
    .map(({ node, gains, loses, changes }) => `${node} +${gains.length} -${loses.length} ~${changes.length}`);
  const whose = exporters.length > 1 ? plural(exporters.length, 'machine') : first?.node;
  return [whose ? `Update the exports of ${whose}` : 'Update the pins and the policy', '', ...lines]
    .join('\n')
    .trimEnd();
}

async function updateFrom(first: NodeList, remote: ListRemote, options: UpdateOptions): Promise<Updated> {
  const { branch, io } = remote;
  const compiler = new EntryCompiler(remote, options);
  let confirmed: string[] = [];
  // After another's push, the facts are read again too, or older ones could replace what that had.
  for (let [tries, list] = [1, first]; ; tries++) {
    const { plan, files } = await planFor(list, compiler, options, io);
    const result = { branch, commit: null, changed: files.length > 0, ...plan };
    if (options.dryRun || files.length === 0) return result;
    if (plan.concerns.some((concern) => !confirmed.includes(concern))) await options.confirm(plan);
    confirmed = plan.concerns;

    io.emit('step', `Pushing to ${branch}`);
    const { commit: parent } = list;
    const unsealed = !(await isSealed(remote, parent));
    const wanted = {
      parent,
      sealed: parent,
      unsealed,
      files,
      message: messageFor(plan),
      by: 'papply',
      sign: options.sign,
    };
    const commit = await makeCommit(remote, wanted);
    const newer = await pushList(remote, { commit, parent, tries });
    if (!newer) return { ...result, commit };
    list = newer;
  }
}

export function updateList(options: UpdateOptions, io: Io): Promise<Updated> {
  return withListRemote(options.list, io, async (remote) => {
    io.emit('step', 'Fetching the node list');
    const list = await fetchFollowingList(remote);
    if (!list) throw noList(remote);
    return updateFrom(list, remote, options);
  });
}
