// Goes through the accepted machines' facts, and finds those that need a compile.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { isInRepository } from '../../agent/choose/classifier.js';
import type { NodeDescription, PublishedFacts } from '../../contract/node.js';
import { type Entry, isTooLarge, MAX_ENTRY_KB, type Shared } from '../../node-list/exports/entry.js';
import { dig, pick, shapeOf } from '../../node-list/exports/facts.js';
import { inCommon, withFacts } from '../../node-list/exports/make-entry.js';
import type { NodeEntry, NodeList } from '../../node-list/list.js';
import { matchesAny, POLICY_FILE, poolsFor } from '../../node-list/policy.js';
import { clip } from '../../system/text/text.js';
import { secondsSince } from '../../system/time/duration.js';
import { BAD_FACTS_HINT, type FactsSource, NO_CLASSIFIER, NO_FACTS, NOT_ITS_KEY, nodeIn } from '../nodes/facts.js';
import { heldProblem, withPins } from '../nodes/pins.js';

/** Why a machine's entry is not, or not wholly, as it should be. */
export interface Problem {
  node: string;
  kind: 'no-facts' | 'bad-facts' | 'held' | 'code' | 'compile' | 'refused' | 'breaks' | 'duplicate';
  message: string;
  hint: string | null;
}

const code = z.object({
  branch: z.string(),
  commit: z.string().check(z.regex(/^[0-9a-f]{40,64}$/)),
  environment: z.string().check(z.regex(/^\w{1,200}$/)),
});
/** With `classifierBranch`, the classifier inside the repository is the one at that branch's tip. */
export type Code = z.infer<typeof code> & { classifierBranch?: string };

/** A machine that has been quiet for longer holds no exports up with its window or pin. */
const MAX_STAY_SECONDS = 86_400;

export interface Candidate {
  node: NodeDescription;
  code: Code;
  /** Of what its own run exported. */
  digest?: string;
  /** Its next run need not take it to the tip of its branch. */
  mayStay: boolean;
  /** Its entry, if no new one comes about. */
  fallback: Entry;
}

export interface Survey {
  candidates: Candidate[];
  /** They need no compile. Each is the first at its commit to have some collector or query. */
  witnesses: Candidate[];
  /** As they would be with no compile. */
  entries: Map<string, Entry>;
  nodes: Map<string, NodeEntry>;
  problems: Problem[];
  /** They have sent facts, and are not accepted. */
  waiting: string[];
  /** The policy names them, and no machine has them. */
  unseenFacts: string[];
}

export type Obstacle = Omit<Problem, 'node'>;

export const TOO_LARGE: Obstacle = {
  kind: 'refused',
  message: `Its exports, classes and facts are larger than ${MAX_ENTRY_KB} kB, the limit.`,
  hint: 'They stay as they were. Export less, or name less in the policy.',
};

export const sharedBy = ({ policy: { facts, resources } }: NodeList): Shared => ({ facts, resources });

function codeOf(
  { facts, classified, classifierBranch }: PublishedFacts,
  { policy, branch: own }: NodeList,
  enc: string | undefined,
): Code | Obstacle {
  const found = code.safeParse(facts.papply).data;
  const obstacle = (message: string, hint: string): Obstacle => ({ kind: 'code', message, hint });
  if (!found || found.branch === own)
    return obstacle('Its facts name no commit.', 'Have it apply a branch of the repository.');
  const isBarred = (branch: string): boolean =>
    branch === own || (policy.branches.length > 0 && !matchesAny(policy.branches, branch));
  if (isBarred(found.branch))
    return obstacle(
      `It follows ${clip(found.branch, 100)}, from which nothing may be exported.`,
      `Move it to another branch, or add that one to "branches" in ${POLICY_FILE}.`,
    );
  if (classified && !enc) return { kind: 'code', ...NO_CLASSIFIER };
  if (!classifierBranch || !enc || !isInRepository(enc)) return found;
  if (isBarred(classifierBranch))
    return obstacle(
      `Its classifier comes from ${clip(classifierBranch, 100)}, from which nothing may be exported.`,
      `Add that branch to "branches" in ${POLICY_FILE}.`,
    );
  return { ...found, classifierBranch };
}

