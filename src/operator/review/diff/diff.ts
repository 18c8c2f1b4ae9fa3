import { availableParallelism } from 'node:os';
import pMap from 'p-map';
import type { Options } from '../../../agent/options.js';
import { environmentName } from '../../../code/source/branches.js';
import type { NodeDescription } from '../../../contract/node.js';
import { findPuppet } from '../../../puppet/install.js';
import { withScratch } from '../../../state/scratch.js';
import type { Io } from '../../../system/events.js';
import { EXIT, usage } from '../../../system/failure.js';
import { groupBy } from '../../../system/group-by.js';
import { findNodeFiles, readNode } from '../saved-facts/read.js';
import { anyIn } from './differences.js';
import { changedPlugins, fileReader, type PluginChanges } from './files.js';
import { DiffResults, type Note, progressOf } from './results.js';
import { chooseRevisions, type Side } from './revisions.js';
import { type Compiled, layoutFault, type SideCompiler, withSideCompiler } from './side.js';
import { type Pair, prepareTrees, type Tree } from './trees.js';
import { faultsOf, type NodeDiff } from './verdict.js';

interface DiffOptions extends Options<'source' | 'layout' | 'node' | 'puppet'> {
  /** In the checkout. */
  dir: string;
  /** BASE and HEAD, as far as they were given. */
  revisions: readonly string[];
  facts: readonly string[];
  /** For every node, in place of its own. */
  environment?: string;
  jobs?: number;
}

/** What `diff --json` prints. */
export interface Diff extends Pair<Side> {
  nodes: NodeDiff[];
  plugins: PluginChanges;
  gaps: Note[];
  /** Those of Puppet's that BASE does not have. */
  warnings: Note[];
}

/** Each takes a few hundred megabytes. */
const MAX_JOBS = 8;

interface NodeFile {
  file: string;
  environment: string;
  classified: boolean;
}

/** Reading them all first finds a bad one before the long work. Their facts are not kept, so that memory stays flat. */
function nodeFilesOf({ facts, environment }: DiffOptions): NodeFile[] {
  const fileOf = new Map<string, string>();
  return findNodeFiles(facts).map((file) => {
    const node = readNode(file);
    const other = fileOf.get(node.certname);
    if (other) throw usage(`${other} and ${file} are both the node ${node.certname}.`, 'Remove one of them.');
    fileOf.set(node.certname, file);
    const name = environmentName(environment ?? node.environment ?? 'production');
    return { file, environment: name, classified: node.classifier !== null };
  });
}

/** What neither side has is a fault of the flags. To call every node already broken would let a CI job pass for ever. */
function requireLayout({ base, head }: Pair<Tree>, nodes: readonly NodeFile[], { layout, node }: DiffOptions): void {
  const classified = node.enc !== undefined || nodes.some((each) => each.classified);
  const fault = layoutFault(base, layout, classified) && layoutFault(head, layout, classified);
  if (fault) throw fault;
}

async function compileAll(
  [first, ...others]: readonly [NodeFile, ...NodeFile[]],
  sides: Pair<SideCompiler>,
  jobs: number,
  add: (node: NodeDescription, compiled: Pair<Compiled>) => void,
): Promise<void> {
  // The first goes alone, since each side learns from it what to load for the rest.
  const firstNode = readNode(first.file);
  const [base, head] = await Promise.all([sides.base.compile(firstNode, true), sides.head.compile(firstNode, true)]);
  add(firstNode, { base, head });

  const compileOne = async ({ file }: NodeFile): Promise<void> => {
    const node = readNode(file);
    const head = await sides.head.compile(node, true);
    // Whether BASE would fail matters only where HEAD does.
    add(node, { head, base: await sides.base.compile(node, faultsOf(head.reply).length > 0) });
  };
  await pMap(others, compileOne, { concurrency: jobs });
}

/** Compiles both sides for each node, and compares the catalogs. It writes only to a scratch folder. */
export async function diff(options: DiffOptions, io: Io): Promise<Diff> {
  const nodeFiles = nodeFilesOf(options);
  const install = findPuppet(options.puppet);
  const revisions = await chooseRevisions(options.dir, options.revisions, io);
  const jobs = options.jobs ?? Math.min(availableParallelism(), MAX_JOBS);

  return withScratch(io.emit, async (scratch) => {
    const trees = await prepareTrees(revisions, scratch, options, io);
    requireLayout(trees, nodeFiles, options);
    const files = { base: fileReader(trees.base.dir), head: fileReader(trees.head.dir) };
    const results = new DiffResults(files);
    const showProgress = progressOf(nodeFiles.length, io.emit);
    showProgress(0);
    let plugins: PluginChanges | undefined;
    for (const batch of groupBy(nodeFiles, ({ environment }) => environment)) {
      const [{ environment, file }] = batch;
      const job = { install, environment, warm: batch.length > 1 };
      await withSideCompiler({ ...job, tree: trees.base }, options, io, (base) =>
        withSideCompiler({ ...job, tree: trees.head }, options, io, async (head) => {
          await compileAll(batch, { base, head }, jobs, (node, compiled) => {
            results.add(node, compiled);
            showProgress(results.nodes.length);
          });
          const anyNode = readNode(file);
          plugins ??= changedPlugins({ base: await base.modules(anyNode), head: await head.modules(anyNode) }, files);
        }),
      );
    }
    const nodes = results.nodes.toSorted((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true }));
    const { base, head } = revisions;
    return { base, head, nodes, plugins: plugins ?? {}, gaps: results.gaps, warnings: results.newWarnings };
  });
}

/** Changed plugins count as a difference, since they can change a machine although no catalog shows it. */
export function exitCodeOf({ nodes, plugins }: Diff, detailed: boolean): number {
  if (nodes.some(({ state }) => state === 'broken')) return EXIT.failed;
  const differs = Object.keys(plugins).length > 0 || nodes.some((node) => node.state === 'mended' || anyIn(node));
  return detailed && differs ? EXIT.changes : EXIT.ok;
}
