import * as z from 'zod/mini';
import { usage } from '../../../system/failure.js';
import { assertText, decodeText, isCleanUtf8 } from '../../../system/text/decode.js';
import { parseGivenJson } from '../../../system/text/json.js';
import { clip, didYouMean, someOf } from '../../../system/text/text.js';
import type { Host } from './host.js';
import { type HostEntry, hostsIn } from './ranges.js';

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
  const json = isJson ? parseGivenJson(text, source, 'Mend it, or write one host a line.') : undefined;
  const outputs = terraformOutputs.safeParse(json);
  if (outputs.success) return hostsIn(fromOutputs(outputs.data, source, output));
  if (output !== undefined) {
    throw usage(`${source} is not what "terraform output -json" prints, so it has no outputs.`, 'Leave out --output.');
  }
  return hostsIn(json === undefined ? fromLines(text, source) : fromValue(json, source));
}
