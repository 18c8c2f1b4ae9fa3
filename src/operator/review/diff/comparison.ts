import { join } from 'node:path';
import pMap from 'p-map';
import type { Options } from '../../../agent/options.js';
import { environmentName } from '../../../code/source/branches.js';
import type { NodeDescription } from '../../../contract/node.js';
import { type Inventory, MAX_ROUNDS } from '../../../node-list/exports/inventory.js';
import { unwrapError } from '../../../puppet/compile-failure.js';
import type { Install } from '../../../puppet/install.js';
import type { Io } from '../../../system/events.js';
import { Failure } from '../../../system/failure.js';
import { listDir, remove } from '../../../system/files/files.js';
import { groupBy } from '../../../system/group-by.js';
import { keyOf } from '../../../system/hash.js';
import type { ListOptions } from '../../git/node-list.js';
import type { SavedNode } from '../saved-facts/read.js';
import { changedCode } from './changed-code.js';
import { SideExports } from './exports.js';
import { changedPlugins, fileReader, type PluginChanges, type ReadFiles } from './files.js';
import type { KnownList, ListReader } from './known-list.js';
import { DiffResults, type Note, progressOf } from './results.js';
import { secretChecker } from './secrets.js';
import { type Compiled, jobsOf, type SideCompiler, withSideCompiler } from './side.js';
import type { Pair, Tree } from './trees.js';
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
  readList?: ListReader;
  /** The nodes that could not be compared for want of facts. */
  lacking?: readonly NodeDiff[];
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

/** Compiles nodes on both sides, and gathers what that shows. */
export class Comparison {
  readonly results: DiffResults;
  plugins?: PluginChanges;
  syntaxErrors?: string[];
  /** Whether any node collects or queries. */
  asks = false;
  readonly #files: Pair<ReadFiles>;

  constructor(
    private readonly job: { install: Install; trees: Pair<Tree>; scratch: string; readList: ListReader },
    private readonly options: CompileOptions,
    private readonly io: Io,
  ) {
    this.#files = { base: fileReader(job.trees.base.dir), head: fileReader(job.trees.head.dir) };
    this.results = new DiffResults(this.#files);
  }

  async compile(nodes: readonly SavedNode[], exports?: Pair<SideExports>): Promise<void> {
    const { options, io, results } = this;
    const { install, trees, scratch, readList } = this.job;
    const environmentOf = (node: SavedNode): string =>
      environmentName(options.environment ?? node.environment ?? 'production');
    const showProgress = progressOf(nodes.length, io.emit);
    let done = 0;
    showProgress(done);
    for (const [first, ...others] of groupBy(nodes, environmentOf)) {
      const job = {
        install,
        environment: environmentOf(first),
        warm: others.length > 0,
        checkSecrets: secretChecker(readList),
      };
      await withSideCompiler({ ...job, tree: trees.base, list: exports?.base.link }, options, io, (base) =>
        withSideCompiler({ ...job, tree: trees.head, list: exports?.head.link }, options, io, async (head) => {
          const compare = async (saved: SavedNode): Promise<void> => {
            const node = saved.read();
            const dir = join(scratch, 'vardirs', keyOf(saved.name));
            const pair = await compilePair(node, { base, head }, dir, saved === first);
            for (const side of ['base', 'head'] as const) {
              const { reply } = pair[side];
              this.asks ||= Boolean(reply.asks?.length);
              pair[side].reply = exports?.[side].note(saved.name, node, reply) ?? reply;
            }
            results.add(saved.name, node, pair);
            showProgress(++done);
          };
          // The first goes alone, since each side learns from it what to load for the rest.
          await compare(first);
          await pMap(others, compare, { concurrency: jobsOf(options) });
          const anyNode = { ...first.read(), classifier: null };
          this.plugins ??= changedPlugins(
            { base: await base.modules(anyNode), head: await head.modules(anyNode) },
            this.#files,
          );
          if (results.nodes.some(({ state, catalog }) => catalog === 'none' && state !== 'broken'))
            this.syntaxErrors ??= (await head.syntaxErrors(anyNode, changedCode(trees))).map((text) =>
              unwrapError(text),
            );
        }),
      );
    }
  }

  /** Compiles every node, and then again each one that collects what has changed. Returns what that leaves open. */
  async compileWith(list: KnownList, inventory: Inventory): Promise<Note[]> {
    const exports = { base: new SideExports(list, inventory), head: new SideExports(list, inventory) };
    let due = this.options.nodes;
    for (let round = 0; due.length > 0 && round < MAX_ROUNDS; round++) {
      await this.compile(due, exports);
      const outdated = new Set([...exports.base.outdated(), ...exports.head.outdated()]);
      due = this.options.nodes.filter(({ name }) => outdated.has(name));
    }
    const unsettled = { message: 'What it collects changes with every compile.', nodes: due.map(({ name }) => name) };
    return [exports.head.gaps, due.length > 0 ? unsettled : []].flat();
  }

  /** Unless a list is expected, it is looked for only once a node turns out to collect. */
  async compileAll(): Promise<Note[]> {
    const { nodes, list: options } = this.options;
    const isExpected = options.nodes !== undefined;
    if (!isExpected) await this.compile(nodes);
    const list = isExpected || this.asks ? await this.job.readList() : undefined;
    if (isExpected && list instanceof Failure)
      throw list.with({ message: `What the nodes collect from the node list cannot be checked. ${list.message}` });
    if (list && !(list instanceof Failure) && list.inventory) return this.compileWith(list, list.inventory);
    if (isExpected) await this.compile(nodes);
    return [];
  }
}