/** A machine that has anything wrong with it keeps its entry. */
export async function survey(
  list: NodeList,
  old: ReadonlyMap<string, Entry>,
  source: FactsSource,
  enc?: string,
): Promise<Survey> {
  const { policy } = list;
  const shared = sharedBy(list);
  const shape = shapeOf(policy.facts);
  const narrowed = (entry: Entry): Entry => ({
    ...entry,
    facts: pick(entry.facts, shape),
    has: inCommon(shared, entry.has),
  });
  const entries = new Map([...old].map(([certname, entry]) => [certname, narrowed(entry)]));
  const witnesses = new Map<string, Candidate>();
  const nodes = new Map(list.nodes);
  const candidates = new Map<string, Candidate>();
  const obstacles = new Map<string, Obstacle>(
    [...nodes.keys()].map((name) => [name, { kind: 'no-facts', ...NO_FACTS }]),
  );
  const waiting: string[] = [];
  let unseen: string[] | undefined;

  const take = (published: PublishedFacts, listed: NodeEntry): Obstacle | undefined => {
    const { certname, digest, at } = published;
    const mayStay = published.mayStay === true && Math.abs(secondsSince(at)) < MAX_STAY_SECONDS;
    unseen = (unseen ?? [...new Set([...policy.facts, ...policy.pinned])]).filter(
      (name) => dig(published.facts, name.split('.')) === undefined,
    );
    const pinned = withPins(listed, published, policy.pinned);
    nodes.set(certname, pinned);
    if (pinned.held) return { kind: 'held', ...heldProblem(certname, pinned) };
    const found = codeOf(published, list, enc);
    if ('kind' in found) return found;
    const node = { ...nodeIn(published), environment: found.environment };
    const entry = entries.get(certname);
    const fresh = withFacts(entry, node, shared);
    if (isTooLarge(fresh)) return TOO_LARGE;
    const isCurrent = digest && entry?.digest === digest && isDeepStrictEqual(entry.has.resources, shared.resources);
    // The facts that keep a machine from compiling must not take it out of a query's answer either.
    const fallback = !isCurrent && entry && isDeepStrictEqual(entry.has.facts, shared.facts) ? entry : fresh;
    const machine = { node, code: found, digest, mayStay, fallback };
    entries.set(certname, fallback);
    if (!isCurrent) candidates.set(certname, machine);
    for (const key of isCurrent ? fallback.asks.map((ask) => JSON.stringify([found, mayStay, ask])) : [])
      if (!witnesses.has(key)) witnesses.set(key, machine);
    return undefined;
  };

  const choose = (certname: string): boolean => {
    if (nodes.has(certname)) return true;
    if (!list.removed.has(certname) && poolsFor(policy, certname).length === 0) waiting.push(certname);
    return false;
  };
  await source(choose, (found) => {
    const { certname } = found;
    const listed = list.nodes.get(certname);
    if (!listed) return;
    if ('facts' in found && listed.key === found.key) {
      const obstacle = take(found.facts, listed);
      if (obstacle) obstacles.set(certname, obstacle);
      else obstacles.delete(certname);
    } else if (obstacles.get(certname)?.kind === 'no-facts') {
      const message = 'problem' in found ? found.problem : NOT_ITS_KEY;
      obstacles.set(certname, { kind: 'bad-facts', message, hint: BAD_FACTS_HINT });
    }
  });
  const problems = [...obstacles].map(([node, obstacle]) => ({ node, ...obstacle }));
  return {
    candidates: [...candidates.values()],
    witnesses: [...new Set(witnesses.values())],
    entries,
    nodes,
    problems,
    waiting,
    unseenFacts: unseen ?? [],
  };
}
