import { commitNamed } from '../../../code/git/user-git.js';
import { DEFAULT_BRANCH } from '../../../node-list/list.js';
import { findPuppet, type Install } from '../../../puppet/install.js';
import { withScratch } from '../../../state/scratch.js';
import type { Io } from '../../../system/events.js';
import { EXIT, Failure, usage } from '../../../system/failure.js';
import { type FactsSource, NO_FACTS } from '../../nodes/facts.js';
import { nodesInStore } from '../saved-facts/from-store.js';
import { Comparison, type CompileOptions } from './comparison.js';
import { anyIn } from './differences.js';
import type { PluginChanges } from './files.js';
import { refusalOf } from './gate.js';
import { listReader } from './known-list.js';
import type { Note } from './results.js';
import { chooseRevisions, type Side } from './revisions.js';
import { layoutFault } from './side.js';
import { type Pair, prepareTrees, type Tree } from './trees.js';
import { type NodeDiff, withoutFacts } from './verdict.js';

interface DiffOptions extends CompileOptions {
  /** In the checkout. */
  dir: string;
  /** BASE and HEAD, as far as they were given. */
  revisions: readonly string[];
  /** Where the facts of further nodes are. */
  store?: FactsSource;
}

/** The two sides, and how to write them into a scratch folder. */
interface Sides extends Pair<Side> {
  prepare(scratch: string): Promise<Pair<Tree>>;
}

/** What `diff --json` prints. */
export interface Diff extends Pair<Side> {
  nodes: NodeDiff[];
  plugins: PluginChanges;
  gaps: Note[];
  /** Those of Puppet's that BASE does not have. */
  warnings: Note[];
  /** In changed files, which are parsed when a failure keeps a compile from coming to them. */
  syntaxErrors: string[];
  /** Why the change does not pass. */
  error: Failure | null;
}

/** What neither side has is a fault of the flags, and not of each node. */
function requireLayout({ base, head }: Pair<Tree>, { nodes, layout, node }: CompileOptions): void {
  const classified = node.enc !== undefined || nodes.some((each) => each.classified);
  const fault = layoutFault(base, layout, classified) && layoutFault(head, layout, classified);
  if (fault) throw fault;
}

/** Compiles both sides for each node, and compares the catalogs. It writes only to a scratch folder. */
export async function diffSides(install: Install, sides: Sides, options: CompileOptions, io: Io): Promise<Diff> {
  const { readList = listReader(options.list, io), lacking = [] } = options;
  return withScratch(io.emit, async (scratch) => {
    const trees = await sides.prepare(scratch);
    requireLayout(trees, options);
    const comparison = new Comparison({ install, trees, scratch, readList }, options, io);
    const gaps = await comparison.compileAll();
    const { results, plugins = {}, syntaxErrors = [] } = comparison;
    const found = {
      base: sides.base,
      head: sides.head,
      nodes: [...results.nodes, ...lacking].sort((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true })),
      plugins,
      gaps: [...results.gaps, ...gaps],
      warnings: results.newWarnings,
      syntaxErrors,
    };
    return { ...found, error: refusalOf(found, options.allowBroken) ?? null };
  });
}

/** Adds the nodes of a store to those that are given. Facts that are given win. */
async function withStoredNodes(
  options: CompileOptions,
  store: FactsSource,
  dir: string,
  io: Io,
): Promise<CompileOptions> {
  io.emit('step', 'Reading the facts');
  const readList = listReader(options.list, io);
  const list = await readList();
  if (list instanceof Failure)
    throw list.addingHint('Only machines that have a node list put their facts in the store.');
  const { nodes, lacking } = await nodesInStore(store, list, dir, options.node.enc);
  const given = new Set(options.nodes.map(({ name }) => name));
  const all = [...options.nodes, ...nodes.filter(({ name }) => !given.has(name))];
  const [[name, why] = []] = lacking;
  if (all.length === 0)
    throw usage(`The store has no machine to compile.${why ? ` ${name}: ${why.message}` : ''}`, (why ?? NO_FACTS).hint);
  const unread = [...lacking].flatMap(([name, why]) => (given.has(name) ? [] : withoutFacts(name, why)));
  return { ...options, nodes: all, lacking: unread, readList };
}

/** The same, for two revisions of a checkout. */
export async function diff(given: DiffOptions, io: Io): Promise<Diff> {
  const { store } = given;
  const install = findPuppet(given.puppet);
  const revisions = await chooseRevisions(given.dir, given.revisions, io);
  const hasList =
    store !== undefined || (await commitNamed(revisions.top, `refs/remotes/origin/${DEFAULT_BRANCH}`, io));
  const list = { nodes: given.list.nodes ?? (hasList ? DEFAULT_BRANCH : undefined), checkout: revisions.top };
  const options = { ...given, list };
  const sides = { ...revisions, prepare: (scratch: string) => prepareTrees(revisions, scratch, options, io) };
  if (!store) return diffSides(install, sides, options, io);
  return withScratch(io.emit, async (dir) =>
    diffSides(install, sides, await withStoredNodes(options, store, dir, io), io),
  );
}

/** Changed plugins count as a difference, since they can change a machine although no catalog shows it. */
export function exitCodeOf({ nodes, plugins, error }: Diff, detailed: boolean): number {
  if (error) return EXIT.failed;
  const differs = Object.keys(plugins).length > 0 || nodes.some((node) => node.state === 'mended' || anyIn(node));
  return detailed && differs ? EXIT.changes : EXIT.ok;
}
