import type { Deed, Fact, Row, Run, Standing, Time } from './row.js';

type PackedRun = [deed: number, changed: number[], at: Time, times?: number, id?: string | null];
type PackedRow = [host: string, standing: number, facts: number, activeAt: Time, checkedInAt: Time, runs: PackedRun[]];

/** The rows as the page carries them. What machines have in common is there once, and a row has its index. */
export interface Packed {
  standings: Standing[];
  facts: Fact[][];
  deeds: Deed[];
  names: string[];
  rows: PackedRow[];
}

/** Gives a function that returns a value's index in `values`, and adds it if none there has its key. */
function poolIn<T>(values: T[], keyOf: (value: T) => unknown = (value) => value): (value: T) => number {
  const indexes = new Map<unknown, number>();
  return (value) => {
    const key = keyOf(value);
    const index = indexes.get(key) ?? values.push(value) - 1;
    indexes.set(key, index);
    return index;
  };
}

export function pack(rows: readonly Row[]): Packed {
  const packed: Packed = { standings: [], facts: [], deeds: [], names: [], rows: [] };
  const [standingIndex, factsIndex] = [poolIn(packed.standings, JSON.stringify), poolIn(packed.facts, JSON.stringify)];
  const [deedIndex, nameIndex] = [poolIn(packed.deeds), poolIn(packed.names)];
  const packRun = ({ deed, changed, at, times, id }: Run): PackedRun =>
    times === 1 && id === null
      ? [deedIndex(deed), changed.map(nameIndex), at]
      : [deedIndex(deed), changed.map(nameIndex), at, times, id];
  for (const { host, standing, facts, activeAt, checkedInAt, runs } of rows)
    packed.rows.push([host, standingIndex(standing), factsIndex(facts), activeAt, checkedInAt, runs.map(packRun)]);
  return packed;
}

export function unpack({ standings, facts, deeds, names, rows }: Packed): Row[] {
  const unpackRun = ([deedIndex, changed, at, times = 1, id = null]: PackedRun): Run => ({
    deed: deeds[deedIndex] as Deed,
    changed: changed.map((nameIndex) => names[nameIndex] as string),
    at,
    times,
    id,
  });
  return rows.map(([host, standingIndex, factsIndex, activeAt, checkedInAt, runs]) => ({
    host,
    standing: standings[standingIndex] as Standing,
    facts: facts[factsIndex] as Fact[],
    activeAt,
    checkedInAt,
    runs: runs.map(unpackRun),
  }));
}
