import type { Refresh } from '../../../contract/run-record.js';

/** One parameter that differs. It has `from` and `to`, or a `diff`, or is `hidden`. */
export interface ParameterChange {
  parameter: string;
  /** For a source that is a folder, the file in it. For a Deferred value, the template that it reads. */
  path?: string;
  from?: unknown;
  to?: unknown;
  diff?: string;
  hidden?: true;
}

export interface ResourceChange {
  resource: string;
  /** Where the repository declares it. */
  file: string | null;
  line: number | null;
  /** For a fragment of a concat, the path of its file. */
  partOf?: string;
  changes: ParameterChange[];
}

export interface Removal extends ResourceChange {
  /** The resource that takes it off the machine, such as a folder that purges. With none, it stays there. */
  takenAwayBy: string | null;
}

/** How two catalogs of one node differ. */
export interface Differences {
  added: ResourceChange[];
  removed: Removal[];
  changed: ResourceChange[];
  refreshes: Refresh[];
}

export const NO_DIFFERENCES: Differences = { added: [], removed: [], changed: [], refreshes: [] };

export function anyIn({ added, removed, changed }: Differences): boolean {
  return added.length + removed.length + changed.length > 0;
}
