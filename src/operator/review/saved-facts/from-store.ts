import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PublishedFacts } from '../../../contract/node.js';
import type { NodeList } from '../../../node-list/list.js';
import { poolsFor } from '../../../node-list/policy.js';
import { standingsIn } from '../../../node-list/standing.js';
import { BAD_FACTS_HINT, type FactsSource, NO_CLASSIFIER, NO_FACTS, NOT_ITS_KEY, nodeIn } from '../../nodes/facts.js';
import { type SavedNode, savedNodes } from './read.js';

interface StoredNodes {
  nodes: SavedNode[];
  /** Why an accepted machine is not among them. */
  lacking: Map<string, { message: string; hint: string }>;
}

/** The accepted machines, and the newest of each pool, with their facts saved in `dir`. */
export async function nodesInStore(
  source: FactsSource,
  list: NodeList,
  dir: string,
  enc?: string,
): Promise<StoredNodes> {
  const standingOf = standingsIn(list);
  const lacking = new Map([...list.nodes.keys()].map((certname) => [certname, NO_FACTS]));
  const newest = new Map<string, { at: string; file: string }>();
  const save = (reader: string, facts: PublishedFacts): void => {
    const file = join(dir, `${reader.replace('/', '+')}.json`);
    if ((newest.get(reader)?.at ?? '') > facts.at) return;
    writeFileSync(file, JSON.stringify(nodeIn(facts)));
    newest.set(reader, { at: facts.at, file });
  };
  await source(
    (certname) => list.nodes.has(certname) || poolsFor(list.policy, certname).length > 0,
    (found) => {
      const { certname } = found;
      const standing = 'facts' in found ? standingOf({ certname, key: found.key, at: found.facts.at }) : undefined;
      if ('problem' in found || standing?.state !== 'accepted') {
        const message = 'problem' in found ? found.problem : NOT_ITS_KEY;
        if (lacking.has(certname)) lacking.set(certname, { message, hint: BAD_FACTS_HINT });
      } else if (found.facts.classified && !enc) lacking.set(certname, NO_CLASSIFIER);
      else {
        save(standing.reader, found.facts);
        lacking.delete(certname);
      }
    },
  );
  return { nodes: savedNodes([...newest.values()].map(({ file }) => file).sort()), lacking };
}
