import { classifierOf, isInRepository } from '../../../agent/choose/classifier.js';
import { linkEnvironment } from '../../../agent/environment-link.js';
import type { Options } from '../../../agent/options.js';
import type { EncAnswer } from '../../../code/classify/answer.js';
import type { Release } from '../../../code/source/source.js';
import type { NodeDescription } from '../../../contract/node.js';
import { describeMachine } from '../../../puppet/describe.js';
import type { Puppet } from '../../../puppet/setup.js';
import type { Io } from '../../../system/events.js';

export interface MachineJob {
  puppet: Puppet;
  release?: Release;
  answer?: EncAnswer;
  /** A private folder that is removed afterwards. */
  scratch: string;
}

/** This machine, as a run of `release` would see it. */
export async function thisMachine(
  { puppet, release, answer, scratch }: MachineJob,
  options: Options<'node' | 'layout' | 'puppet'>,
  io: Io,
): Promise<NodeDescription> {
  const { layout } = options;
  const code = release && linkEnvironment(release, layout, `${scratch}/fact-environments`);
  const job = { puppet, code, layout, workspace: `${scratch}/facts` };
  const { certname, nodeName, facts, trusted } = await describeMachine(job, options.puppet, io);
  const [program = ''] = classifierOf(options.node, puppet);
  return {
    certname,
    nodeName: nodeName === certname ? undefined : nodeName,
    environment: release?.environment ?? null,
    // Facter's order changes from run to run. Inside a fact it stays, since a manifest can iterate over that.
    facts: Object.fromEntries(Object.entries(facts).sort(([a], [b]) => (a < b ? -1 : 1))),
    trusted,
    classifier: answer ? { pathInRepository: isInRepository(program) ? program : null, answer: answer.text } : null,
  };
}
