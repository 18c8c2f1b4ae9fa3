import type { Mask } from '../mask.js';
import type { Compiled } from './side.js';
import type { Pair } from './trees.js';
import { withoutPosition } from './verdict.js';

/** Something that no catalog shows, and the nodes that it is about. */
export interface Note {
  message: string;
  nodes: string[];
}

/** Gathers, node by node, what the compiles left out and what they newly warn of. */
export class Notes {
  readonly #gaps = new Map<string, Set<string>>();
  readonly #warnings = new Map<string, Set<string>>();
  readonly #oldWarnings = new Set<string>();

  add(node: string, { base, head }: Pair<Compiled>, mask: Mask): void {
    const note = (notes: Map<string, Set<string>>, message: string): void => {
      notes.set(message, (notes.get(message) ?? new Set()).add(node));
    };
    for (const { reply } of [base, head]) for (const gap of reply.answer?.gaps ?? []) note(this.#gaps, gap);
    if (base.environment && head.environment && base.environment !== head.environment) {
      note(
        this.#gaps,
        `The classifier moves from the environment ${base.environment} to ${head.environment}, whose code is not compared.`,
      );
    }
    for (const warning of base.reply.warnings) this.#oldWarnings.add(withoutPosition(mask(warning)));
    // After a failure, BASE never came to the warnings that lay further on.
    if (base.reply.answer) for (const warning of head.reply.warnings) note(this.#warnings, mask(warning));
  }

  get gaps(): Note[] {
    return listed(this.#gaps);
  }

  /** Puppet gives some warnings only for the first node, so they are compared over all of them. */
  get newWarnings(): Note[] {
    return listed(this.#warnings).filter(({ message }) => !this.#oldWarnings.has(withoutPosition(message)));
  }
}

function listed(notes: ReadonlyMap<string, ReadonlySet<string>>): Note[] {
  return [...notes.keys()].sort().map((message) => ({ message, nodes: [...(notes.get(message) ?? [])].sort() }));
}
