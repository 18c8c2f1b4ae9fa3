import { Flags } from '@oclif/core';
import { parseResourceQuery, type ResourceQuery } from '../operator/review/why.js';
import { clip } from '../system/text/text.js';
import { parseDate } from '../system/time/date.js';
import { parseDuration } from '../system/time/duration.js';

/** A bare number is refused: as seconds, the way other flags read it, it would quietly find nothing. */
export function parseSince(text: string): Date {
  if (/^\d{4}-/.test(text)) return parseDate(text).date;
  const seconds = /^\d+$/.test(text) ? undefined : parseDuration(text);
  if (seconds === undefined)
    throw new Error(`"${clip(text, 80)}" is neither a duration such as 12h or 7d, nor a date such as 2026-12-01.`);
  return new Date(Date.now() - seconds * 1000);
}

/** The question, for `history` and `fleet history`. */
export const historyFlags = {
  since: Flags.custom<Date>({
    summary: 'How far back to look: 12h, 7d or 2026-12-01',
    helpValue: 'DURATION|DATE',
    parse: async (text) => parseSince(text),
  })(),
  changed: Flags.boolean({ summary: 'Only runs that changed something' }),
  resource: Flags.custom<ResourceQuery>({
    summary: "Only runs in which this resource changed or failed: 'File[/etc/motd]', or just a title",
    helpValue: 'RESOURCE',
    parse: async (text) => parseResourceQuery(text),
  })(),
  events: Flags.boolean({ summary: 'Also list disables, pins and rollbacks' }),
};
