import { isDeepStrictEqual } from 'node:util';
import type { RunRecord } from '../contract/run-record.js';
import { isNoop } from '../puppet/agent-args.js';
import { confValue, type PuppetConf } from '../puppet/conf.js';
import { lastWholeRun } from '../state/history/store.js';
import type { ConfigFacts, Options, Restraints } from './options.js';

/** Whether a run does less than this machine's usual run, so that it says nothing of the machine's health. */
export function isTrial(asked: Restraints, { restraints: usual, scheduled }: ConfigFacts, conf: PuppetConf): boolean {
  if (scheduled) return false;
  const narrows = (name: 'tags' | 'skipTags'): boolean =>
    asked[name].length > 0 && !isDeepStrictEqual(new Set(asked[name]), new Set(usual[name]));
  return (isNoop(asked, conf) && !isNoop(usual, conf)) || narrows('tags') || narrows('skipTags');
}

/** The tags of a run, for its record. papply's settings rank above puppet.conf. */
export function tagsOf(asked: Restraints, conf: PuppetConf): Pick<RunRecord, 'tags' | 'skipTags'> {
  const inForce = (own: readonly string[], name: string): string[] =>
    own.length > 0 ? [...own] : (confValue(conf, name)?.match(/[^\s,]+/g) ?? []);
  return { tags: inForce(asked.tags, 'tags'), skipTags: inForce(asked.skipTags, 'skip_tags') };
}

/** On a machine whose usual runs are no-op, one that a flag takes to another branch is a trial too. */
export function looksElsewhere(run: RunRecord, { paths, config }: Options<'paths' | 'config'>): boolean {
  if (config.scheduled || run.branchFrom !== 'flag') return false;
  const last = lastWholeRun(paths);
  // Where the last run had a flag too, that may be how the machine's schedule names its branch.
  if (!last?.branch || last.branchFrom === 'flag') return false;
  return run.branch ? run.branch !== last.branch : run.environment !== last.environment;
}
