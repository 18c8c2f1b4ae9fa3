import type { NodeDescription } from '../../../contract/node.js';
import type { Io } from '../../../system/events.js';
import { keyOf } from '../../../system/hash.js';
import { plural } from '../../../system/text/text.js';
import { formatDuration, stopwatch } from '../../../system/time/duration.js';
import { maskFor } from '../mask.js';
import type { ReadFiles } from './files.js';
import { Notes } from './notes.js';
import type { Compiled } from './side.js';
import type { Pair } from './trees.js';
import { judge, type NodeDiff } from './verdict.js';

interface Collector {
  nodes: NodeDiff[];
  notes: Notes;
  add(node: NodeDescription, compiled: Pair<Compiled>): void;
}

/** Collects the results, and tells how far the work is. */
export function collector(total: number, files: Pair<ReadFiles>, { emit }: Io): Collector {
  const nodes: NodeDiff[] = [];
  const notes = new Notes();
  // Nodes with equal differences share them, so that memory does not grow with their number.
  const shared = new Map<string, NodeDiff>();
  const elapsed = stopwatch();
  let lastSaid = 0;
  const tell = (): void => {
    const text = `Compiling: ${nodes.length} of ${plural(total, 'node')} done`;
    emit('step', text);
    // A log has no spinner.
    if (elapsed() - lastSaid < 30) return;
    lastSaid = elapsed();
    emit('notice', `${text} after ${formatDuration(lastSaid)}.`);
  };
  tell();
  const add = (node: NodeDescription, compiled: Pair<Compiled>): void => {
    const replies = { base: compiled.base.reply, head: compiled.head.reply };
    const mask = maskFor([...replies.base.secrets, ...replies.head.secrets]);
    const diff = judge(node, replies, { files, mask });
    const key = keyOf({ ...diff, node: '' });
    const alike = shared.get(key) ?? diff;
    shared.set(key, alike);
    nodes.push({ ...alike, node: diff.node });
    notes.add(diff.node, compiled, mask);
    tell();
  };
  return { nodes, notes, add };
}
