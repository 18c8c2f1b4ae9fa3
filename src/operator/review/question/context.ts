import { join } from 'node:path';
import { namesForPuppet } from '../../../agent/environment-link.js';
import { withScratchState } from '../../../agent/scratch.js';
import type { Release } from '../../../code/source/source.js';
import { storedInventory } from '../../../code/source/with-source.js';
import type { NodeDescription } from '../../../contract/node.js';
import { keyring, type OpenSecret } from '../../../node-list/keyring.js';
import { needsListToCollect } from '../../../puppet/collectors.js';
import { type ListLink, linkTo } from '../../../puppet/list-link.js';
import { loadPuppet, type Puppet } from '../../../puppet/setup.js';
import { checkState } from '../../../state/directories.js';
import { pathsIn } from '../../../state/paths.js';
import { withScratch } from '../../../state/scratch.js';
import type { Io } from '../../../system/events.js';
import { asFailure, usage } from '../../../system/failure.js';
import { isRoot, requireRoot } from '../../../system/files/ownership.js';
import { describeOwnNode } from '../facts.js';
import { type Overrides, prepareNode } from '../saved-facts/prepare.js';
import { savedNodes } from '../saved-facts/read.js';
import { type CodeOptions, codeFor } from './code.js';

export interface QuestionOptions extends CodeOptions {
  /** The file that describes another machine. */
  facts?: string;
  /** What flags say of that machine. What the config file says is about this one. */
  overrides: Overrides;
  /** Whether Sensitive values are shown. */
  reveal: boolean;
}

export interface QuestionContext {
  puppet: Puppet;
  release: Release;
  node: NodeDescription;
  /** Only for this machine. Its key says nothing of what another may open. */
  openSecret?: OpenSecret;
  /** Set if a run would collect from the node list. */
  list?: ListLink;
  /** A private folder that is removed afterwards. */
  scratch: string;
}

function oneNode(path: string): NodeDescription {
  const [node, ...more] = savedNodes([path]);
  if (node && more.length === 0) return node.read();
  throw usage(`--facts: ${path} holds ${more.length + 1} machines.`, 'Name a file that has the facts of one.');
}

function checkAccess({ paths, policy }: CodeOptions): void {
  try {
    requireRoot(policy);
  } catch (error) {
    throw asFailure(error, 'settings').addingHint('With both --dir and --facts, it needs no root.');
  }
  checkState(paths);
}

/** A folder has no branch to take an environment from, so a saved node keeps its own. */
function inOwnEnvironment({ environment }: NodeDescription, options: QuestionOptions): QuestionOptions {
  if (!options.source.dir || !environment) return options;
  return { ...options, request: { ...options.request, configured: { environment } } };
}

async function withLoadedContext<T>(
  saved: NodeDescription | undefined,
  options: QuestionOptions,
  io: Io,
  work: (context: QuestionContext) => Promise<T>,
): Promise<T> {
  const puppet = await loadPuppet(options.puppet, options.paths, io);
  return withScratchState(options.paths, io.emit, async (state) => {
    const { release, answer, membership, listPaths } = await codeFor(
      { puppet, scratch: state, ownMachine: !saved },
      options,
      io,
    );
    const list =
      membership?.shared && needsListToCollect(puppet, options.puppet)
        ? linkTo(membership.kept, () => storedInventory(membership, { ...options, paths: listPaths }, io))
        : undefined;
    const known = { puppet, release, list, scratch: state.stateDir };
    if (!saved) {
      const openSecret = keyring({ ...options.source, checkIn: options.checkIn.checkIn }, async () => membership);
      return work({ ...known, openSecret, node: await describeOwnNode({ ...known, answer }, options, io) });
    }
    const { branch, commit } = namesForPuppet(release);
    const papply = { branch, environment: release.environment, commit };
    const job = { saved, code: release, papply, overrides: options.overrides, puppet };
    const { node } = await prepareNode(job, options.node, io);
    return work({ ...known, node });
  });
}

/** Calls `work` with the machine and the code that a question is about. It takes no lock, and leaves every file as it was. */
export async function withContext<T>(
  given: QuestionOptions,
  io: Io,
  work: (context: QuestionContext) => Promise<T>,
): Promise<T> {
  const saved = given.facts === undefined ? undefined : oneNode(given.facts);
  const options = saved ? inOwnEnvironment(saved, given) : given;
  if (saved && options.request.dirAsked && !isRoot()) {
    // Nothing of this machine's is needed, so an empty state directory will do.
    return withScratch(io.emit, (stateDir) => {
      const paths = pathsIn({ stateDir, runDir: join(stateDir, 'run') });
      return withLoadedContext(saved, { ...options, paths }, io, work);
    });
  }
  checkAccess(options);
  return withLoadedContext(saved, options, io, work);
}
