import type { Machine } from '../../operator/fleet/status/machine.js';
import type { Progress } from '../../rules/machine-state.js';
import { groups, placesOf } from './branches.js';
import { rowOf } from './rows.js';
import { changeIn, type Deed, type Row } from './shared/row.js';
import { CLOCK_SLACK } from './shared/words.js';

/** How far the newest commit of a branch has come. */
export interface Spread extends Record<Progress, number> {
  branch: string;
  tip: string | null;
  subject: string | null;
  machines: number;
}

export interface Cause {
  cause: string;
  hosts: string[];
}

/** What one commit changed, or the going back from one. */
export interface Change {
  name: string;
  /** The latest run's deed, and when that was. */
  deed: Deed;
  at: number;
  machines: number;
  /** Those that changed most often come first. */
  resources: string[];
}

export interface Summary {
  /** In order of name. */
  rows: Row[];
  spreads: Spread[];
  causes: Cause[];
  changes: Change[];
}

function subjectsIn(rows: readonly Row[]): Map<string | null, string> {
  const subjects = new Map<string | null, string>();
  for (const { standing, runs } of rows) {
    for (const { commit, subject } of [standing, ...runs.map(({ deed }) => deed)])
      if (commit && subject) subjects.set(commit, subject);
  }
  return subjects;
}

function spreadsOf(rows: readonly Row[], tips: ReadonlyMap<string, string | null>): Spread[] {
  const subjects = subjectsIn(rows);
  return groups(rows, ({ standing }) => standing.branch).map(([branch, members]) => {
    const tip = tips.get(branch) ?? null;
    const spread = { applied: 0, failed: 0, 'not-yet': 0 };
    for (const { standing } of members) if (standing.progress) spread[standing.progress]++;
    return { branch, tip, subject: subjects.get(tip) ?? null, machines: members.length, ...spread };
  });
}

function causesOf(rows: readonly Row[]): Cause[] {
  return groups(rows, ({ standing }) => standing.cause).map(([cause, members]) => ({
    cause,
    hosts: members.map(({ host }) => host),
  }));
}

/** Newest first. A run that is dated in the future is counted, but does not lead for ever. */
function changesOf(rows: readonly Row[], now: number): Change[] {
  const tallies = new Map<string, { deed: Deed; at: number; rows: Set<Row>; counts: Map<string, number> }>();
  for (const row of rows) {
    for (const run of row.runs) {
      const name = changeIn(run);
      if (name === null) continue;
      const at = run.at === null || run.at > now + CLOCK_SLACK ? 0 : run.at;
      const tally = tallies.get(name) ?? { deed: run.deed, at, rows: new Set(), counts: new Map<string, number>() };
      tallies.set(name, at > tally.at ? { ...tally, deed: run.deed, at } : tally);
      tally.rows.add(row);
      for (const resource of run.changed) tally.counts.set(resource, (tally.counts.get(resource) ?? 0) + 1);
    }
  }
  const changes = [...tallies].map(([name, { deed, at, rows, counts }]) => {
    const resources = [...counts].sort(([, a], [, b]) => b - a).map(([resource]) => resource);
    return { name, deed, at, machines: rows.size, resources };
  });
  return changes.sort((a, b) => b.at - a.at);
}

export function summarise(machines: readonly Machine[], now: number): Summary {
  const placeOf = placesOf(machines);
  const tips = new Map<string, string | null>();
  const deeds = new Map<string, Deed>();
  const rows = machines.map((machine) => {
    const place = placeOf(machine);
    if (place) tips.set(place.branch, place.tip);
    return rowOf(machine, place, deeds);
  });
  const { compare } = new Intl.Collator('en', { numeric: true });
  rows.sort((a, b) => compare(a.host, b.host));
  return { rows, spreads: spreadsOf(rows, tips), causes: causesOf(rows), changes: changesOf(rows, now) };
}
