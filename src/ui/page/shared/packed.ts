import type { Fact, Row, RowRun, RowState, RunGroup, Time } from './row.js';

type PackedRun = [group: number, changed: number[], at: Time, times?: number, id?: string | null];
type PackedRow = [host: string, rowState: number, facts: number, activeAt: Time, checkedInAt: Time, runs: PackedRun[]];

/** The rows as the page carries them. What machines have in common is there once, and a row has its index. */
export interface Packed {
  states: RowState[];
  facts: Fact[][];
  groups: RunGroup[];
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
  const packed: Packed = { states: [], facts: [], groups: [], names: [], rows: [] };
  const [stateIndex, factsIndex] = [poolIn(packed.states, JSON.stringify), poolIn(packed.facts, JSON.stringify)];
  const [groupIndex, nameIndex] = [poolIn(packed.groups), poolIn(packed.names)];
  const packRun = ({ group, changed, at, times, id }: RowRun): PackedRun =>
    times === 1 && id === null
      ? [groupIndex(group), changed.map(nameIndex), at]
      : [groupIndex(group), changed.map(nameIndex), at, times, id];
  for (const { host, rowState, facts, activeAt, checkedInAt, runs } of rows)
    packed.rows.push([host, stateIndex(rowState), factsIndex(facts), activeAt, checkedInAt, runs.map(packRun)]);
  return packed;
}

export function unpack({ states, facts, groups, names, rows }: Packed): Row[] {
  const unpackRun = ([groupIndex, changed, at, times = 1, id = null]: PackedRun): RowRun => ({
    group: groups[groupIndex] as RunGroup,
    changed: changed.map((nameIndex) => names[nameIndex] as string),
    at,
    times,
    id,
  });
  return rows.map(([host, stateIndex, factsIndex, activeAt, checkedInAt, runs]) => ({
    host,
    rowState: states[stateIndex] as RowState,
    facts: facts[factsIndex] as Fact[],
    activeAt,
    checkedInAt,
    runs: runs.map(unpackRun),
  }));
}
