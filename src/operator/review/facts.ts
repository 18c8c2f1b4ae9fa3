import { classifyFrom } from '../../agent/choose/classifier.js';
import { withScratchState } from '../../agent/scratch.js';
import type { NodeDescription } from '../../contract/node.js';
import { loadPuppet } from '../../puppet/setup.js';
import { checkState } from '../../state/directories.js';
import type { Io } from '../../system/events.js';
import { usage } from '../../system/failure.js';
import { requireRoot } from '../../system/files/ownership.js';
import { codeFor, type SubjectOptions } from './subject/code.js';
import { currentOnDisk } from './subject/current.js';
import { thisMachine } from './subject/machine.js';

function noHome(path: string): never {
  throw usage(`The classifier ${path} is in the repository, and none is set.`, 'Name it with --repo.');
}

/** What `papply facts` prints. It takes no lock, and leaves every file as it was. */
export async function ownFacts(options: SubjectOptions, io: Io): Promise<NodeDescription> {
  const { paths, source, request } = options;
  requireRoot(options.policy);
  checkState(paths);
  const puppet = await loadPuppet(options.puppet, paths, io);
  return withScratchState(paths, io.emit, async (scratch) => {
    const machine = { puppet, scratch: scratch.stateDir };
    if (source.repo || source.dir || request.asked || currentOnDisk(paths)) {
      const code = await codeFor({ puppet, scratch, ownMachine: true }, options, io);
      return thisMachine({ ...machine, ...code }, options, io);
    }
    io.emit('warning', 'No repository is set, so the facts of your modules and the papply fact are missing.');
    const { node: answer } = await classifyFrom(noHome, puppet, options, io);
    return thisMachine({ ...machine, answer }, options, io);
  });
}
