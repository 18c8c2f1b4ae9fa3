// Makes machines' entries from the code, so that a machine gives nothing but its facts.
import { join } from 'node:path';
import pMap from 'p-map';
import type { Options } from '../../agent/options.js';
import type { Release } from '../../code/source/source.js';
import type { Ask, CatalogEntry } from '../../node-list/exports/entry.js';
import type { Inventory } from '../../node-list/exports/inventory.js';
import { withoutDerived } from '../../node-list/exports/make-entry.js';
import { unwrapError } from '../../puppet/compile-failure.js';
import { findPuppet } from '../../puppet/install.js';
import { linkTo } from '../../puppet/list-link.js';
import { asFailure, Failure } from '../../system/failure.js';
import { remove } from '../../system/files/files.js';
import { groupBy } from '../../system/group-by.js';
import { keyOf } from '../../system/hash.js';
import { clip } from '../../system/text/text.js';
import type { ListRemote } from '../git/node-list.js';
import { progressOf } from '../review/diff/results.js';
import { jobsOf, type SideCompiler, withSideCompiler } from '../review/diff/side.js';
import { maskFor } from '../review/mask.js';
import type { Candidate, Code } from './candidates.js';
import { CodeFetcher } from './code.js';

export interface CompileOptions extends Options<'source' | 'layout' | 'node' | 'puppet'> {
  jobs?: number;
}

export interface Outcome {
  /** One of the three is set: the entry, why the compile failed, or why the code could not be had. */
  compiled?: CatalogEntry;
  error?: string;
  unavailable?: Failure;
  asks: Ask[];
  /** The list that it was compiled with. */
  inventory: Inventory;
}

/** Compiles a second time where there are secrets, to see what is worked out from them. */
async function compileOne(
  side: SideCompiler,
  { node }: Candidate,
  vardir: string,
): Promise<Omit<Outcome, 'inventory'>> {
  try {
    const { answer, error, secrets, asks = [] } = await side.entry(node, { vardir });
    if (!answer) return { asks, error: clip(unwrapError(maskFor(secrets)(error)), 1000) };
    if (!answer.usesSecrets || answer.resources.length === 0) return { asks, compiled: answer };
    // Code that checks the form of a Sensitive text may not take another.
    const other =
      (await side.entry(node, { vardir, disguise: 'all' })).answer ??
      (await side.entry(node, { vardir, disguise: 'encrypted' })).answer;
    return { asks, compiled: withoutDerived(answer, other) };
  } finally {
    remove(vardir);
  }
}

/** It keeps every outcome, and compiles a machine again only if the list would now give it other answers. */
export class EntryCompiler {
  readonly code: CodeFetcher;
  readonly #known = new Map<string, Outcome[]>();

  constructor(
    private readonly remote: ListRemote,
    private readonly options: CompileOptions,
  ) {
    this.code = new CodeFetcher(remote, options);
  }

  /** The outcomes, in the machines' order. `matters` can leave out the questions whose answers would change nothing. */
  async compile(
    machines: readonly Candidate[],
    inventory: Inventory,
    matters: (ask: Ask) => boolean = () => true,
  ): Promise<Outcome[]> {
    const knownOf = ({ node, code, digest }: Candidate): Outcome[] => {
      const key = keyOf(node.certname, code, digest ?? node, inventory.shared);
      return this.#known.get(key) ?? this.#known.set(key, []).get(key) ?? [];
    };
    const stillHolds = ({ compiled, asks, inventory: then }: Outcome): boolean => {
      const relevant = compiled ? asks.filter(matters) : asks;
      return then.keyOf(relevant) === inventory.keyOf(relevant);
    };
    const outcomes = new Map(machines.map((each) => [each, knownOf(each).findLast(stillHolds)]));
    const due = machines.filter((each) => !outcomes.get(each));
    const showProgress = progressOf(due.length, this.remote.io.emit);
    let done = 0;
    for (const group of groupBy(due, ({ code }) => keyOf(code))) {
      showProgress(done);
      await this.#compileAlike(group, inventory, (machine, found) => {
        const outcome = { ...found, inventory };
        knownOf(machine).push(outcome);
        outcomes.set(machine, outcome);
        showProgress(++done);
      });
    }
    return [...outcomes.values()].flatMap((each) => each ?? []);
  }

  async #releasesOf(code: Code): Promise<{ own: Release; classifier?: Release }> {
    const own = await this.code.checkOut(code);
    const { classifierBranch: branch } = code;
    if (!branch) return { own };
    // A machine that could name the commit could have today's code with the classes of long ago.
    const [commit] = await this.code.commitsOf(branch);
    if (commit) return { own, classifier: await this.code.checkOut({ ...code, branch, commit }) };
    throw new Failure('release', `Its classifier comes from ${clip(branch, 100)}, and there is no such branch.`, {
      hint: 'Its exports follow once it has asked the classifier of another.',
    });
  }

  /** For machines that are on one commit. */
  async #compileAlike(
    [first, ...others]: [Candidate, ...Candidate[]],
    inventory: Inventory,
    keep: (machine: Candidate, outcome: Omit<Outcome, 'inventory'>) => void,
  ): Promise<void> {
    const { remote, options } = this;
    const { git, io } = remote;
    const releases = await this.#releasesOf(first.code).catch((error: unknown) => asFailure(error, 'release'));
    io.signal.throwIfAborted();
    if (releases instanceof Failure) {
      for (const each of [first, ...others]) keep(each, { unavailable: releases, asks: [] });
      return;
    }
    const { branch, environment, commit, dir } = releases.own;
    const scratch = join(git.gitDir, '../compile', keyOf(first.code));
    const job = {
      install: findPuppet(options.puppet),
      tree: { name: branch, commit, dir, checkout: dir, workingCopy: false },
      environment,
      classifierHome: releases.classifier,
      scratch,
      warm: others.length > 0,
      list: linkTo(inventory.shared.resources, async () => inventory),
    };
    await withSideCompiler(job, options, io, async (side) => {
      const compile = async (each: Candidate): Promise<void> =>
        keep(each, await compileOne(side, each, join(scratch, 'vardirs', keyOf(each.node.certname))));
      // The first goes alone, since Puppet learns from it what to load for the rest.
      await compile(first);
      await pMap(others, compile, { concurrency: jobsOf(options) });
    });
  }
}
