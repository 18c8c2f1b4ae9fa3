import { type ReadRecord, resourceCounts } from '../contract/run-record.js';
import type { Status } from '../contract/status.js';
import { type AgeLimits, hasFailed, type MachineState } from '../rules/machine-state.js';
import { withPublicNames } from '../rules/public-names.js';
import { resourcesWith } from '../rules/run-summary.js';
import { clip, printable, redact, shortCommit, someOf } from '../system/text/text.js';
import { ago, epochSeconds } from './status.js';

export type MetricValue = number | boolean | null | undefined;
export type Sample = [labels: Record<string, string | null>, value: MetricValue];

function sampleLine(name: string, [labels, value]: Sample): string {
  const pairs = Object.entries(labels).map(
    ([label, text]) => `${label}=${JSON.stringify(printable(text ?? '').replace(/[\t\p{Cs}]/gu, ' '))}`,
  );
  return `papply_${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${Number(value)}`;
}

/** One metric in the Prometheus text format, from its samples or its only value. What is not known is left out. */
export function gauge(name: string, help: string, given: Sample[] | MetricValue): string[] {
  const samples: Sample[] = Array.isArray(given) ? given : [[{}, given]];
  const known = samples.filter(([, value]) => value !== null && value !== undefined);
  if (known.length === 0) return [];
  const lines = known.map((sample) => sampleLine(name, sample));
  return [`# HELP papply_${name} ${help}`, `# TYPE papply_${name} gauge`, ...lines];
}

/** Only the counts that this release knows, since a later one's may be anything. */
function countsOf(run: ReadRecord | null): [name: string, count: number][] {
  return Object.entries(run?.resources ?? {}).filter(([name]) => name in resourceCounts.shape);
}

/** To Nagios, "|" starts the performance data. */
export const nagiosText = (text: string, limit: number): string => clip(printable(text).replace(/[\n|]/g, ' '), limit);

/** Which resources and code a failed run was about. It quotes no message, and other users' records name no resource. */
function failureDetails(run: ReadRecord): string[] {
  const { dir, branch, commit, wantedCommit, rolledBack } = run;
  const resources = resourcesWith('failure', withPublicNames(run)).map((name) => clip(redact(name), 120));
  const isMissed = wantedCommit && wantedCommit !== commit && wantedCommit !== rolledBack?.from;
  return [
    resources.length > 0 && `failing: ${someOf(resources, 3)}`,
    isMissed && `${shortCommit(wantedCommit)} not applied`,
    dir ? `folder ${dir}` : commit && `on ${branch} at ${shortCommit(commit)}`,
  ].filter((part) => typeof part === 'string');
}

export function nagiosLine({ status, check: { state, reasons }, age }: MachineState, limits: AgeLimits): string {
  const { lastWholeRun: run, current, waiting } = status;
  const code = run?.dir ?? `${run?.branch} at ${shortCommit(run?.commit ?? '')}`;
  const isAhead = !run?.noop && current?.commit && current.commit !== run?.commit;
  const byTrial = isAhead && `a trial has applied ${shortCommit(current.commit ?? '')} since`;
  const remarks = [
    current?.tried ? 'now on a trial folder' : byTrial,
    waiting && 'a new commit is waiting for the window',
  ];
  const well = run && [`${code} ${run.outcome}, ${ago(run.startedAt)}`, ...remarks.filter(Boolean)].join('; ');
  const about = run && hasFailed(status) ? failureDetails(run) : [];
  const text = nagiosText([clip(reasons.join('; '), 500) || well, ...about].join('; '), 900);
  const data = [
    `age=${age === null ? 'U' : `${age}s`};${limits.warnAge};${limits.criticalAge};0`,
    ...(run?.seconds == null ? [] : [`duration=${run.seconds}s;;;0`]),
    ...countsOf(run).map(([name, count]) => `${name}=${count};;;0`),
  ];
  return `PAPPLY ${state} - ${text} | ${data.join(' ')}`;
}

export function prometheusText(status: Status): string {
  const { lastWholeRun: run, lastCheckAt, waiting, running, disabled, pin, checkIn } = status;
  const startedAt = epochSeconds(run?.startedAt);
  const checkedAt = epochSeconds(lastCheckAt ?? run?.startedAt);
  const checkedInAt = checkIn && (epochSeconds(checkIn.lastGoodAt) ?? 0);
  const succeeded = run && !hasFailed(status);
  const wentBack = run && run.rolledBack !== null;
  const info: Sample[] = run
    ? [[{ outcome: run.outcome, branch: run.branch, environment: run.environment, commit: run.commit }, 1]]
    : [];
  const held = ['rejected', 'window'].map((reason): Sample => [{ reason }, waiting?.reason === reason]);
  const resources = countsOf(run).map(([state, count]): Sample => [{ state }, count]);
  return [
    ...gauge('last_run_info', 'What the last regular run applied, and how it went.', info),
    ...gauge('last_run_timestamp_seconds', 'When the last regular run started.', startedAt),
    ...gauge('last_check_timestamp_seconds', 'When papply last ran, or found nothing new.', checkedAt),
    ...gauge('last_run_duration_seconds', 'How long the last regular run took.', run?.seconds),
    ...gauge(
      'last_run_success',
      'Whether the last regular run applied the requested commit with no failure.',
      succeeded,
    ),
    ...gauge('last_run_fallback', 'Whether the last regular run applied the fallback.', run?.fallback),
    ...gauge('last_run_resources', 'Resources of the last regular run, by state.', resources),
    ...gauge('last_run_rolled_back', 'Whether the last regular run rolled back from a commit.', wentBack),
    ...gauge('healthy', 'Whether the health checks passed after the last regular run.', run?.health?.ok),
    ...gauge('held_back', 'Whether a newer commit is left waiting, by reason.', held),
    ...gauge('running', 'Whether a run is in progress.', running !== null),
    ...gauge('disabled', 'Whether runs are disabled.', disabled !== null),
    ...gauge('pinned', 'Whether the machine is pinned.', pin !== null),
    ...gauge('check_in_success', 'Whether the last check-in arrived.', checkIn && !checkIn.error),
    ...gauge('last_check_in_timestamp_seconds', 'When a check-in last arrived, or 0 if none has.', checkedInAt),
  ].join('\n');
}
