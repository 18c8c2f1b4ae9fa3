import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { isInRepository } from '../../agent/choose/classifier.js';
import type { Options } from '../../agent/options.js';
import { publish } from '../../agent/publish.js';
import { ask } from '../../classify/ask.js';
import type { NodeDescription } from '../../contract/node.js';
import type { Catalog } from '../../puppet/compile/catalog.js';
import { catalog } from '../../puppet/compile/catalog.js';
import type { Compiler, Reply } from '../../puppet/compile/compiler.js';
import { withCompiler } from '../../puppet/compile/compiler.js';
import type { Install } from '../../puppet/install.js';
import { puppetEnvironment } from '../../puppet/install.js';
import { checkLayout } from '../../puppet/layout.js';
import type { Io } from '../../system/events.js';
import { asFailure, Failure, messageOf } from '../../system/failure.js';
import { isWebUrl } from '../../system/url.js';
import type { Tree } from './trees.js';

export interface SideJob {
  install: Install;
  tree: Tree;
  environment: string;
  /** Whether there is more than one node to compile. */
  warm: boolean;
}

export interface Compiled {
  reply: Reply<Catalog>;
  /** Where the classifier, if it was asked, puts the node. */
  environment?: string;
}

/** Compiles nodes with the code of one side. */
export interface SideCompiler {
  /** `check` also orders the resources and checks their parameters, as a run would next. */
  compile(node: NodeDescription, check: boolean): Promise<Compiled>;
  /** The folder of each module, by its name. */
  modules(node: NodeDescription): Promise<Record<string, string>>;
}

type SideOptions = Options<'layout' | 'node' | 'puppet'>;

/** A classifier elsewhere says the same for both sides, so its saved answer serves unless --enc names it. */
async function classified(
  node: NodeDescription,
  { tree, install }: SideJob,
  options: SideOptions,
  io: Io,
): Promise<{ node: NodeDescription; environment?: string }> {
  const enc = options.node.enc ?? node.classifier?.pathInRepository;
  if (!enc) return { node };
  const program = isInRepository(enc) ? join(tree.dir, enc) : enc;
  const classifier = isWebUrl(enc)
    ? { url: enc }
    : { program, name: enc, cwd: tree.dir, env: puppetEnvironment(install) };
  const hushed: Io = { ...io, emit: (kind, text) => io.emit(kind === 'step' ? 'debug' : kind, text) };
  const { text, environment } = await ask(classifier, node.certname, options.node, hushed);
  return { node: { ...node, classifier: { pathInRepository: null, answer: text } }, environment };
}

function asInRun(node: NodeDescription, { tree, environment }: SideJob, { puppet }: SideOptions): NodeDescription {
  const saved = z.object({ branch: z.string() }).safeParse(node.facts.papply).data;
  const papply = { branch: saved?.branch ?? environment, environment, commit: tree.commit };
  return { ...node, facts: { ...node.facts, ...puppet.fact, papply } };
}

const failing = (error: unknown): Reply<never> => ({ error: messageOf(error), warnings: [], secrets: [] });

function sideCompiler(compiler: Compiler, job: SideJob, options: SideOptions, io: Io): SideCompiler {
  return {
    async compile(given, check) {
      const found = await classified(asInRun(given, job, options), job, options, io).catch((error: unknown) =>
        asFailure(error, 'classify'),
      );
      io.signal.throwIfAborted();
      if (found instanceof Failure) return { reply: failing(found) };
      return { reply: await compiler.ask('catalog', found.node, catalog, { check }), environment: found.environment };
    },
    modules: async (node) => (await compiler.ask('modules', node, z.record(z.string(), z.string()))).answer ?? {},
  };
}

/** Lends `work` a compiler for one side. If that side lacks what the settings name, every node fails on it. */
export async function withSideCompiler<T>(
  job: SideJob,
  options: SideOptions,
  io: Io,
  work: (side: SideCompiler) => Promise<T>,
): Promise<T> {
  const { install, tree, environment, warm } = job;
  const { layout, puppet } = options;
  const beside = (name: string): string => join(dirname(tree.dir), name);
  const release = { ...tree, branch: environment, environment };
  try {
    checkLayout(release, layout, true, undefined);
  } catch (error) {
    return work(sideCompiler({ ask: async () => failing(error) }, job, options, io));
  }
  const code = publish(release, layout, beside('environments'));
  const args = [...(puppet.confdir ? ['--confdir', puppet.confdir] : []), ...puppet.puppetArgs];
  return withCompiler(
    { install, code, layout, workspace: beside('work'), args, placeholders: true, warm },
    io,
    (compiler) => work(sideCompiler(compiler, job, options, io)),
  );
}
