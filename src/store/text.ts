import type { CheckIn } from '../contract/check-in.js';

/** No string in JSON holds a bare line break, so this is found only between two runs. */
const BETWEEN_RUNS = '\n,';
const END = ']}\n';

/** Plain JSON, with the runs last and one a line. They are most of a store, and most readers want only the first few. */
export function checkInText({ runs, ...rest }: CheckIn): string {
  const list = runs.map((run) => JSON.stringify(run)).join(BETWEEN_RUNS);
  return `${JSON.stringify(rest).slice(0, -1)},"runs":[${list}${END}`;
}

/** The same JSON without the runs after the first `count`, or after the first one. A file that was cut short stays so. */
export function withFirstRuns(bytes: Buffer, count: number): string {
  let cut = bytes.indexOf(BETWEEN_RUNS);
  for (let kept = 1; kept < count && cut >= 0; kept++) cut = bytes.indexOf(BETWEEN_RUNS, cut + 1);
  const isWhole = bytes.subarray(-END.length).toString() === END;
  return cut >= 0 && isWhole ? bytes.toString('utf8', 0, cut) + END : bytes.toString();
}
