import { groupBy } from '../../../system/group-by.js';
import type { Host } from './host.js';

export const shortName = (name: string): string => name.split('.')[0] ?? name;

/** A host's address, spelt as a certname would be. */
export const asCertname = ({ address }: Pick<Host, 'address'>): string => address.toLowerCase().replace(/\.$/, '');

/** Finds a host among the certnames: by its name, or by a short name that only one of them has. */
export function certnameFinder(certnames: readonly string[]): (host: Pick<Host, 'address'>) => string | undefined {
  const exact = new Set(certnames);
  const unique = groupBy(certnames, shortName).filter((same) => same.length === 1);
  const byShortName = new Map(unique.map(([certname]) => [shortName(certname), certname]));
  return (host) => {
    const name = asCertname(host);
    return exact.has(name) ? name : byShortName.get(name);
  };
}

export function matchHosts(
  hosts: readonly Host[],
  certnames: readonly string[],
): { present: Set<string>; missing: Host[] } {
  const certnameOf = certnameFinder(certnames);
  const present = new Set<string>();
  const missing = hosts.filter((host) => {
    const certname = certnameOf(host);
    return certname === undefined || !present.add(certname);
  });
  return { present, missing };
}
