import { isDeepStrictEqual } from 'node:util';
import type { RunRecord } from '../contract/run-record.js';
import { isNoop } from '../puppet/agent-args.js';
import type { PuppetConf } from '../puppet/conf.js';
import { lastWholeRun } from '../state/history/store.js';
import type { ConfigFacts, Options, Restraints } from './options.js';

/** Whether a run does less than this machine's usual run, so that it says nothing of the machine's health. */
export function isTrial(asked: Restraints, { restraints: usual, scheduled }: ConfigFacts, conf: PuppetConf): boolean {
  if (scheduled) return false;
  const narrows = (name: 'tags' | 'skipTags'): boolean =>
    asked[name].length > 0 && !isDeepStrictEqual(new Set(asked[name]), new Set(usual[name]));
  return (isNoop(asked, conf) && !isNoop(usual, conf)) || narrows('tags') || narrows('skipTags');
}

/** On a machine whose usual runs are no-op, one that a flag takes to another branch is a trial too. */
export function looksElsewhere(run: RunRecord, { paths, config }: Options<'paths' | 'config'>): boolean {
  if (config.scheduled || run.branchFrom !== 'flag') return false;
  const last = lastWholeRun(paths);
  // Where the last run had a flag too, that may be how the machine's schedule names its branch.
  if (!last?.branch || last.branchFrom === 'flag') return false;
  return run.branch ? run.branch !== last.branch : run.environment !== last.environment;
}
