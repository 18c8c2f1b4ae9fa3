import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import type { Options } from '../../../agent/options.js';
import { environmentName } from '../../../code/source/branches.js';
import type { NodeDescription } from '../../../contract/node.js';
import { unwrapError } from '../../../puppet/compile-failure.js';
import { findPuppet, type Install } from '../../../puppet/install.js';
import { withScratch } from '../../../state/scratch.js';
import type { Io } from '../../../system/events.js';
import { EXIT, type Failure } from '../../../system/failure.js';
import { listDir, remove } from '../../../system/files/files.js';
import { groupBy } from '../../../system/group-by.js';
import { keyOf } from '../../../system/hash.js';
import type { ListOptions } from '../../git/node-list.js';
import type { SavedNode } from '../saved-facts/read.js';
import { changedCode } from './changed-code.js';
import { anyIn } from './differences.js';
import { changedPlugins, fileReader, type PluginChanges } from './files.js';
import { refusalOf } from './gate.js';
import { DiffResults, type Note, progressOf } from './results.js';
import { chooseRevisions, type Side } from './revisions.js';
import { secretChecker } from './secrets.js';
import { type Compiled, layoutFault, type SideCompiler, withSideCompiler } from './side.js';
import { type Pair, prepareTrees, type Tree } from './trees.js';
import { faultsOf, type NodeDiff } from './verdict.js';

export interface CompileOptions extends Options<'source' | 'layout' | 'node' | 'puppet'> {
  nodes: readonly SavedNode[];
  /** Whether nodes pass that fail as they did before. */
  allowBroken: boolean;
  /** For every node, in place of its own. */
  environment?: string;
  jobs?: number;
  /** Where the node list is. */
  list: ListOptions;
}

interface DiffOptions extends CompileOptions {
  /** In the checkout. */
  dir: string;
  /** BASE and HEAD, as far as they were given. */
  revisions: readonly string[];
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

/** Each takes a few hundred megabytes. */
const MAX_JOBS = 8;

/** What neither side has is a fault of the flags, and not of each node. */
function requireLayout({ base, head }: Pair<Tree>, { nodes, layout, node }: CompileOptions): void {
  const classified = node.enc !== undefined || nodes.some((each) => each.classified);
  const fault = layoutFault(base, layout, classified) && layoutFault(head, layout, classified);
  if (fault) throw fault;
}

/** `atOnce` compiles the two sides side by side. `dir` is for this node alone, and is removed. */
async function compilePair(
  node: NodeDescription,
  sides: Pair<SideCompiler>,
  dir: string,
  atOnce: boolean,
): Promise<Pair<Compiled>> {
  const vardirs = { base: join(dir, 'base'), head: join(dir, 'head') };
  const compileBase = (check: boolean): Promise<Compiled> => sides.base.compile(node, { check, vardir: vardirs.base });
  const compileHead = (vardir: string): Promise<Compiled> => sides.head.compile(node, { check: true, vardir });
  const heading = compileHead(vardirs.head);
  // Whether BASE would fail matters only where HEAD does.
  const basing = atOnce ? compileBase(true) : heading.then(({ reply }) => compileBase(faultsOf(reply).length > 0));
  const [base, fresh] = await Promise.all([basing, heading]);
  // On the machine, HEAD finds what BASE's functions kept, such as a password that one made up.
  const head = listDir(vardirs.base).length > 0 ? await compileHead(vardirs.base) : fresh;
  remove(dir);
  return { base, head };
}

/** Compiles both sides for each node, and compares the catalogs. It writes only to a scratch folder. */
export async function diffSides(install: Install, sides: Sides, options: CompileOptions, io: Io): Promise<Diff> {
  const jobs = options.jobs ?? Math.min(availableParallelism(), MAX_JOBS);
  const environmentOf = (node: SavedNode): string =>
    environmentName(options.environment ?? node.environment ?? 'production');

  const checkSecrets = secretChecker(options.list, io);

  return withScratch(io.emit, async (scratch) => {
    const trees = await sides.prepare(scratch);
    requireLayout(trees, options);
    const files = { base: fileReader(trees.base.dir), head: fileReader(trees.head.dir) };
    const results = new DiffResults(files);
    const showProgress = progressOf(options.nodes.length, io.emit);
    showProgress(0);
    let plugins: PluginChanges | undefined;
    let syntaxErrors: string[] | undefined;
    for (const [first, ...others] of groupBy(options.nodes, environmentOf)) {
      const job = { install, environment: environmentOf(first), warm: others.length > 0, checkSecrets };
      await withSideCompiler({ ...job, tree: trees.base }, options, io, (base) =>
        withSideCompiler({ ...job, tree: trees.head }, options, io, async (head) => {
          const compare = async (saved: SavedNode): Promise<void> => {
            const node = saved.read();
            const dir = join(scratch, 'vardirs', keyOf(saved.name));
            results.add(saved.name, node, await compilePair(node, { base, head }, dir, saved === first));
            showProgress(results.nodes.length);
          };
          // The first goes alone, since each side learns from it what to load for the rest.
          await compare(first);
          await pMap(others, compare, { concurrency: jobs });
          const anyNode = { ...first.read(), classifier: null };
          plugins ??= changedPlugins({ base: await base.modules(anyNode), head: await head.modules(anyNode) }, files);
          if (results.nodes.some(({ state, catalog }) => catalog === 'none' && state !== 'broken'))
            syntaxErrors ??= (await head.syntaxErrors(anyNode, changedCode(trees))).map((text) => unwrapError(text));
        }),
      );
    }
    const found = {
      base: sides.base,
      head: sides.head,
      nodes: results.nodes.toSorted((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true })),
      plugins: plugins ?? {},
      gaps: results.gaps,
      warnings: results.newWarnings,
      syntaxErrors: syntaxErrors ?? [],
    };
    return { ...found, error: refusalOf(found, options.allowBroken) ?? null };
  });
}

/** The same, for two revisions of a checkout. */
export async function diff(options: DiffOptions, io: Io): Promise<Diff> {
  const install = findPuppet(options.puppet);
  const revisions = await chooseRevisions(options.dir, options.revisions, io);
  const prepare = (scratch: string): Promise<Pair<Tree>> => prepareTrees(revisions, scratch, options, io);
  return diffSides(
    install,
    { ...revisions, prepare },
    { ...options, list: { ...options.list, checkout: revisions.top } },
    io,
  );
}

/** Changed plugins count as a difference, since they can change a machine although no catalog shows it. */
export function exitCodeOf({ nodes, plugins, error }: Diff, detailed: boolean): number {
  if (error) return EXIT.failed;
  const differs = Object.keys(plugins).length > 0 || nodes.some((node) => node.state === 'mended' || anyIn(node));
  return detailed && differs ? EXIT.changes : EXIT.ok;
}
