// Gathers what rules/run-scope.ts needs to tell a trial from a whole run.
import type { RunRecord } from '../contract/run-record.js';
import { isNoop } from '../puppet/agent-args.js';
import { confValue, type PuppetConf } from '../puppet/conf.js';
import { asksForCodeItWillNotApply, isScheduled, type Restraints, whyTrial } from '../rules/run-scope.js';
import { readFollowing } from '../state/evidence.js';
import { lastWholeRun } from '../state/history/store.js';
import type { Emit } from '../system/events.js';
import { keyOf } from '../system/hash.js';
import type { Options, RestraintSettings } from './options.js';

/** The tags of a run, for its record. papply's settings rank above puppet.conf. */
export function tagsOf(settings: RestraintSettings, conf: PuppetConf): Pick<RunRecord, 'tags' | 'skipTags'> {
  const inForce = (own: readonly string[], name: string): string[] =>
    own.length > 0 ? [...own] : (confValue(conf, name)?.match(/[^\s,]+/g) ?? []);
  return { tags: inForce(settings.tags, 'tags'), skipTags: inForce(settings.skipTags, 'skip_tags') };
}

/** What the record can say of a run's scope before it begins. */
export function scopeOf(
  { paths, source, puppet, policy, config }: Options<'paths' | 'source' | 'puppet' | 'policy' | 'config'>,
  conf: PuppetConf,
  emit?: Emit,
): Pick<RunRecord, 'trial' | 'overrides' | 'startedBy' | 'tags' | 'skipTags'> {
  const restraintsIn = (settings: RestraintSettings): Restraints => ({
    noop: isNoop(settings, conf),
    ...tagsOf(settings, conf),
  });
  const flags = Object.keys(config.overrides);
  const overrides = flags.length > 0 ? keyOf(config.overrides) : null;
  const { startedBy = null } = policy;
  const declaredUsual = Boolean(policy.scheduled || policy.rollBackFrom);
  const why = whyTrial(
    { ...restraintsIn(puppet), overrides, startedBy, declaredUsual, triesFolder: Boolean(source.tried) },
    {
      ...restraintsIn(config.restraints),
      configured: config.namesCode,
      lastScheduled: overrides ? lastWholeRun(paths, isScheduled) : undefined,
    },
  );
  if (why === 'overrides') {
    const meaning = 'A trial runs no health checks, and does not affect monitoring.';
    emit?.('notice', `This run is a trial, because of ${flags.join(', ')}.\n${meaning}`);
  }
  return { trial: why !== null, overrides, startedBy, ...tagsOf(puppet, conf) };
}

/** Whether a run is a trial, given the code that its record wants. */
export function isTrialWithCode(
  run: RunRecord,
  noop: boolean,
  options: Options<'paths' | 'request' | 'policy' | 'config'>,
): boolean {
  const { paths, request, policy, config } = options;
  const { ownCredentials } = config;
  if (run.trial || policy.scheduled || !(request.asked || request.refAsked || ownCredentials)) return run.trial;
  const usual = readFollowing(paths) ?? (config.namesCode ? { ...request.configured } : undefined);
  return asksForCodeItWillNotApply(run, { noop, ref: request.refAsked, ownCredentials }, usual);
}

/** Whether a trial checks out another tree than the machine's usual runs would. Nothing may ever fall back to that. */
export function triesOtherTree({ trial }: RunRecord, { source, config }: Options<'source' | 'config'>): boolean {
  const flags = ['--repo', '--subdir', '--puppetfile', '--config'];
  return Boolean(source.tried) || (trial && flags.some((flag) => flag in config.overrides));
}
