// Where each promotion stands, by the files that promote wrote.
import type { PromotionFile, ReadStep } from '../../contract/promotion.js';
import type { FoundPromotion } from '../../store/promotion-file.js';
import { headline, redact } from '../../system/text/text.js';
import { standingLines } from '../promote.js';
import { epochSeconds } from '../status.js';
import type { State, Time } from './shared/row.js';
import { CLOCK_SLACK, clock } from './shared/words.js';
import { plain, plainOrNull } from './text.js';

export interface Told {
  text: string;
  hints: string[];
}

/** One stage and the next, or a whole file that says nothing of its stages. Its text is plain. */
export interface Promotion {
  route: string;
  verdict: string;
  /** The state whose colour and icon it has. */
  tone: Extract<State, 'fine' | 'held-back' | 'warning' | 'failing'>;
  at: Time;
  commit?: string;
  subject?: string | null;
  reasons: Told[];
  /** A line for each standing that machines have. */
  machines: string[];
  /** What does not hold it up. */
  remarks?: Told[];
}

const MAX_LINES = 10;
const NAMES_SHOWN = 3;
const CHECK_THE_JOB = 'Check the job that runs "papply promote --status-file".';

export const isTroubled = ({ tone }: Promotion): boolean => tone === 'warning' || tone === 'failing';

const routeOf = (branches: readonly string[]): string => plain(branches.join(' → '));
const published = (line: string): string => plain(redact(line.slice(0, 2000)), 1000);

function told(text: string, hint?: string | null): Told {
  // A line that is indented is a command, and stays so.
  const hints = (hint ? hint.split('\n', MAX_LINES) : []).map(
    (line) => `${/^ /.test(line) ? ' ' : ''}${published(line)}`,
  );
  return { text: published(text), hints };
}

/** The lines after a text's first can quote the compiler, whose messages the page must not publish. */
const reasonOf = (text: string, hint?: string | null): Told => told(headline(text), hint);

function verdictOn({ state, stuck, warnings, notes }: ReadStep, dryRun = false): [string, Promotion['tone']] {
  if (state === 'blocked') return ['Blocked', 'failing'];
  if (stuck) return ['Stuck', 'warning'];
  if (state === 'waiting') return ['Waiting', 'held-back'];
  // All that is ever noted of level branches is that the commit fails on the later one.
  if (state === 'level') return ['Up to date', notes.length > 0 ? 'warning' : 'fine'];
  if (state !== 'promoted') return [plain(state, 20), 'warning'];
  if (dryRun) return ['Would promote', 'held-back'];
  return ['Promoted', warnings.length > 0 ? 'warning' : 'fine'];
}

function stepOf(step: ReadStep, { at, soak, dryRun }: PromotionFile): Promotion {
  const [verdict, tone] = verdictOn(step, dryRun);
  const why = step.reasons.length > 0 ? step.reasons : [{ text: step.reason, hint: null }];
  const remarks = [...step.warnings, ...step.notes].map((text) =>
    told(text.replace(/\n.*/s, ''), text.replace(/.*\n?/, '')),
  );
  return {
    route: routeOf([step.from, step.to]),
    verdict,
    tone,
    at: epochSeconds(at),
    commit: plain(step.commit, 64),
    subject: plainOrNull(step.subject, 100),
    reasons: why.slice(0, MAX_LINES).map(({ text, hint }) => reasonOf(text, hint)),
    remarks: remarks.slice(0, MAX_LINES),
    machines: standingLines(step, soak, NAMES_SHOWN, plain),
  };
}

function promotionsIn(file: PromotionFile): Promotion[] {
  const steps = file.steps.map((step) => stepOf(step, file));
  const whole = { route: routeOf(file.branches), at: epochSeconds(file.at), machines: [] };
  if (file.error) {
    const failed = reasonOf(file.error.message, file.error.hint);
    // A wait that was cut short leaves the steps of its last round.
    const last = steps.map((step): Promotion => ({ ...step, verdict: `Was: ${step.verdict}`, tone: 'warning' }));
    return [{ ...whole, verdict: 'Failed', tone: 'failing', reasons: [failed] }, ...last];
  }
  if (steps.length > 0) return steps;
  return [
    { ...whole, verdict: 'Unknown', tone: 'warning', reasons: [reasonOf('It checked no branch.', CHECK_THE_JOB)] },
  ];
}

/** A file that is older than `staleAfter` seconds still shows what it last knew, as a warning. */
export function promotionsOf(found: FoundPromotion, now: number, staleAfter: number): Promotion[] {
  if ('problem' in found) {
    const reasons = [reasonOf(found.problem, CHECK_THE_JOB)];
    return [{ route: plain(found.path), verdict: 'Unknown', tone: 'warning', at: null, reasons, machines: [] }];
  }
  const promotions = promotionsIn(found.promotion);
  const at = epochSeconds(found.promotion.at) ?? 0;
  if (now - at <= staleAfter && at - now <= CLOCK_SLACK) return promotions;
  const when = at > now ? `is dated ${clock(at)}, in the future` : `has not been written since ${clock(at)}`;
  return promotions.map((each) => ({
    ...each,
    verdict: 'Out of date',
    tone: 'warning',
    reasons: [
      reasonOf(`${found.path} ${when}. It said: ${each.verdict.toLowerCase()}.`, CHECK_THE_JOB),
      ...each.reasons,
    ],
  }));
}
