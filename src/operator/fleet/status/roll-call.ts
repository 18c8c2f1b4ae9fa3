import { groupBy } from '../../../system/group-by.js';
import type { Host } from '../hosts/host.js';

export interface RollCall {
  /** The certnames of the hosts that have checked in. */
  present: string[];
  missing: Host[];
}

const shortName = (name: string): string => name.split('.')[0] ?? name;

/** Finds each host among the certnames: by its name, or by a short name that only one of them has. */
export function rollCall(hosts: readonly Host[], certnames: readonly string[]): RollCall {
  const exact = new Set(certnames);
  const unique = groupBy(certnames, shortName).filter((same) => same.length === 1);
  const byShortName = new Map(unique.map(([certname]) => [shortName(certname), certname]));
  const present = new Set<string>();
  const missing = hosts.filter(({ address }) => {
    const name = address.toLowerCase().replace(/\.$/, '');
    const certname = exact.has(name) ? name : byShortName.get(name);
    return certname === undefined || !present.add(certname);
  });
  return { present: [...present], missing };
}
