// Each side has its own exports. With one list for both, a change to an export would not show where it is collected.
import type { NodeDescription } from '../../../contract/node.js';
import type { Ask, Entry } from '../../../node-list/exports/entry.js';
import type { Inventory } from '../../../node-list/exports/inventory.js';
import { makeEntry, REFUSAL_HINT, refusalText } from '../../../node-list/exports/make-entry.js';
import { type ListLink, linkTo } from '../../../puppet/list-link.js';
import { plural } from '../../../system/text/text.js';
import type { KnownList } from './known-list.js';
import type { SideReply } from './verdict.js';

export class SideExports {
  readonly link: ListLink;
  #current: Inventory;
  readonly #made = new Map<string, Entry>();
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
    if (!answer?.entry || !this.list.nodes.has(node.certname)) return reply;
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
  get gap(): { message: string; nodes: string[] } | undefined {
    const others = [...this.start.entries.keys()].filter((certname) => !this.#made.has(certname));
    const nodes = [...this.#asked].flatMap(([name, { asks }]) => (asks.length > 0 ? name : []));
    const message = `The exports of ${plural(others.length, 'machine')} that had no catalog here are the node list's, on both sides.`;
    return others.length > 0 && nodes.length > 0 ? { message, nodes } : undefined;
  }
}
