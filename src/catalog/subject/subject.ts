import { withScratchState } from '../../agent/scratch.js';
import type { NodeDescription } from '../../contract/node.js';
import { loadPuppet, type Puppet } from '../../puppet/setup.js';
import type { Release } from '../../source/source.js';
import { checkState } from '../../state/directories.js';
import type { Io } from '../../system/events.js';
import { asFailure, usage } from '../../system/failure.js';
import { requireRoot } from '../../system/ownership.js';
import { findNodeFiles, readNode } from '../nodes/read.js';
import { codeFor, type SubjectOptions } from './code.js';
import { thisMachine } from './machine.js';
import { otherMachine } from './other.js';

export interface QuestionOptions extends SubjectOptions {
  /** The file that describes another machine. */
  facts?: string;
  /** The facts that flags set. Those of the config file are this machine's own. */
  askedFacts: Readonly<Record<string, string>>;
  /** Whether Sensitive values are shown. */
  reveal: boolean;
}

/** The machine and the code that a question is about. */
export interface Subject {
  puppet: Puppet;
  release: Release;
  node: NodeDescription;
  /** A private folder that is removed afterwards. */
  scratch: string;
}

function oneNode(path: string): NodeDescription {
  const [file = path, ...more] = findNodeFiles([path]);
  if (more.length > 0) throw usage(`--facts: ${path} holds ${more.length + 1} machines.`, `Name one, such as ${file}.`);
  return readNode(file);
}

function checkAccess({ paths, policy }: SubjectOptions): void {
  try {
    requireRoot(policy);
  } catch (error) {
    throw asFailure(error, 'settings').addingHint('With both --dir and --facts, it needs no root.');
  }
  checkState(paths);
}

/** Lends `work` the subject of a question. It takes no lock, and leaves every file as it was. */
export async function withSubject<T>(
  options: QuestionOptions,
  io: Io,
  work: (subject: Subject) => Promise<T>,
): Promise<T> {
  const saved = options.facts === undefined ? undefined : oneNode(options.facts);
  checkAccess(options);
  const puppet = await loadPuppet(options.puppet, options.paths, io);
  return withScratchState(options.paths, io.emit, async (state) => {
    const { release, answer } = await codeFor({ puppet, scratch: state, ownMachine: !saved }, options, io);
    const known = { puppet, release, scratch: state.stateDir };
    const node = saved
      ? await otherMachine({ ...known, saved }, { ...options, fact: options.askedFacts }, io)
      : await thisMachine({ ...known, answer }, options, io);
    return work({ ...known, node });
  });
}
