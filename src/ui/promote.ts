import type { PromotionStep, Round } from '../operator/promote/round.js';
import type { PromotionStatus } from '../rules/promotion.js';
import { groupBy } from '../system/group-by.js';
import { oneLine, printable, shortCommit, someOf } from '../system/text/text.js';
import { formatDuration } from '../system/time/duration.js';
import { coloursFor } from './terminal.js';
import { columnsOf, wrapped } from './wrap.js';

const NAMES_SHOWN = 12;

const LABELS: Record<PromotionStatus, string> = {
  rejected: 'Rejected it',
  failed: 'Failed on it',
  'cut-off': 'Has it, and now cannot get code',
  failing: 'Last run failed',
  applying: 'Applying it now',
  polling: 'Needs a run without --if-changed, for its health checks',
  soaking: 'Soaking',
  behind: 'Not applied yet',
  unconfirmed: 'Applied, with no whole run since',
  window: 'Waiting for a window',
  'fixed-ref': 'Set to a ref, or offline',
  noop: 'Only no-op runs',
  pinned: 'Pinned',
  disabled: 'Disabled',
  silent: 'Silent',
  'too-old': 'Needs a newer papply to prove anything',
  missing: 'Never checked in, so branch unknown',
  unreadable: 'Status unreadable, so branch unknown',
  unreachable: 'Unreachable, so branch unknown',
  'unknown-branch': 'Branch not known yet',
  proved: 'Proved',
};

function hostLines({ hosts }: PromotionStep, soak: number): string[] {
  const named = ({ host, standing, soaked = 0 }: PromotionStep['hosts'][number]): string =>
    oneLine(host) + (standing === 'soaking' ? ` (${formatDuration(soaked, 2)} of ${formatDuration(soak)})` : '');
  return groupBy(hosts, ({ standing }) => standing).map((group) => {
    const [{ standing, excused }] = group;
    const label = `${LABELS[standing]}${excused ? ' (excused)' : ''}`;
    return wrapped(`${label}: ${someOf(group.map(named), NAMES_SHOWN)}`, 2, 2);
  });
}

interface StepFormat {
  dryRun: boolean;
  soak: number;
}

function stepText(step: PromotionStep, { dryRun, soak }: StepFormat): string {
  const { green, yellow, red } = coloursFor(process.stdout);
  const { from, to, commit, subject, state, reason, hint } = step;
  const route = `${from} → ${to}`;
  if (state === 'level') return `${route}: level at ${shortCommit(commit)}`;
  const word = state === 'promoted' && dryRun ? 'would promote' : state;
  const paint = { promoted: green, waiting: yellow, blocked: red }[state];
  const room = Math.max(12, columnsOf() - `${route}: ${word} ${shortCommit(commit)} ""`.length);
  const title = `${route}: ${paint(word)} ${shortCommit(commit)}${subject ? ` "${oneLine(subject, room)}"` : ''}`;
  const paragraph = (text: string): string => wrapped(printable(text), 2);
  return [title, paragraph(reason), ...hostLines(step, soak), ...(hint ? [paragraph(hint)] : [])].join('\n');
}

function othersText(hosts: readonly string[]): string {
  const names = printable(someOf(hosts, NAMES_SHOWN));
  return hosts.length > 0 ? wrapped(`Left out, as of another repository: ${names}`, 0, 4) : '';
}

/** Gives the text of each round without what the one before showed, so that a long wait prints only what changes. */
export function changesFormatter(format: StepFormat): (round: Omit<Round, 'stages'>) => string {
  let shownKeys: string[] = [];
  const keyOf = ({ hosts, ...step }: PromotionStep): string =>
    JSON.stringify([step, hosts.map(({ host, standing }) => [host, standing])]);
  return (round) => {
    const parts = round.steps.map((step) => ({ key: keyOf(step), text: stepText(step, format) }));
    const others = othersText(round.otherRepositories);
    if (others) parts.push({ key: others, text: others });
    const changed = parts.filter(({ key }) => !shownKeys.includes(key));
    shownKeys = parts.map(({ key }) => key);
    return changed.map(({ text }) => text).join('\n');
  };
}
