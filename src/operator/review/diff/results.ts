import type { NodeDescription } from '../../../contract/node.js';
import type { Emit } from '../../../system/events.js';
import { keyOf } from '../../../system/hash.js';
import { plural } from '../../../system/text/text.js';
import { formatDuration, stopwatch } from '../../../system/time/duration.js';
import { maskFor } from '../mask.js';
import { legacyFactsNote } from '../saved-facts/legacy.js';
import type { ReadFiles } from './files.js';
import type { Compiled } from './side.js';
import type { Pair } from './trees.js';
import { diffNode, isEmpty, type NodeDiff, withoutPosition } from './verdict.js';

/** Something that no catalog shows, and the nodes that it is about. */
export interface Note {
  message: string;
  nodes: string[];
}

type NodesByMessage = Map<string, Set<string>>;

function toNotes(notes: NodesByMessage): Note[] {
  const all = [...notes.keys()].sort().map((message) => ({ message, nodes: [...(notes.get(message) ?? [])].sort() }));
  return all.filter(({ nodes }) => nodes.length > 0);
}

/** Collects, node by node, the differences, what the compiles left out, and what they newly warn of. */
export class DiffResults {
  readonly #nodes = new Map<string, NodeDiff>();
  /** Nodes with equal differences share them, so that memory does not grow with their number. */
  readonly #shared = new Map<string, NodeDiff>();
  readonly #gaps: NodesByMessage = new Map();
  readonly #warnings: NodesByMessage = new Map();
  readonly #oldWarnings = new Set<string>();

  constructor(private readonly files: Pair<ReadFiles>) {}

  get nodes(): NodeDiff[] {
    return [...this.#nodes.values()];
  }

  /** It replaces what an earlier compile said of that node. */
  add(name: string, node: NodeDescription, { base, head }: Pair<Compiled>): void {
    const mask = maskFor([...base.reply.secrets, ...head.reply.secrets]);
    const diff = diffNode(node, { base: base.reply, head: head.reply }, { files: this.files, mask });
    const key = keyOf({ ...diff, node: '' });
    const alike = this.#shared.get(key) ?? diff;
    this.#shared.set(key, alike);
    if (this.#nodes.has(name))
      for (const names of [...this.#gaps.values(), ...this.#warnings.values()]) names.delete(name);
    this.#nodes.set(name, { ...alike, node: name });

    const note = (notes: NodesByMessage, message: string): void => {
      notes.set(message, (notes.get(message) ?? new Set()).add(name));
    };
    for (const { reply } of [base, head]) for (const gap of reply.answer?.gaps ?? []) note(this.#gaps, gap);
    if (head.reply.answer && isEmpty(head.reply.answer)) note(this.#gaps, 'The catalog is empty: it has no resource.');
    const lacking = legacyFactsNote(head.reply);
    if (lacking) note(this.#gaps, lacking);
    const [from, to] = [base.environment, head.environment];
    if (from && to && from !== to)
      note(this.#gaps, `The classifier moves from the environment ${from} to ${to}, whose code is not compared.`);
    for (const warning of base.reply.warnings) this.#oldWarnings.add(withoutPosition(mask(warning)));
    // After a failure, BASE never came to the warnings that lay further on.
    if (base.reply.answer) for (const warning of head.reply.warnings) note(this.#warnings, mask(warning));
  }

  get gaps(): Note[] {
    return toNotes(this.#gaps);
  }

  /** Puppet gives some warnings only for the first node, so they are compared over all of them. */
  get newWarnings(): Note[] {
    return toNotes(this.#warnings).filter(({ message }) => !this.#oldWarnings.has(withoutPosition(message)));
  }
}

/** Returns a function that shows how many nodes are done. A log has no spinner, so it gets a line now and then. */
export function progressOf(total: number, emit: Emit): (done: number) => void {
  const elapsed = stopwatch();
  let loggedAt = 0;
  return (done) => {
    const text = `Compiling: ${done} of ${plural(total, 'node')} done`;
    emit('step', text);
    if (elapsed() - loggedAt < 30) return;
    loggedAt = elapsed();
    emit('notice', `${text} after ${formatDuration(loggedAt)}.`);
  };
}
