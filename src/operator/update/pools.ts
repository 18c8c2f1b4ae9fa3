// A pool's machines export nothing. This finds out whether their code means them to, so that somebody can be told.
import type { PublishedFacts } from '../../contract/node.js';
import type { Members } from '../../node-list/list.js';
import { poolsFor } from '../../node-list/policy.js';
import type { FoundFacts } from '../../store/facts.js';

/** A store can hold thousands of a pool's machines that are long gone. */
const MAX_READ = 20;

export class PoolSample {
  readonly #counts = new Map<string, number>();
  readonly #newest = new Map<string, Pick<PublishedFacts, 'at' | 'exportedTypes'>>();

  constructor(private readonly list: Members) {}

  /** Whether to read this machine's facts. */
  wants(certname: string): boolean {
    const pool = poolsFor(this.list.policy, certname).find((name) => (this.#counts.get(name) ?? 0) < MAX_READ);
    if (pool) this.#counts.set(pool, (this.#counts.get(pool) ?? 0) + 1);
    return pool !== undefined;
  }

  note(found: FoundFacts): void {
    if ('problem' in found) return;
    const { policy } = this.list;
    const { at, exportedTypes } = found.facts;
    const pool = poolsFor(policy, found.certname).find((name) => policy.pools.get(name)?.key === found.key);
    if (pool && at > (this.#newest.get(pool)?.at ?? '')) this.#newest.set(pool, { at, exportedTypes });
  }

  /** By pool, as the machine that ran last has them. */
  get exportedTypes(): Map<string, string[]> {
    return new Map([...this.#newest].map(([pool, { exportedTypes = [] }]) => [pool, exportedTypes]));
  }
}
