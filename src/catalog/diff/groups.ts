import { gather } from '../../system/gather.js';
import type { NodeDiff } from './verdict.js';

/** Nodes to which a change does the same. */
export interface Group {
  nodes: string[];
  /** That of the first. */
  diff: NodeDiff;
  /** Whether each node has its own name where the first has its. */
  butForNames: boolean;
}

/** What happens to a node. The lines around a changed one, and where the code stands, are no part of that. */
function effect({ state, error, baseError, added, removed, changed, refreshes }: NodeDiff): string {
  const essence = (key: string, value: unknown): unknown => {
    if (key === 'diff' && typeof value === 'string') return value.replace(/^[ @].*\n?/gm, '').trimEnd();
    return key === 'file' || key === 'line' ? undefined : value;
  };
  return JSON.stringify([state, error?.message, baseError?.message, added, removed, changed, refreshes], essence);
}

function namelessEffect(diff: NodeDiff): string {
  const [hostname = ''] = diff.node.split('.');
  return effect(diff).replaceAll(diff.node, '\0').replaceAll(hostname, '\x01');
}

const URGENCY = ['broken', 'changed', 'mended', 'already-broken', 'unchanged'];

/** The groups that have something to show: those that break first, and among equals the biggest. */
export function groupNodes(diffs: readonly NodeDiff[]): Group[] {
  const same = gather(
    diffs.filter((diff) => diff.state !== 'unchanged'),
    effect,
  );
  const alike = gather(same.filter(({ length }) => length === 1).flat(), namelessEffect);
  const groups = [...same.filter(({ length }) => length > 1), ...alike].map((members) => ({
    nodes: members.map(({ node }) => node),
    diff: members[0] as NodeDiff,
    butForNames: members.length > 1 && alike.includes(members),
  }));
  return groups.sort(
    (a, b) => URGENCY.indexOf(a.diff.state) - URGENCY.indexOf(b.diff.state) || b.nodes.length - a.nodes.length,
  );
}
