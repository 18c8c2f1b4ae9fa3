import { classifyFrom } from '../../../agent/choose/classifier.js';
import type { NodeOptions } from '../../../agent/options.js';
import type { Release } from '../../../code/source/source.js';
import type { NodeDescription } from '../../../contract/node.js';
import type { Puppet } from '../../../puppet/setup.js';
import type { Io } from '../../../system/events.js';
import { Failure } from '../../../system/failure.js';

/** What the user says of a saved node. It overrules the file. */
export interface Overrides {
  enc?: string;
  fact: Readonly<Record<string, string>>;
}

interface Job {
  saved: NodeDescription;
  code: Pick<Release, 'dir' | 'branch' | 'folder'>;
  /** What the fact of that name is to say. */
  papply: Pick<Release, 'branch' | 'environment' | 'commit'>;
  overrides: Overrides;
  /** This machine's Puppet. Its classifier, or the configured one, is asked about a node that has no saved answer. */
  puppet?: Puppet;
}

/**
 * A saved node as a run of `code` would see it. A saved answer stands, unless its classifier comes with the code.
 * `environment` is where a classifier that was asked now puts the node.
 */
export async function prepareNode(
  { saved, code, papply, overrides, puppet }: Job,
  options: NodeOptions,
  io: Io,
): Promise<{ node: NodeDescription; environment?: string }> {
  const node = { ...saved, facts: { ...saved.facts, ...overrides.fact, papply }, overrides: overrides.fact };
  const enc = overrides.enc ?? saved.classifier?.pathInRepository;
  if (saved.classifier?.answer && !enc) return { node };
  const classifier = { node: { ...options, enc: enc ?? options.enc, certname: saved.certname } };
  const { node: answer } = await classifyFrom(async () => ({ home: code }), puppet, classifier, io);
  if (!answer && saved.classifier)
    throw new Failure('classify', `${saved.certname} has a classifier, and its saved facts lack the answer.`, {
      hint: 'Name the classifier with --enc.',
    });
  if (!answer) return { node };
  return {
    node: { ...node, classifier: { pathInRepository: null, answer: answer.text } },
    environment: answer.environment,
  };
}
