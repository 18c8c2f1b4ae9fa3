import { followedBranch } from '../../../rules/machine-state.js';
import type { PromotionHost } from '../../../rules/promotion.js';
import { groupBy } from '../../../system/group-by.js';
import type { SavedNode } from '../saved-facts/read.js';

/** A machine that last ran something else, such as a folder, does not show the branch's environment. */
function environmentsOn(branch: string, machines: readonly PromotionHost[]): string[] {
  const all = machines.flatMap(({ status }) => (status?.current?.branch === branch ? status.current.environment : []));
  return [...new Set(all)];
}

function asOn(branch: string, environment: string, node: SavedNode): SavedNode {
  const read: SavedNode['read'] = () => {
    const saved = node.read();
    return { ...saved, facts: { ...saved.facts, papply: { branch } } };
  };
  return { ...node, environment, read };
}

/**
 * The nodes that may follow a branch, each in the environment that it would have there. One that has not reported is
 * taken in every environment that the branch's machines use.
 */
export function nodesOn(branch: string, nodes: readonly SavedNode[], machines: readonly PromotionHost[]): SavedNode[] {
  const mayFollow = ({ status }: PromotionHost): boolean => ((status && followedBranch(status)) ?? branch) === branch;
  const usual = environmentsOn(branch, machines.filter(mayFollow));
  const byName = new Map(groupBy(machines, ({ host }) => host).map((group) => [group[0].host, group]));
  return nodes.flatMap((node) => {
    const reports = byName.get(node.read().certname);
    if (reports && !reports.some(mayFollow)) return [];
    const environments = [environmentsOn(branch, reports ?? []), usual].find(({ length }) => length > 0) ?? [branch];
    return environments.map((environment) => asOn(branch, environment, node));
  });
}
