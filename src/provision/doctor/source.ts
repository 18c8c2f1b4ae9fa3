import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { ChooseOptions } from '../../agent/choose/choose.js';
import { classify } from '../../agent/choose/classifier.js';
import { find, pinnedWish, unpinnedWish } from '../../agent/choose/request.js';
import type { EncAnswer } from '../../classify/answer.js';
import { describeHold } from '../../contract/hold.js';
import { environmentDir, type LayoutOptions, layoutArgs } from '../../puppet/layout.js';
import { configuredClassifier, type Puppet } from '../../puppet/setup.js';
import { needsInstall } from '../../release/puppetfile.js';
import { requireR10k } from '../../release/r10k.js';
import { tryGit } from '../../repo/git.js';
import { mirrorOf } from '../../repo/mirror.js';
import { type Repository, withRepository } from '../../repo/repository.js';
import { signaturesRequired } from '../../repo/signature.js';
import { prepareRelease, type Release } from '../../source/git-release.js';
import type { Paths } from '../../state/paths.js';
import { readPin } from '../../state/pin.js';
import type { Io } from '../../system/events.js';
import { remove } from '../../system/files.js';
import { shortCommit } from '../../system/text.js';
import { isWebUrl } from '../../system/url.js';
import { anyFailed, ok, skipped, trying, type Verdict, warning } from './finding.js';

export interface SourceOptions extends ChooseOptions, LayoutOptions {}

export interface SourceReport {
  remote: Verdict[];
  classifier: Verdict[];
  branch: Verdict[];
  /** In the scratch state. */
  release?: Release;
}

/** What goes from one of these checks to the next. */
interface Trial extends Pick<SourceReport, 'release'> {
  repo: Repository;
  puppet?: Puppet;
  /** The machine's own, with its real state directory. */
  options: SourceOptions;
  node?: EncAnswer;
}

const CHOSEN_BY = { flag: 'a flag', pin: 'the pin', enc: 'the classifier', config: 'the config', default: 'HEAD' };

/** Modules are not installed: r10k would take minutes with no cache. */
const lightly = (options: SourceOptions): SourceOptions => ({ ...options, offline: false, puppetfile: 'never' });

/** Reads the real cache in place, so that only what is new is downloaded. */
async function borrowCache({ repo, options }: Trial): Promise<void> {
  const real = mirrorOf(options.paths.mirrors, repo.url);
  if (!existsSync(real)) return;
  const args = ['clone', '--quiet', '--mirror', '--shared', '--template=', '--', real, repo.mirror];
  if (!(await tryGit(args, { io: repo.io })).ok) remove(repo.mirror);
}

async function checkRemote({ repo }: Trial): Promise<Verdict> {
  repo.io.emit('step', `Asking ${repo.url}`);
  const { size } = (await repo.list('all')).branches;
  return ok(`${repo.url} answers, and has ${size} ${size === 1 ? 'branch' : 'branches'}`);
}

async function checkClassifier(trial: Trial, reachable: boolean): Promise<Verdict> {
  const { repo, puppet, options } = trial;
  const name = options.enc ?? (puppet && configuredClassifier(puppet)?.[0]);
  if (!name) return ok('None is set');
  if (!reachable && !isWebUrl(name) && !isAbsolute(name)) return skipped(`${name} is in the repository.`);
  trial.node = (await classify(repo, { puppet, pin: null }, lightly(options))).node;
  const environment = trial.node?.environment;
  return ok(`${name} answers, and names ${environment ? `the environment ${environment}` : 'no environment'}`);
}

async function checkBranch(trial: Trial): Promise<Verdict[]> {
  const { repo, options, node } = trial;
  repo.io.emit('step', `Fetching ${repo.url}`);
  const pin = readPin(options.paths);
  const usual = unpinnedWish(options, node);
  // As with `fetch`, what is asked for by name is what gets checked.
  const wish = pin && !options.asked && !options.refAsked ? await pinnedWish(repo, pin, usual, false) : usual;
  const release = await prepareRelease(repo, await find(repo, wish, false), lightly(options), false);
  trial.release = release;
  layoutArgs({ ...release, environmentsDir: repo.paths.environments }, options, node?.hasClasses ?? false);
  if (needsInstall(environmentDir(release, options), options.puppetfile)) requireR10k();

  const { branch, commit, environment } = release;
  const signed = signaturesRequired(options) ? ', signed,' : '';
  const found = `${branch} at ${shortCommit(commit)}${signed} is the environment ${environment} (from ${CHOSEN_BY[wish.from]})`;
  if (!pin) return [ok(found)];
  const pinned = `This machine is pinned to ${pin.ref} (${describeHold(pin)}).`;
  return [ok(found), warning(pinned, 'To follow its usual branch again:', 'papply unpin')];
}

/** Goes the way of a run up to the checkout, with `scratch` as the state directory. */
export async function checkSource(
  puppet: Puppet | undefined,
  options: SourceOptions,
  scratch: Paths,
  io: Io,
): Promise<SourceReport> {
  const strangers: Verdict[] = [];
  // A run's notices would speak of the scratch state as if it were kept.
  const emit: Io['emit'] = (kind, text) => {
    if (kind === 'step' || kind === 'debug') return io.emit(kind, text);
    const [, host, key] = /^First contact with (\S+): its host key (\(.*?\))/.exec(text) ?? [];
    const hint = 'A run will trust the first key that it sees. To be sure of the server, set known-hosts.';
    if (host) strangers.push(warning(`The host key of ${host} ${key} is not on file yet.`, hint));
  };
  const report = await withRepository({ ...options, paths: scratch }, { ...io, emit }, async (repo) => {
    const trial: Trial = { repo, puppet, options };
    const remote = await trying(() => borrowCache(trial).then(() => checkRemote(trial)));
    const classifier = await trying(() => checkClassifier(trial, !anyFailed(remote)));
    const blocker = anyFailed(remote) ? 'the remote' : anyFailed(classifier) && "the classifier's answer";
    const branch = blocker ? [skipped(`It needs ${blocker}.`)] : await trying(() => checkBranch(trial));
    return { remote, classifier, branch, release: trial.release };
  });
  return { ...report, remote: [...report.remote, ...strangers] };
}
