import type { ReadRecord } from '../../contract/run-record.js';
import { DEFAULT_BRANCH } from '../../node-list/list.js';
import { Failure } from '../../system/failure.js';
import { MAX_NAME_LENGTH } from '../../system/files/files.js';
import { clip, didYouMean, someOf } from '../../system/text/text.js';
import { fitsInCache, MAX_REF_PART_LENGTH, type Refs } from '../git/refs.js';

/** With neither, the remote's HEAD is meant. */
export interface BranchChoice {
  branch?: string;
  environment?: string;
}

interface BranchOptions {
  url: string;
  /** Environment to branch. */
  environments: Readonly<Record<string, string>>;
  nodes?: string;
}

/** A name as Puppet accepts it for an environment, made as r10k makes it. */
export function environmentName(name: string): string {
  return name.replace(/\W/gu, '_');
}

export function environmentOf(branch: string, { environments }: Pick<BranchOptions, 'environments'>): string {
  return Object.keys(environments).find((name) => environments[name] === branch) ?? environmentName(branch);
}

/** The code that was asked for is missing or in doubt. The fallback would only hide that. */
export function badRequest(message: string, hint: string, kind?: 'no-such-code'): Failure {
  return new Failure('fetch', message, { kind, hint, noFallback: true });
}

function missing(message: string, name: string, refs: Refs): Failure {
  const names = [...refs.branches.keys()];
  const tagged = refs.tags.has(name) ? `"${name}" is a tag: use --ref.` : undefined;
  const listed = names.length > 0 ? `It has: ${someOf(names)}.` : 'It has no branches at all: push one first.';
  return badRequest(message, tagged ?? didYouMean(name, names) ?? listed, 'no-such-code');
}

function branchFor(environment: string, refs: Refs, { url, environments }: BranchOptions): string {
  const mapped = Object.hasOwn(environments, environment) ? environments[environment] : undefined;
  if (mapped) return mapped;
  if (refs.branches.has(environment)) return environment;
  const [first, ...others] = [...refs.branches.keys()].filter((branch) => environmentName(branch) === environment);
  if (!first) throw missing(`${url} has no branch for the environment "${environment}".`, environment, refs);
  if (others.length === 0) return first;
  const names = [first, ...others].map((name) => `"${name}"`).join(' and ');
  const hint = 'Choose one with --branch, or map it under "environments" in the config file.';
  throw badRequest(`The environment "${environment}" could be any of the branches ${names}.`, hint);
}

/** A server can hold a name that is too long for a file here. */
export function refuseOverlong(kind: 'branch' | 'tag', name: string): void {
  if (fitsInCache(name)) return;
  const message = `The name of the ${kind} "${clip(name, 60)}" is too long: git stores at most ${MAX_REF_PART_LENGTH} bytes between slashes.`;
  throw badRequest(message, `Give the ${kind} a shorter name.`);
}

/** As an environment it would be an empty one, and a classifier's classes would purge by it. */
export function refuseNodeList(branch: string, { nodes }: Pick<BranchOptions, 'nodes'>): void {
  if (branch === nodes || branch === DEFAULT_BRANCH)
    throw badRequest(
      `The branch "${branch}" holds the node list, and no code.`,
      'Name another branch.',
      'no-such-code',
    );
}

function usableEnvironment(name: string): string {
  if (name.length <= MAX_NAME_LENGTH) return name;
  const message = `The environment "${clip(name, 60)}" has ${name.length} characters, and the name of its folder can have ${MAX_NAME_LENGTH}.`;
  const hint = 'Give the branch a shorter name, or map a short one to it under "environments" in the config file.';
  throw badRequest(message, hint);
}

/** The branch and environment that are meant. It never guesses: anything in doubt is an error. */
export function chooseBranch(
  named: BranchChoice,
  refs: Refs,
  options: BranchOptions,
): Required<BranchChoice> & { tip: string } {
  const branch = named.branch ?? (named.environment ? branchFor(named.environment, refs, options) : refs.head);
  if (!branch) {
    if (refs.branches.size === 0)
      throw badRequest(`${options.url} has no branches yet.`, 'Push your Puppet code to it first.', 'no-such-code');
    const names = someOf([...refs.branches.keys()]);
    throw badRequest(`The HEAD of ${options.url} names no branch.`, `Name one with --branch. Its branches: ${names}.`);
  }
  refuseNodeList(branch, options);
  const tip = refs.branches.get(branch);
  if (!tip) throw missing(`${options.url} has no branch "${branch}".`, branch, refs);
  refuseOverlong('branch', branch);
  const environment = named.environment ? environmentName(named.environment) : environmentOf(branch, options);
  return { branch, tip, environment: usableEnvironment(environment) };
}

/** A branch is planned under its own environment's name, which it will not have once it is merged. `own` is the machine's. */
export function environmentNotice(
  { environment, outcome }: ReadRecord,
  asked: { branch?: string; environment?: string } | undefined,
  own: string | null | undefined,
): string | undefined {
  if (outcome !== 'pending' || !asked?.branch || asked.environment || !own || own === environment) return undefined;
  const cause = `Anything that uses $environment shows as a change, since it is ${environment} in this plan and ${own} on this machine.`;
  return `${cause}\nTo see only what a merge would change, add: --environment ${own}`;
}
