import type { Condition, Progress } from '../../../rules/machine-state.js';

/** What the table says of a machine. Many machines are alike, so the page holds each state once. */
export interface RowState {
  conditions: Condition[];
  needsLook: boolean;
  /** The lowest is the worst. */
  rank: number;
  /** The branch that it follows, and the one that it is on, if that is another. */
  branch: string | null;
  otherBranch: string | null;
  /** The commit that it is on, or the folder. */
  commit: string | null;
  folder: string | null;
  subject: string | null;
  progress: Progress | null;
  /** Whether its branch has a newer commit. */
  isBehind: boolean;
  cause: string | null;
  notes: string[];
}

/** A label and its text. */
export type Fact = [string, string];

/** What a run did, as far as many machines' runs do the same. */
export interface RunGroup {
  outcome: string;
  trial: boolean;
  branch: string | null;
  commit: string | null;
  subject: string | null;
  /** The commit that it meant to apply, if that was another. */
  wanted: string | null;
  wentBackFrom: string | null;
  cause: string | null;
  failed: string[];
  unlisted: number;
}

/** Seconds since 1970, or null if it is not known. */
export type Time = number | null;

export interface RowRun {
  group: RunGroup;
  changed: string[];
  at: Time;
  /** How many runs did this, with none between them that changed or failed in another way. */
  times: number;
  /** Only a failed run has it, for asking for the log. */
  id: string | null;
}

export interface Row {
  host: string;
  rowState: RowState;
  facts: Fact[];
  activeAt: Time;
  checkedInAt: Time;
  /** Newest first. */
  runs: RowRun[];
}

/** The name of the recent change that a run is part of, if it changed anything. */
export function changeIn({ group: { wentBackFrom, commit }, changed }: RowRun): string | null {
  if (wentBackFrom) return `back-from-${wentBackFrom}`;
  return changed.length > 0 ? (commit ?? 'folder') : null;
}
