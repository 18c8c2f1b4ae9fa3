// Goes through the accepted machines' facts, and finds those that need a compile.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import type { NodeDescription, PublishedFacts } from '../../contract/node.js';
import type { Entry } from '../../node-list/exports/entry.js';
import { pick, shapeOf } from '../../node-list/exports/facts.js';
import type { NodeEntry, NodeList } from '../../node-list/list.js';
import { matchesAny, POLICY_FILE, poolsFor } from '../../node-list/policy.js';
import { clip } from '../../system/text/text.js';
import { BAD_FACTS_HINT, type FactsSource, NO_FACTS, NOT_ITS_KEY } from '../nodes/facts.js';
import { heldProblem, withPins } from '../nodes/pins.js';

/** Why a machine's entry is not, or not wholly, as it should be. */
export interface Problem {
  node: string;
  kind: 'no-facts' | 'bad-facts' | 'held' | 'code' | 'compile' | 'refused' | 'duplicate';
  message: string;
  hint: string | null;
}

const code = z.object({
  branch: z.string(),
  environment: z.string().check(z.regex(/^\w{1,200}$/)),
  commit: z.string().check(z.regex(/^[0-9a-f]{40,64}$/)),
});
export type Code = z.infer<typeof code>;

export interface Candidate {
  node: NodeDescription;
  code: Code;
  /** Of what its own run exported. */
  digest?: string;
}

export interface Survey {
  candidates: Candidate[];
  /** With the machines' newest facts, where those count. */
  entries: Map<string, Entry>;
  nodes: Map<string, NodeEntry>;
  problems: Problem[];
  /** They have sent facts, and are not accepted. */
  waiting: string[];
}

type Obstacle = Omit<Problem, 'node'>;

function codeOf(
  { facts, classifier }: PublishedFacts,
  { policy, branch: own }: NodeList,
  enc: string | undefined,
): Code | Obstacle {
  const found = code.safeParse(facts.papply).data;
  const obstacle = (message: string, hint: string): Obstacle => ({ kind: 'code', message, hint });
  if (!found || found.branch === own)
    return obstacle('Its facts name no commit.', 'Have it apply a branch of the repository.');
  if (policy.branches.length > 0 && !matchesAny(policy.branches, found.branch))
    return obstacle(
      `It follows ${clip(found.branch, 100)}, from which nothing may be exported.`,
      `Move it to another branch, or add that one to "branches" in ${POLICY_FILE}.`,
    );
  // It could name any class, with any parameters.
  if (classifier && !enc)
    return obstacle(
      "It has a classifier, and a machine's own word for its classes does not count.",
      'Name the classifier with --enc.',
    );
  return found;
}

/** A machine that has anything wrong with it keeps its entry. */
export async function survey(
  list: NodeList,
  old: ReadonlyMap<string, Entry>,
  source: FactsSource,
  enc?: string,
): Promise<Survey> {
  const { policy } = list;
  const shape = shapeOf(policy.facts);
  const entries = new Map(
    [...old].map(([certname, entry]) => [certname, { ...entry, facts: pick(entry.facts, shape) }]),
  );
  const nodes = new Map(list.nodes);
  const candidates = new Map<string, Candidate>();
  const obstacles = new Map<string, Obstacle>(
    [...nodes.keys()].map((name) => [name, { kind: 'no-facts', ...NO_FACTS }]),
  );
  const waiting: string[] = [];

  const take = (published: PublishedFacts, listed: NodeEntry): Obstacle | undefined => {
    const { certname, nodeName, facts, trusted, digest } = published;
    const pinned = withPins(listed, published, policy.pinned);
    nodes.set(certname, pinned);
    if (pinned.held) return { kind: 'held', ...heldProblem(certname, pinned) };
    const found = codeOf(published, list, enc);
    if ('kind' in found) return found;
    const { environment } = found;
    const entry = entries.get(certname);
    const isCurrent = digest && entry?.digest === digest && isDeepStrictEqual(entry.kept, policy.resources);
    // Only these fields count, whatever else the machine has signed.
    const node = { certname, nodeName, environment, facts, trusted, classifier: null };
    if (!isCurrent) candidates.set(certname, { node, code: found, digest });
    // A query must not miss a machine only because it no longer compiles.
    if (entry && (isCurrent || !isDeepStrictEqual(list.shared?.facts, policy.facts)))
      entries.set(certname, { ...entry, environment, extensions: trusted.extensions, facts: pick(facts, shape) });
    return undefined;
  };

  const choose = (certname: string): boolean => {
    if (!nodes.has(certname) && !list.removed.has(certname) && poolsFor(policy, certname).length === 0)
      waiting.push(certname);
    return nodes.has(certname);
  };
  await source(choose, (found) => {
    const { certname } = found;
    const listed = list.nodes.get(certname);
    if ('facts' in found && listed?.key === found.key) {
      const obstacle = take(found.facts, listed);
      if (obstacle) obstacles.set(certname, obstacle);
      else obstacles.delete(certname);
    } else if (obstacles.get(certname)?.kind === 'no-facts') {
      const message = 'problem' in found ? found.problem : NOT_ITS_KEY;
      obstacles.set(certname, { kind: 'bad-facts', message, hint: BAD_FACTS_HINT });
    }
  });
  const problems = [...obstacles].map(([node, obstacle]) => ({ node, ...obstacle }));
  return { candidates: [...candidates.values()], entries, nodes, problems, waiting };
}
