// Machines' signed facts: from the store, or over SSH.
import { type NodeDescription, type PublishedFacts, signedFacts } from '../../contract/node.js';
import { type FoundFacts, parseFacts, readFacts } from '../../store/facts.js';
import { Failure } from '../../system/failure.js';
import { ANSWERED } from '../fleet/result.js';
import type { StoreQuery } from '../fleet/status/from-store.js';
import type { HostJob } from '../fleet/visit.js';

/** Gives `keep` the facts of each machine that is chosen. */
export type FactsSource = (choose: (certname: string) => boolean, keep: (found: FoundFacts) => void) => Promise<void>;

export const NO_FACTS = {
  message: 'It has sent no facts.',
  hint: 'Run papply there, with "nodes" set; --noop will do. If it is gone, run "papply nodes remove".',
};
export const NOT_ITS_KEY = 'Its facts are not signed by the accepted key.';
export const BAD_FACTS_HINT = 'Its next run sends them again. "papply nodes list" shows a key that has changed.';

export const NO_CLASSIFIER = {
  message: 'It has a classifier, and the classes that a machine reports itself are not trusted.',
  hint: 'Name the classifier with --enc.',
};

/** Only these fields count, whatever else the machine has signed. */
export function nodeIn(published: PublishedFacts): NodeDescription {
  const { certname, nodeName, environment, facts, exact, trusted, serverFacts } = published;
  return { certname, nodeName, environment, facts, exact, trusted, serverFacts, classifier: null };
}

export function factsInStore({ location, access }: StoreQuery, signal: AbortSignal): FactsSource {
  return async (choose, keep) => {
    await readFacts(location, access, { choose, keep }, signal);
  };
}

/** A host can give any name, so only the signature says whose the facts are. */
export function signedFactsJob(...[choose, keep]: Parameters<FactsSource>): HostJob {
  return async (session) => {
    const { signed } = await session.ask(['facts', '--signed'], signedFacts);
    const found = await parseFacts(Buffer.from(signed));
    if ('problem' in found) throw new Failure('verify', found.problem);
    if (choose(found.certname)) keep(found);
    return ANSWERED;
  };
}
