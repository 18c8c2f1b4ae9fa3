// What is posted. Slack and Mattermost both take it as it is.
import * as z from 'zod/mini';
import { openObject, text, time } from '../../contract/fields.js';
import { clockTime } from '../../contract/hold.js';
import { distinct, groupBy } from '../../system/group-by.js';
import { oneLine, plural, redact, shortCommit, someOf } from '../../system/text/text.js';
import { secondsSince } from '../../system/time/duration.js';
import type { EventKind, FleetEvent } from './events.js';

/** One of a post's `events`. `at` is when papply noticed it. */
export const postedEvent = openObject({
  kind: z.string(),
  host: text,
  commit: text,
  about: text,
  subject: text,
  author: text,
  cause: text,
  at: time,
});
export type PostedEvent = z.infer<typeof postedEvent>;

/** Slack refuses a longer section, and Mattermost a body of more than 300 kB. */
export const MAX_TEXT = 3000;
export const MAX_EVENTS_KB = 200;

const NAMES_SHOWN = 8;
const LATE_SECONDS = 120;

const TITLES: Record<EventKind, string> = {
  failing: 'Failing',
  'rolled-back': 'Rolled back',
  silent: 'Silent',
  recovered: 'Recovered',
  waiting: 'Waiting to be accepted',
  promoted: 'Promoted',
  blocked: 'Promotion blocked',
  stuck: 'Promotion stuck',
  'exports-failing': 'Exports not updated',
  error: 'Command failed',
};

/** What would ping, make a link or end a code span. The two services share no way to escape it, so it is replaced. */
const LOOKALIKES: Record<string, string> = {
  '<': '‹',
  '>': '›',
  '&': '＆',
  '@': '＠',
  '`': "'",
  '://': ':∕∕',
  '](': '] (',
};

function inert(value: string | null | undefined): string | null {
  return value ? oneLine(redact(value)).replace(/[<>&@`]|:\/\/|\]\(/g, (found) => LOOKALIKES[found] ?? '') : null;
}

export function asPosted({ kind, host, commit, about, subject, author, cause }: FleetEvent, at: string): PostedEvent {
  const written = { subject: inert(subject), author: inert(author) };
  return { kind, host: inert(host), commit: inert(commit), about: inert(about), ...written, cause: inert(cause), at };
}

/** Mattermost makes no link, mention or format of what is in a code span. */
const code = (value: string): string => `\`${value.trim() || '-'}\``;

function paragraphOf(group: readonly [PostedEvent, ...PostedEvent[]]): string {
  const [{ kind, subject, author, cause, at }] = group;
  const names = distinct(group.map(({ host, about }) => code(oneLine(host ?? about ?? '', 100))));
  const commits = distinct(group.flatMap(({ commit }) => (commit ? code(shortCommit(commit)) : [])));
  const title = [
    TITLES[kind as EventKind] ?? kind,
    names.length > NAMES_SHOWN && ` (${plural(names.length, 'machine')})`,
    secondsSince(at) > LATE_SECONDS && `, as seen at ${clockTime(at)}`,
  ];
  return [
    `${title.filter(Boolean).join('')}: ${someOf(names, NAMES_SHOWN)}`,
    commits.length > 0 && `${kind === 'rolled-back' ? 'From commit' : 'Commit'}: ${someOf(commits, 3)}`,
    commits.length === 1 && subject && `Subject: ${code(subject)}${author ? `, by ${code(author)}` : ''}`,
    cause && `${kind === 'recovered' ? 'But' : 'Why'}: ${code(cause)}`,
    kind === 'waiting' && `To see their keys: ${code('papply nodes list')}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** Those with one cause share a paragraph. */
function textOf(events: readonly PostedEvent[]): string {
  const groups = groupBy(events, ({ kind, cause, at, about }) => JSON.stringify([kind, cause, at, about]));
  let room = MAX_TEXT - 100;
  const paragraphs = groups.map(paragraphOf).filter((paragraph) => {
    room -= paragraph.length + 2;
    return room >= 0;
  });
  const rest = groups.slice(paragraphs.length).flat().length;
  const more = rest > 0 ? `And ${plural(rest, 'more event')}. See ${code('papply fleet status --problems')}.` : [];
  return paragraphs.concat(more).join('\n\n');
}

/** The body for as many of the first events as one post can carry, and how many that is. */
export function nextPost(pending: readonly PostedEvent[]): { body: string; count: number } {
  let bytes = 0;
  const events = pending.filter((event) => {
    bytes += Buffer.byteLength(JSON.stringify(event)) + 1;
    return bytes <= MAX_EVENTS_KB * 1000;
  });
  const text = textOf(events);
  // Slack would make a link of any host name in `text`. It shows this in its place, and Mattermost ignores it.
  const blocks = [{ type: 'section', text: { type: 'mrkdwn', text, verbatim: true } }];
  return { body: JSON.stringify({ text, events, blocks }), count: events.length };
}
