import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { type ClassifierHome, isInRepository } from '../../../agent/choose/classifier.js';
import { linkEnvironment } from '../../../agent/environment-link.js';
import type { Options } from '../../../agent/options.js';
import type { NodeDescription } from '../../../contract/node.js';
import { type CatalogEntry, catalogEntry } from '../../../node-list/exports/entry.js';
import { catalog } from '../../../puppet/compile/catalog.js';
import { type Cause, type Compiler, type Reply, withCompiler } from '../../../puppet/compile/compiler.js';
import type { Install } from '../../../puppet/install.js';
import { checkLayout, type LayoutOptions } from '../../../puppet/layout.js';
import type { ListLink } from '../../../puppet/list-link.js';
import { type Io, withoutSteps } from '../../../system/events.js';
import { asFailure, Failure } from '../../../system/failure.js';
import { prepareNode } from '../saved-facts/prepare.js';
import type { Tree } from './trees.js';
import type { SideReply } from './verdict.js';

interface SideJob {
  install: Install;
  tree: Tree;
  environment: string;
  /** Where a classifier inside the repository runs from, if not from the tree. */
  classifierHome?: ClassifierHome;
  /** Whether there is more than one node to compile. */
  warm: boolean;
  /** A private folder, if the one around the tree is not. */
  scratch?: string;
  list?: ListLink;
  checkSecrets?(reply: SideReply): Promise<SideReply>;
}

export interface Compiled {
  reply: SideReply;
  /** Where the classifier, if it was asked, puts the node. */
  environment?: string;
}

interface CompileArguments {
  /** Whether to also order the resources and check their parameters, as a run would next. */
  check: boolean;
  /** Where functions keep their files. */
  vardir: string;
}

/** Compiles nodes with the code of one side. */
export interface SideCompiler {
  compile(node: NodeDescription, args: CompileArguments): Promise<Compiled>;
  /** Only what other machines may know of the catalog. A `disguise` gives secrets other values. */
  entry(node: NodeDescription, args: { vardir: string; disguise?: 'all' | 'encrypted' }): Promise<Reply<CatalogEntry>>;
  /** What is wrong in each of these files that cannot be parsed. */
  syntaxErrors(node: NodeDescription, files: readonly string[]): Promise<string[]>;
  /** The folder of each module, by its name. */
  modules(node: NodeDescription): Promise<Record<string, string>>;
}

type SideOptions = Options<'layout' | 'node' | 'puppet'>;

/** Each takes a few hundred megabytes. */
const MAX_JOBS = 8;

export const jobsOf = ({ jobs }: { jobs?: number }): number => jobs ?? Math.min(availableParallelism(), MAX_JOBS);

function failing({ message, hint }: Failure, cause?: Cause): Reply<never> & Pick<SideReply, 'hint'> {
  return { error: message, hint, cause, warnings: [], secrets: [] };
}

function sideCompiler(
  compiler: Compiler,
  { tree, environment, classifierHome, checkSecrets }: SideJob,
  options: SideOptions,
  io: Io,
): SideCompiler {
  const code = classifierHome ?? { dir: tree.dir, branch: tree.name };
  const overrides = { enc: options.node.enc, fact: options.puppet.fact };
  const prepare = async (saved: NodeDescription): Promise<Awaited<ReturnType<typeof prepareNode>> | Failure> => {
    // Both sides stand for the branch that the node follows, whatever they are called here.
    const branch = z.object({ branch: z.string() }).safeParse(saved.facts.papply).data?.branch ?? environment;
    const job = { saved, code, overrides, papply: { branch, environment, commit: tree.commit } };
    const found = await prepareNode(job, options.node, withoutSteps(io)).catch((error: unknown) =>
      asFailure(error, 'classify'),
    );
    io.signal.throwIfAborted();
    return found;
  };
  return {
    async entry(saved, args) {
      const found = await prepare(saved);
      return found instanceof Failure ? failing(found) : compiler.ask('entry', found.node, catalogEntry, args);
    },
    async compile(saved, args) {
      const found = await prepare(saved);
      if (found instanceof Failure) {
        // One outside the repository is the same on both sides, so no change can break or mend it.
        const enc = overrides.enc ?? saved.classifier?.pathInRepository ?? '';
        return { reply: failing(found, isInRepository(enc) ? 'classifier' : 'system') };
      }
      const reply = await compiler.ask('catalog', found.node, catalog, { ...args, checkout: tree.checkout });
      return { reply: (await checkSecrets?.(reply)) ?? reply, environment: found.environment };
    },
    async syntaxErrors(node, files) {
      const reply = await compiler.ask('syntax', node, z.array(z.string()), { files });
      return reply.answer ?? [reply.error];
    },
    modules: async (node) => (await compiler.ask('modules', node, z.record(z.string(), z.string()))).answer ?? {},
  };
}

/** Why a side cannot be compiled at all: it lacks what the settings name, or a manifest that its nodes need. */
export function layoutFault(tree: Tree, layout: LayoutOptions, classified: boolean): Failure | undefined {
  const folder = tree.workingCopy ? { path: tree.checkout, dirty: true } : undefined;
  try {
    checkLayout({ ...tree, folder, branch: tree.name, environment: 'production' }, layout, classified, undefined);
    return undefined;
  } catch (error) {
    return asFailure(error, 'release');
  }
}

/** Calls `work` with a compiler for one side. If that side lacks what the settings name, every node fails on it. */
export async function withSideCompiler<T>(
  job: SideJob,
  options: SideOptions,
  io: Io,
  work: (side: SideCompiler) => Promise<T>,
): Promise<T> {
  const { install, tree, environment, warm, list } = job;
  const { layout, puppet } = options;
  const beside = (name: string): string => join(job.scratch ?? dirname(tree.dir), name);
  const fault = layoutFault(tree, layout, true);
  if (fault) return work(sideCompiler({ ask: async () => failing(fault) }, job, options, io));
  const code = linkEnvironment({ ...tree, branch: environment, environment }, layout, beside('environments'));
  const args = [...(puppet.confdir ? ['--confdir', puppet.confdir] : []), ...puppet.puppetArgs];
  const compileJob = { install, code, layout, workspace: beside('work'), args, placeholders: true, warm, list };
  return withCompiler(compileJob, io, (compiler) => work(sideCompiler(compiler, job, options, io)));
}
