import { hostname } from 'node:os';
import type { EncAnswer } from '../../classify/answer.js';
import type { ApplyOptions } from '../../puppet/apply.js';
import type { Puppet } from '../../puppet/setup.js';
import type { Revision } from '../../source/git-resolve.js';
import { keyOf } from '../../system/hash.js';

export interface ShapeOptions extends ApplyOptions {
  repo?: string;
  puppetfile: string;
}

/** Arguments that change only what Puppet prints. */
const COSMETIC = /^--(no-)?(show_diff|verbose|debug|trace|summarize|evaltrace|noop)$/;

/** Stands for a commit together with every setting that shapes its catalog. */
export function changeKey(
  target: Omit<Revision, 'found'>,
  node: EncAnswer | undefined,
  puppet: Puppet,
  options: ShapeOptions,
): string {
  const { repo, subdir, manifest, modulepath, hieraConfig, puppetfile, puppetdb, certname, tags, skipTags } = options;
  return keyOf(
    [repo, target.branch, target.environment, target.commit, node?.text, certname ?? hostname()],
    [subdir, manifest, modulepath, hieraConfig, puppetfile, puppetdb, tags, skipTags],
    [Object.entries(options.fact).sort(), options.puppetArgs.filter((word) => !COSMETIC.test(word))],
    [puppet.placeArgs, puppet.conf],
  );
}
