// Makes machines' entries from the code, so that a machine gives nothing but its facts.
import { join } from 'node:path';
import pMap from 'p-map';
import type { Options } from '../../agent/options.js';
import { type Ask, type CatalogEntry, type Entry, entryText, MAX_ENTRY_KB } from '../../node-list/exports/entry.js';
import { type Inventory, MAX_ROUNDS } from '../../node-list/exports/inventory.js';
import { makeEntry, REFUSAL_HINT, refusalText, withoutDerived } from '../../node-list/exports/make-entry.js';
import { unwrapError } from '../../puppet/compile-failure.js';
import { findPuppet } from '../../puppet/install.js';
import { linkTo } from '../../puppet/list-link.js';
import { asFailure, Failure } from '../../system/failure.js';
import { remove } from '../../system/files/files.js';
import { groupBy } from '../../system/group-by.js';
import { keyOf } from '../../system/hash.js';
import { clip, shortCommit } from '../../system/text/text.js';
import type { ListRemote } from '../git/node-list.js';
import { progressOf } from '../review/diff/results.js';
import { jobsOf, type SideCompiler, withSideCompiler } from '../review/diff/side.js';
import { maskFor } from '../review/mask.js';
import type { Candidate, Problem } from './candidates.js';
import { codeFetcher } from './code.js';

export interface CompileOptions extends Options<'source' | 'layout' | 'node' | 'puppet'> {
  jobs?: number;
}

interface Outcome {
  compiled?: CatalogEntry;
  problem?: Omit<Problem, 'node'>;
  /** The questions whose answers could change it, and what stands for those answers. */
  asks: Ask[];
  answers: string;
}

/** It keeps each outcome while that holds, so that a start from another's list costs little. */
export class EntryCompiler {
  readonly #outcomes = new Map<string, Outcome>();
  readonly #fetch: ReturnType<typeof codeFetcher>;

  constructor(
    private readonly remote: ListRemote,
    private readonly options: CompileOptions,
  ) {
    this.#fetch = codeFetcher(remote, options);
  }

  /** Compiles until nothing changes, since what one machine exports can change what another does. */
  async settle(
    candidates: readonly Candidate[],
    start: Inventory,
  ): Promise<{ inventory: Inventory; problems: Problem[] }> {
    const keys = new Map(
      candidates.map((each) => [each, keyOf(each.node.certname, each.code, each.digest ?? each.node, start.shared)]),
    );
    const outcomeOf = (candidate: Candidate): Outcome | undefined => this.#outcomes.get(keys.get(candidate) ?? '');
    for (let [round, inventory] = [0, start]; ; round++) {
      const due = candidates.filter((each) => {
        const last = outcomeOf(each);
        return !last || (round > 0 && last.answers !== inventory.keyOf(last.asks));
      });
      if (round < MAX_ROUNDS)
        await this.#compileAll(due, inventory, (each, outcome) => this.#outcomes.set(keys.get(each) ?? '', outcome));
      const results = candidates.map((each) => resultOf(each, outcomeOf(each), start));
      inventory = start.with(results.flatMap(({ entry }) => entry));
      if (round > 0 && (due.length === 0 || round === MAX_ROUNDS))
        return { inventory, problems: results.flatMap(({ problems }) => problems) };
    }
  }

  async #compileAll(
    due: readonly Candidate[],
    inventory: Inventory,
    keep: (candidate: Candidate, outcome: Outcome) => void,
  ): Promise<void> {
    const { remote, options } = this;
    const { git, io } = remote;
    const showProgress = progressOf(due.length, io.emit);
    let done = 0;
    for (const [first, ...others] of groupBy(due, ({ code }) => JSON.stringify(code))) {
      showProgress(done);
      const release = await this.#fetch(first.code).catch((error: unknown) => asFailure(error, 'release'));
      io.signal.throwIfAborted();
      if (release instanceof Failure) {
        const problem = { kind: 'code' as const, message: release.message, hint: release.hint ?? null };
        for (const each of [first, ...others]) keep(each, { problem, asks: [], answers: inventory.keyOf([]) });
        continue;
      }
      const { branch, environment, commit, dir } = release;
      const scratch = join(git.gitDir, '../compile', keyOf(first.code));
      const job = {
        install: findPuppet(options.puppet),
        tree: { name: branch, commit, dir, checkout: dir, workingCopy: false },
        environment,
        scratch,
        warm: others.length > 0,
        list: linkTo(inventory.shared.resources, async () => inventory),
      };
      await withSideCompiler(job, options, io, async (side) => {
        const compile = async (each: Candidate): Promise<void> => {
          keep(each, await compileOne(side, each, inventory, join(scratch, 'vardirs', keyOf(each.node.certname))));
          showProgress(++done);
        };
        // The first goes alone, since Puppet learns from it what to load for the rest.
        await compile(first);
        await pMap(others, compile, { concurrency: jobsOf(options) });
      });
    }
  }
}

async function compileOne(
  side: SideCompiler,
  { node, code, digest }: Candidate,
  inventory: Inventory,
  vardir: string,
): Promise<Outcome> {
  const { answer, error, secrets, asks: all = [] } = await side.entry(node, { vardir });
  // If the machine, which has the real secrets, came to the same, then nothing in it depends on them.
  const isDoubtful = answer?.usesSecrets && answer.resources.length > 0 && (!digest || answer.digest !== digest);
  const compiled = isDoubtful
    ? withoutDerived(answer, (await side.entry(node, { vardir, salt: 'other' })).answer)
    : answer;
  remove(vardir);
  const { resources: kept } = inventory.shared;
  // A native resource declares nothing further, so to collect others changes no entry.
  const isInert = (ask: Ask): boolean =>
    'type' in ask && ask.native && !kept.some((name) => name.split('[')[0] === ask.type);
  const asks = answer ? all.filter((ask) => !isInert(ask)) : all;
  const outcome = { compiled, asks, answers: inventory.keyOf(asks) };
  if (answer) return outcome;
  const message = `It does not compile at ${shortCommit(code.commit)}: ${clip(unwrapError(maskFor(secrets)(error)), 1000)}`;
  const hint = 'Its exports stay as they were. To see more: papply diff --from STORE';
  return { ...outcome, problem: { kind: 'compile', message, hint } };
}

function resultOf(
  { node }: Candidate,
  outcome: Outcome | undefined,
  start: Inventory,
): { entry: [string, Entry][]; problems: Problem[] } {
  const { certname } = node;
  const { compiled, problem } = outcome ?? {};
  if (!compiled) return { entry: [], problems: problem ? [{ node: certname, ...problem }] : [] };
  const entry = makeEntry(node, compiled, start.shared, start.entries.get(certname));
  const refusal = (message: string, hint: string): Problem => ({ node: certname, kind: 'refused', message, hint });
  if (Buffer.byteLength(entryText(entry)) > MAX_ENTRY_KB * 1024) {
    const message = `Its exports, classes and facts are larger than ${MAX_ENTRY_KB} kB, the limit.`;
    return {
      entry: [],
      problems: [refusal(message, 'They stay as they were. Export less, or name less in the policy.')],
    };
  }
  return {
    entry: [[certname, entry]],
    problems: compiled.refused.map((each) => refusal(refusalText(each), REFUSAL_HINT)),
  };
}
