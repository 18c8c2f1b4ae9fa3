import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { EncAnswer } from '../../classify/answer.js';
import { type AskOptions, ask, type Classifier } from '../../classify/ask.js';
import type { Pin } from '../../contract/hold.js';
import { certnameOf, configuredClassifier, type Puppet } from '../../puppet/setup.js';
import { looksLikeCommit } from '../../repo/refs.js';
import type { Repository } from '../../repo/repository.js';
import type { BranchChoice } from '../../source/branches.js';
import { prepareRelease, type Release, type ReleaseOptions, reopenRelease } from '../../source/git-release.js';
import { locate, locateHere } from '../../source/git-resolve.js';
import { type KeptRelease, kept, readMemory, remember } from '../../state/memory.js';
import { asFailure, during, type Failure } from '../../system/failure.js';
import { passOver } from '../../system/passed-over.js';
import { isWebUrl } from '../../system/url.js';

export interface ClassificationOptions extends AskOptions, ReleaseOptions {
  enc?: string;
  certname?: string;
  asked?: BranchChoice;
  configured?: BranchChoice;
}

export interface Classification {
  node?: EncAnswer;
  /** Why a classifier inside the repository had to run from an old release. */
  problem?: Failure;
}

/** The release of the configured branch. With none configured, of the remote's HEAD, or else of the branch asked for. */
async function classifierRelease(repo: Repository, path: string, options: ClassificationOptions): Promise<Release> {
  const prepare = async (named: BranchChoice): Promise<Release> => {
    const target = await during('fetch', () => (options.offline ? locateHere(repo, named) : locate(repo, named)));
    return prepareRelease(repo, target, options, false);
  };
  if (options.configured || !options.asked) return prepare(options.configured ?? {});
  const head = await prepare({}).catch((error: unknown) => {
    if (!asFailure(error, 'fetch').noFallback) throw error;
  });
  return head && existsSync(join(head.dir, path)) ? head : prepare(options.asked);
}

/** The release that a rollback goes back to. Its own classifier is used, since the newer one may be what broke. */
async function rolledBackTo(
  repo: Repository,
  path: string,
  options: ClassificationOptions,
  pin: Pin | null,
): Promise<Release | undefined> {
  const ref = pin?.ref ?? '';
  const named = ({ commit, tag, url }: KeptRelease): boolean =>
    url === repo.url && (tag === ref || (looksLikeCommit(ref) && commit.startsWith(ref)));
  const applied = readMemory(repo.paths).applied.find(named);
  const release = applied && (await reopenRelease(repo, applied, options));
  return release && existsSync(join(release.dir, path)) ? release : undefined;
}

async function insideRepository(
  repo: Repository,
  path: string,
  options: ClassificationOptions,
): Promise<{ release: Release; problem?: Failure }> {
  try {
    const release = await classifierRelease(repo, path, options);
    remember(repo.paths, { classifier: kept(release, repo.url) }, repo.io.emit);
    return { release };
  } catch (error) {
    const problem = asFailure(error, 'fetch');
    const { classifier, applied } = readMemory(repo.paths);
    const last = [classifier, applied[0]].find((each) => each?.url === repo.url);
    const release = last && !problem.noFallback ? await reopenRelease(repo, last, options).catch(passOver) : undefined;
    if (!release) throw problem.with({ noFallback: true });
    return { release, problem };
  }
}

/** Asks the classifier about this machine, if there is one. Nothing may be applied without its answer. */
export async function classify(
  repo: Repository,
  { puppet, pin }: { puppet?: Puppet; pin: Pin | null },
  options: ClassificationOptions,
): Promise<Classification> {
  const { io } = repo;
  const [program, ...args] = options.enc ? [options.enc] : (puppet && configuredClassifier(puppet)) || [];
  if (!program) return {};

  let classifier: Classifier = isWebUrl(program) ? { url: program } : { program, args };
  let problem: Failure | undefined;
  if (!isWebUrl(program) && !isAbsolute(program)) {
    const release = await rolledBackTo(repo, program, options, pin);
    const inside = release ? { release } : await insideRepository(repo, program, options);
    const { dir, branch } = inside.release;
    classifier = { program: join(dir, program), args, cwd: dir, name: `${program} (on ${branch})` };
    problem = inside.problem;
  }
  const certname = options.certname ?? (puppet ? await certnameOf(puppet, io.signal) : hostname().toLowerCase());
  return { node: await ask(classifier, certname, options, io), problem };
}
