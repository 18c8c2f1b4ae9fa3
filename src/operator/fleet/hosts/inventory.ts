import { createReadStream } from 'node:fs';
import { Failure, reasonOf, usage } from '../../../system/failure.js';
import { MEGABYTE } from '../../../system/files/files.js';
import type { Host } from './host.js';
import { parseHostList } from './host-list.js';
import { hostsIn, MAX_HOSTS } from './ranges.js';

const MAX_MEGABYTES = 10;

export interface InventoryOptions {
  /** The hosts on the command line. */
  names: readonly string[];
  /** A host list, or `-` for stdin. */
  file?: string;
  /** The Terraform output to take. */
  output?: string;
}

const nameOf = (file: string): string => (file === '-' ? 'stdin' : file);

async function readList(file: string, output: string | undefined): Promise<Host[]> {
  const source = nameOf(file);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_MEGABYTES * MEGABYTE) {
        throw usage(`${source} is over ${MAX_MEGABYTES} MB, the limit for a host list.`, 'Check that it is one.');
      }
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw usage(`Cannot read the host list ${source}: ${reasonOf(error)}.`, 'Give --hosts a file, or - for stdin.');
  }
  return parseHostList(Buffer.concat(chunks), source, output);
}

/** The hosts to work on, in the order given, each of them once. */
export async function readInventory({ names, file, output }: InventoryOptions): Promise<Host[]> {
  const named = hostsIn(names.map((text) => ({ text })));
  const given = [...named, ...(file === undefined ? [] : await readList(file, output))];
  const hosts = new Map<string, Host>();
  for (const host of given) {
    const key = [host.user, host.address.toLowerCase(), host.port].join(' ');
    if (!hosts.has(key)) hosts.set(key, host);
  }
  if (hosts.size === 0) {
    const message = file === undefined ? 'No hosts were given.' : `${nameOf(file)} lists no hosts.`;
    throw usage(message, 'Name them as arguments, or in a file with --hosts FILE.');
  }
  if (hosts.size > MAX_HOSTS) {
    const hint = 'Split the list, or steer a fleet of this size with MCollective or Choria.';
    throw usage(`That is ${hosts.size.toLocaleString('en')} hosts, and the limit is 10,000.`, hint);
  }
  return [...hosts.values()];
}
