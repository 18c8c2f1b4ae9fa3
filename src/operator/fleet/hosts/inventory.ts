import { createReadStream } from 'node:fs';
import * as z from 'zod/mini';
import { Failure, reasonOf, usage } from '../../../system/failure.js';
import { MEGABYTE } from '../../../system/files/files.js';
import { assertText, decodeText, isCleanUtf8 } from '../../../system/text/decode.js';
import { parseGivenJson } from '../../../system/text/json.js';
import { clip, didYouMean, someOf } from '../../../system/text/text.js';
import type { Host } from './host.js';
import { type HostEntry, hostsIn, MAX_HOSTS } from './ranges.js';

const terraformOutputs = z.record(
  z.string(),
  z.object({ value: z.unknown(), type: z.unknown(), sensitive: z.boolean() }),
);

const MAX_DEPTH = 10;

/** A line can begin with "[" too: `[2001:db8::1]:2222`, or `[1-3,7].example.com`. */
const LOOKS_LIKE_JSON = /^\s*(?!\[[\w.:%,-]+[[\]])[[{"]/;

function fromLines(text: string, source: string): HostEntry[] {
  return text.split('\n').flatMap((line, index) => {
    const name = line.replace(/#.*/s, '').trim();
    assertText(name, { name: source, stage: 'settings', line: index + 1 });
    return name ? { text: name, where: `${source}, line ${index + 1}` } : [];
  });
}

/** One host, a list of them, or a map of name to address. */
function fromValue(value: unknown, where: string): HostEntry[] {
  const one = (item: unknown, place: string): HostEntry => {
    if (typeof item === 'string' && item.trim() !== '') return { text: item.trim(), where: place };
    const hint = 'Give a list of addresses, or a map of name to address.';
    throw usage(`${place}: ${clip(JSON.stringify(item), 80)} is not a host.`, hint);
  };
  const some = (item: unknown, place: string, depth = 0): HostEntry[] => {
    if (!Array.isArray(item)) return [one(item, place)];
    if (depth === MAX_DEPTH) throw usage(`${where}: its lists are nested too deeply.`, 'Give one list of addresses.');
    return item.flatMap((each, index) => some(each, `${place}, item ${index + 1}`, depth + 1));
  };
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return some(value, where);
  return Object.entries(value).flatMap(([name, item]) => some(item, `${where}, "${name}"`));
}

function fromOutputs(outputs: z.infer<typeof terraformOutputs>, source: string, wanted?: string): HostEntry[] {
  const names = Object.keys(outputs);
  if (names.length === 0) throw usage(`${source} holds no Terraform output.`, 'Run "terraform apply" first.');
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined) {
    throw usage(`${source} holds several Terraform outputs: ${someOf(names)}.`, 'Choose one with --output NAME.');
  }
  if (!names.includes(name)) {
    throw usage(`${source} has no output "${name}".`, didYouMean(name, names) ?? `It has: ${someOf(names)}.`);
  }
  return fromValue(outputs[name]?.value, `${source}, output "${name}"`);
}

/** The hosts in a file: one a line, JSON, or what `terraform output -json` prints, of which `output` chooses one. */
export function parseHostList(bytes: Uint8Array, source: string, output?: string): Host[] {
  const text = decodeText(bytes);
  const isJson = LOOKS_LIKE_JSON.test(text);
  if (isJson && !isCleanUtf8(bytes)) assertText(text, { name: source, stage: 'settings' });
  const json = isJson ? parseGivenJson(text, source, 'Fix it, or write one host per line.') : undefined;
  const outputs = terraformOutputs.safeParse(json);
  if (outputs.success) return hostsIn(fromOutputs(outputs.data, source, output));
  if (output !== undefined) {
    throw usage(`${source} is not what "terraform output -json" prints, so it has no outputs.`, 'Leave out --output.');
  }
  return hostsIn(json === undefined ? fromLines(text, source) : fromValue(json, source));
}

const MAX_MEGABYTES = 10;

interface InventoryOptions {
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
    const hint = 'Split the list, or manage a fleet of this size with MCollective or Choria.';
    throw usage(`That is ${hosts.size.toLocaleString('en')} hosts, and the limit is 10,000.`, hint);
  }
  return [...hosts.values()];
}
