import { classifyFrom } from '../../agent/choose/classifier.js';
import type { Options } from '../../agent/options.js';
import type { NodeDescription } from '../../contract/node.js';
import type { Puppet } from '../../puppet/setup.js';
import type { Release } from '../../source/source.js';
import type { Io } from '../../system/events.js';

/** A saved answer stands, unless its classifier comes with the code. A node that has none gets the configured one's. */
async function classifierFor(
  { certname, classifier }: NodeDescription,
  release: Release,
  puppet: Puppet | undefined,
  options: Options<'node'>,
  io: Io,
): Promise<NodeDescription['classifier']> {
  if (classifier && !classifier.pathInRepository) return classifier;
  const enc = classifier?.pathInRepository ?? options.node.enc;
  const asking = { node: { ...options.node, enc, certname } };
  const { node } = await classifyFrom(async () => ({ home: release }), puppet, asking, io);
  return node ? { pathInRepository: null, answer: node.text } : null;
}

/** The machine of a `--facts` file, as a run of `release` would see it. */
export async function otherMachine(
  { saved, release, puppet }: { saved: NodeDescription; release: Release; puppet?: Puppet },
  options: Options<'node'> & { fact: Readonly<Record<string, string>> },
  io: Io,
): Promise<NodeDescription> {
  const { branch, environment, commit } = release;
  return {
    ...saved,
    facts: { ...saved.facts, ...options.fact, papply: { branch, environment, commit } },
    classifier: await classifierFor(saved, release, puppet, options, io),
  };
}
