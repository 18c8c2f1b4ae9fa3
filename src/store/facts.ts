// CERTNAME.facts, which a machine with a node list puts beside its check-in.
import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import { MAX_FACT_LEVELS, MAX_FACTS_KB, type PublishedFacts, publishedFacts } from '../contract/node.js';
import { signerOf, signJson } from '../node-list/signing.js';
import { Failure, reasonOf } from '../system/failure.js';
import { isDeeperThan, parseJson } from '../system/text/json.js';
import { AT_ONCE, openStore } from './check-ins.js';
import { FACTS_ENDING } from './names.js';
import type { StoreAccess } from './store.js';

const TOO_LARGE = `Its facts are larger than ${MAX_FACTS_KB} kB, the limit.`;

/** Ruby cannot read JSON that has one, and would fail on every machine that was given it. */
const HALF_A_CHARACTER = /(?<!\\)(\\\\)*\\ud[89a-f]/;

/** Facts and the key that signed them, or why there are none. Whether that key is accepted is for the list to say. */
export type FoundFacts = { certname: string } & ({ facts: PublishedFacts; key: string } | { problem: string });

export async function writeFacts(
  location: string,
  access: StoreAccess,
  { certname, text, identity }: { certname: string; text: string; identity: string },
  seconds: number,
): Promise<void> {
  const signed = await signJson(text, identity);
  if (Buffer.byteLength(signed) > MAX_FACTS_KB * 1024)
    throw new Failure('settings', TOO_LARGE, { hint: 'Block the largest facts in facter.conf.' });
  const store = await openStore(location, access, new AbortController().signal);
  await store.put(certname + FACTS_ENDING, signed, seconds);
}

/** With no `certname`, they are taken to be those of the machine that they name. */
export async function parseFacts(bytes: Buffer, certname?: string): Promise<FoundFacts> {
  const [key, facts] = [await signerOf(bytes), parseJson(bytes.toString(), publishedFacts)];
  const name = certname ?? facts?.certname ?? '';
  if (!facts || isDeeperThan(MAX_FACT_LEVELS, facts) || HALF_A_CHARACTER.test(JSON.stringify(facts)))
    return { certname: name, problem: 'Its facts are damaged.' };
  if (!key) return { certname: name, problem: 'Its facts have no valid signature.' };
  if (facts.certname !== name) return { certname: name, problem: 'Its facts belong to another machine.' };
  return { certname: name, facts, key };
}

interface ReadOptions<T> {
  choose(certname: string): boolean;
  /** What to keep of each, so that a large store need not fit in memory. */
  keep(found: FoundFacts): T;
}

/** A bad file is its own machine's problem. It throws only for what concerns the whole store. */
export async function readFacts<T>(
  location: string,
  access: StoreAccess,
  { choose, keep }: ReadOptions<T>,
  signal: AbortSignal,
): Promise<T[]> {
  const store = await openStore(location, access, signal);
  const names = (await store.list()).filter((name) => name.endsWith(FACTS_ENDING));
  // Node would take so many readers for a leak, and warn.
  setMaxListeners(0, signal);
  const read = async (certname: string): Promise<FoundFacts> => {
    try {
      const bytes = await store.get(certname + FACTS_ENDING, MAX_FACTS_KB * 1024);
      return bytes ? await parseFacts(bytes, certname) : { certname, problem: TOO_LARGE };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Failure && error.kind === 'outage') throw error;
      return { certname, problem: `Its facts cannot be read: ${reasonOf(error)}.` };
    }
  };
  const certnames = names.map((name) => name.slice(0, -FACTS_ENDING.length)).filter(choose);
  return pMap(certnames, async (certname) => keep(await read(certname)), { concurrency: AT_ONCE });
}
