import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PublishedFacts } from '../../../contract/node.js';
import type { NodeList } from '../../../node-list/list.js';
import { poolsFor } from '../../../node-list/policy.js';
import { standingsIn } from '../../../node-list/standing.js';
import { ensureDir } from '../../../system/files/files.js';
import { type FactsSource, NO_FACTS, NOT_ITS_KEY } from '../../nodes/facts.js';
import { type SavedNode, savedNodes } from './read.js';

/**
 * The accepted machines, and the newest of each pool, with their facts saved in `dir`.
 * `lacking` says why an accepted machine is not among them.
 */
export async function nodesInStore(
  source: FactsSource,
  list: NodeList,
  dir: string,
): Promise<{ nodes: SavedNode[]; lacking: Map<string, string> }> {
  const standingOf = standingsIn(list);
  const lacking = new Map([...list.nodes.keys()].map((certname) => [certname, NO_FACTS.message]));
  const newest = new Map<string, { at: string; file: string }>();
  const save = (reader: string, facts: PublishedFacts): void => {
    const file = join(ensureDir(dir), `${reader.replace('/', '+')}.json`);
    if ((newest.get(reader)?.at ?? '') > facts.at) return;
    writeFileSync(file, JSON.stringify(facts));
    newest.set(reader, { at: facts.at, file });
  };
  await source(
    (certname) => list.nodes.has(certname) || poolsFor(list.policy, certname).length > 0,
    (found) => {
      const { certname } = found;
      const standing = 'facts' in found && standingOf({ certname, key: found.key, at: found.facts.at });
      if ('facts' in found && standing && standing.state === 'accepted') {
        save(standing.reader, found.facts);
        lacking.delete(certname);
      } else if (lacking.has(certname)) lacking.set(certname, 'problem' in found ? found.problem : NOT_ITS_KEY);
    },
  );
  return { nodes: savedNodes([...newest.values()].map(({ file }) => file).sort()), lacking };
}
