// Each side has its own exports. With one list for both, a change to an export would not show where it is collected.
import type { NodeDescription } from '../../../contract/node.js';
import type { Ask, Entry } from '../../../node-list/exports/entry.js';
import type { Inventory } from '../../../node-list/exports/inventory.js';
import { makeEntry, OUT_OF_POOL, REFUSAL_HINT, refusalText } from '../../../node-list/exports/make-entry.js';
import { poolsFor } from '../../../node-list/policy.js';
import { type ListLink, linkTo } from '../../../puppet/list-link.js';
import { plural } from '../../../system/text/text.js';
import type { KnownList } from './known-list.js';
import type { Note } from './results.js';
import type { SideReply } from './verdict.js';

export class SideExports {
  readonly link: ListLink;
  #current: Inventory;
  readonly #made = new Map<string, Entry>();
  readonly #pooled = new Set<string>();
  readonly #asked = new Map<string, { asks: Ask[]; answers: string }>();

  constructor(
    private readonly list: KnownList,
    private readonly start: Inventory,
  ) {
    this.#current = start;
    this.link = linkTo(start.shared.resources, async () => this.#current);
  }

  /** Returns the reply with a fault for each export that the list would refuse. */
  note(name: string, node: NodeDescription, reply: SideReply): SideReply {
    const { answer, asks = [] } = reply;
    this.#asked.set(name, { asks, answers: this.#current.keyOf(asks) });
    if (!answer?.entry) return reply;
    if (!this.list.nodes.has(node.certname)) {
      const exports = answer.entry.resources.some(({ exported }) => exported);
      if (exports && poolsFor(this.list.policy, node.certname).length > 0) this.#pooled.add(name);
      return reply;
    }
    const { shared, entries } = this.start;
    this.#made.set(node.certname, makeEntry(node, answer.entry, shared, entries.get(node.certname)));
    const refusals = answer.entry.refused.map(refusalText);
    if (refusals.length === 0) return reply;
    return {
      ...reply,
      error: undefined,
      answer: { ...answer, faults: [...answer.faults, ...refusals] },
      hint: REFUSAL_HINT,
    };
  }

  /** Takes up what was compiled, and returns the nodes that would now get other answers. */
  outdated(): string[] {
    this.#current = this.start.with(this.#made);
    return [...this.#asked].flatMap(([name, { asks, answers }]) => (this.#current.keyOf(asks) === answers ? [] : name));
  }

  /** What the nodes that collect cannot show. */
  get gaps(): Note[] {
    const others = [...this.start.entries.keys()].filter((certname) => !this.#made.has(certname));
    const nodes = [...this.#asked].flatMap(([name, { asks }]) => (asks.length > 0 ? name : []));
    const message = `The exports of ${plural(others.length, 'machine')} that had no catalog here are the node list's, on both sides.`;
    const pooled = {
      message: `Nobody collects what a machine of a pool exports. ${OUT_OF_POOL}`,
      nodes: [...this.#pooled],
    };
    return [{ message, nodes: others.length > 0 ? nodes : [] }, pooled].filter((gap) => gap.nodes.length > 0);
  }
}
