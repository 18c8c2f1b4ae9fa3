import { groupBy } from '../../../system/group-by.js';
import type { ParameterChange, ResourceChange } from './differences.js';
import type { NodeDiff, NodeState } from './verdict.js';

/** Nodes to which a change does the same. */
export interface NodeGroup {
  nodes: string[];
  /** That of the first. */
  diff: NodeDiff;
  /** Whether each node has its own name where the first has its. */
  butForNames: boolean;
}

/** The lines around a changed one are no part of what happens. */
function bareChange(change: ParameterChange): ParameterChange {
  return { ...change, diff: change.diff?.replace(/^[ @].*\n?/gm, '').trimEnd() };
}

/** Nor is where the code stands. */
function bareResource({ file, line, changes, ...rest }: ResourceChange): object {
  return { ...rest, changes: changes.map(bareChange) };
}

/** What happens to a node, as a text to compare. */
function effect({ state, error, baseError, added, removed, changed, refreshes }: NodeDiff): string {
  const resources = [added, removed, changed].map((list) => list.map(bareResource));
  return JSON.stringify([state, error?.message, baseError?.message, resources, refreshes]);
}

function namelessEffect(diff: NodeDiff): string {
  const [hostname = ''] = diff.node.split('.');
  return effect(diff).replaceAll(diff.node, '\0').replaceAll(hostname, '\x01');
}

const URGENCY: readonly NodeState[] = ['broken', 'not-compared', 'changed', 'mended', 'already-broken', 'unchanged'];

/** The groups that have something to show: those that break first, and among equals the biggest. */
export function groupNodes(diffs: readonly NodeDiff[]): NodeGroup[] {
  const affected = diffs.filter((diff) => diff.state !== 'unchanged');
  const same = groupBy(affected, effect);
  const alike = groupBy(same.filter(({ length }) => length === 1).flat(), namelessEffect);
  const groups = [...same.filter(({ length }) => length > 1), ...alike].map((members) => ({
    nodes: members.map(({ node }) => node),
    diff: members[0],
    butForNames: members.length > 1 && alike.includes(members),
  }));
  return groups.sort(
    (a, b) => URGENCY.indexOf(a.diff.state) - URGENCY.indexOf(b.diff.state) || b.nodes.length - a.nodes.length,
  );
}
