import { isIP } from 'node:net';
import { type Failure, usage } from '../../../system/failure.js';
import { clip } from '../../../system/text/text.js';
import { type Host, parseHost } from './host.js';

export const MAX_HOSTS = 10_000;

/** Longer than any user, name and port together. */
const MAX_ENTRY_LENGTH = 1000;

/** What a list or the command line has in a host's place. `where` names the source, for errors. */
export interface HostEntry {
  text: string;
  where?: string;
}

/** The innermost brackets, so that a range may stand inside those of an IPv6 address. */
const BRACKETS = /\[([^[\]]*)\]/g;
/** Ansible writes it with a colon. */
const SPAN = /^(\d{1,9})(?:[-:](\d{1,9}))?$/;

interface Span {
  first: number;
  count: number;
  width: number;
}

function refusal({ text, where }: HostEntry, why: string, hint: string): Failure {
  return usage(`${where ? `${where}: ` : ''}${clip(JSON.stringify(text), 80)} ${why}.`, hint);
}

function spanIn(written: string, entry: HostEntry): Span {
  const [, from, to = from] = SPAN.exec(written.trim()) ?? [];
  if (!from || !to) throw refusal(entry, 'has a range that is not numeric', 'Write web[01-20] or web[1-3,7].');
  if (Number(from) > Number(to)) throw refusal(entry, 'has a range that runs backwards', `Write [${to}-${from}].`);
  const width = from.startsWith('0') ? from.length : 0;
  if (String(Number(to)).padStart(width, '0') !== to && to.startsWith('0'))
    throw refusal(
      entry,
      'has a range whose ends are padded differently',
      `Write [${from.padStart(to.length, '0')}-${to}].`,
    );
  return { first: Number(from), count: Number(to) - Number(from) + 1, width };
}

/** The entry as plain text and ranges, in turn. Brackets around a whole address are no range. */
function partsOf(entry: HostEntry): (string | Span[])[] {
  const { text } = entry;
  const parts: (string | Span[])[] = [];
  let end = 0;
  for (const { 0: whole, 1: inside = '', index } of text.length > MAX_ENTRY_LENGTH ? [] : text.matchAll(BRACKETS)) {
    const standsAlone = /(^|[@/])$/.test(text.slice(0, index)) && /^(:|$)/.test(text.slice(index + whole.length));
    if (standsAlone || isIP(inside)) continue;
    parts.push(
      text.slice(end, index),
      inside.split(',').map((span) => spanIn(span, entry)),
    );
    end = index + whole.length;
  }
  return [...parts, text.slice(end)];
}

function numbersIn({ first, count, width }: Span): string[] {
  return Array.from({ length: count }, (_, index) => String(first + index).padStart(width, '0'));
}

/** `web[01-03,07]` as the names that it stands for. They are counted before any is made. */
function namesIn(entry: HostEntry): string[] {
  const parts = partsOf(entry);
  const sizes = parts.map((part) => (typeof part === 'string' ? 1 : part.reduce((sum, { count }) => sum + count, 0)));
  if (sizes.reduce((product, size) => product * size) > MAX_HOSTS)
    throw refusal(entry, 'stands for more than 10,000 hosts, the limit', 'Check the numbers, or split the range.');
  return parts
    .map((part) => (typeof part === 'string' ? [part] : part.flatMap(numbersIn)))
    .reduce((starts, ends) => starts.flatMap((start) => ends.map((end) => start + end)));
}

/** The hosts of these entries, with each range written out. */
export function hostsIn(entries: readonly HostEntry[]): Host[] {
  let added = 0;
  const written = entries.map((entry) => {
    const names = entry.text.includes('[') ? namesIn(entry) : [entry.text];
    added += names.length - 1;
    // Ranges may overlap, and a host counts once. But a short list must not fill the memory.
    if (added > 10 * MAX_HOSTS)
      throw refusal(entry, 'takes the list far past 10,000 hosts, the limit', 'Check the ranges, or split the list.');
    return { names, where: entry.where };
  });
  return written.flatMap(({ names, where }) => names.map((name) => parseHost(name, where)));
}
