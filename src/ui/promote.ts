import type { ReadStep } from '../contract/promotion.js';
import { labelOf } from '../operator/fleet/result.js';
import type { Round } from '../operator/promote/round.js';
import type { PromotionStep } from '../operator/promote/step.js';
import type { PromotionStatus } from '../rules/promotion.js';
import { groupBy } from '../system/group-by.js';
import { clip, oneLine, printable, shortCommit, someOf } from '../system/text/text.js';
import { formatDuration } from '../system/time/duration.js';
import { coloursFor } from './terminal.js';
import { columnsOf, wrapped } from './wrap.js';

const NAMES_SHOWN = 12;

const LABELS: Record<PromotionStatus, string> = {
  rejected: 'Rejected it',
  failed: 'Failed on it',
  unreadable: 'Status unreadable',
  unverified: 'Not signed by its key',
  unreachable: 'Unreachable',
  failing: 'Last run failed',
  soaking: 'Soaking',
  behind: 'Not applied yet',
  restricted: 'Cannot test it',
  pinned: 'Pinned',
  disabled: 'Disabled',
  silent: 'Silent',
  missing: 'Never checked in',
  proved: 'Passed',
};

/** A line for each standing, with the `most` first machines that have it. `clean` makes a machine's text safe to show. */
export function standingLines(
  { hosts }: Pick<ReadStep, 'hosts'>,
  soak: number,
  most: number,
  clean: (text: string) => string,
): string[] {
  const labels = new Map<string, string>(Object.entries(LABELS));
  const named = ({ standing, detail, soaked = 0, ...machine }: ReadStep['hosts'][number]): string => {
    const more = detail ?? (standing === 'soaking' && `${formatDuration(soaked, 2)} of ${formatDuration(soak)}`);
    return clean(`${labelOf(machine)}${more ? ` (${more})` : ''}`);
  };
  return groupBy(hosts, ({ standing, excused }) => `${standing} ${excused}`).map((group) => {
    const [{ standing, excused }] = group;
    const label = labels.get(standing) ?? clip(clean(standing), 20);
    return `${label}${excused ? ' (excused)' : ''}: ${someOf(group.map(named), most)}`;
  });
}

interface StepFormat {
  dryRun: boolean;
  soak: number;
}

const paragraph = (text: string, indent = 2): string => wrapped(printable(text), indent);

function stepText(step: PromotionStep, { dryRun, soak }: StepFormat): string {
  const { green, yellow, red } = coloursFor(process.stdout);
  const { from, to, commit, subject, state, stuck, reason, reasons, warnings, notes } = step;
  const route = `${from} → ${to}`;
  const remarks = [...warnings.map((text) => `Warning: ${text}`), ...notes].map((text) => paragraph(text));
  if (state === 'level') return [`${route}: up to date at ${shortCommit(commit)}`, ...remarks].join('\n');
  const word = stuck ? 'stuck' : state === 'promoted' && dryRun ? 'would promote' : state;
  const paint = { promoted: green, waiting: yellow, blocked: red }[state];
  const room = Math.max(12, columnsOf() - `${route}: ${word} ${shortCommit(commit)} ""`.length);
  const title = `${route}: ${paint(word)} ${shortCommit(commit)}${subject ? ` "${oneLine(subject, room)}"` : ''}`;
  const why = reasons.flatMap(({ text, hint }) => [paragraph(text), ...(hint ? [paragraph(hint, 4)] : [])]);
  const hosts = standingLines(step, soak, NAMES_SHOWN, oneLine).map((line) => wrapped(line, 2, 2));
  return [title, ...(why.length > 0 ? why : [paragraph(reason)]), ...hosts, ...remarks].join('\n');
}

function leftOutTexts({ otherRepositories, ignoredHosts, strayFiles }: Omit<Round, 'stages'>): string[] {
  const lists = {
    'since they use another repository': otherRepositories,
    'by --ignore-host': ignoredHosts,
    'since they are not check-ins': strayFiles,
  };
  return Object.entries(lists).flatMap(([why, names]) =>
    names.length > 0 ? wrapped(`Left out, ${why}: ${printable(someOf(names, NAMES_SHOWN))}`, 0, 4) : [],
  );
}

/** Gives the text of each round without what the one before showed, so that a long wait prints only what changes. */
export function changesFormatter(format: StepFormat): (round: Omit<Round, 'stages'>) => string {
  let shownKeys: string[] = [];
  const keyOf = ({ hosts, ...step }: PromotionStep): string =>
    JSON.stringify([step, hosts.map(({ host, standing }) => [host, standing])]);
  return (round) => {
    const steps = round.steps.map((step) => ({ key: keyOf(step), text: stepText(step, format) }));
    const parts = [...steps, ...leftOutTexts(round).map((text) => ({ key: text, text }))];
    const changed = parts.filter(({ key }) => !shownKeys.includes(key));
    shownKeys = parts.map(({ key }) => key);
    return changed.map(({ text }) => text).join('\n');
  };
}
