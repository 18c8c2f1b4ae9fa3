import { classifyFrom } from '../../../agent/choose/classifier.js';
import type { Options } from '../../../agent/options.js';
import type { EncAnswer } from '../../../code/classify/answer.js';
import { noRepo, originOf } from '../../../code/git/repository.js';
import type { Release } from '../../../code/source/source.js';
import type { Puppet } from '../../../puppet/setup.js';
import type { Paths } from '../../../state/paths.js';
import type { Io } from '../../../system/events.js';
import { currentOnDisk, storedClassifier } from './current.js';
import { fetchAside } from './fetched.js';

export type SubjectOptions = Options<
  'paths' | 'source' | 'request' | 'node' | 'layout' | 'puppet' | 'policy' | 'config'
>;

function namesOtherCode({ request, source, config }: SubjectOptions, current: Release | undefined): boolean {
  const repoAsked = config.file === null && source.repo !== undefined && !source.dir;
  if (repoAsked && current && current.url !== originOf(source)) return true;
  return Boolean(request.asked || request.refAsked || request.dirAsked);
}

/** The code that a question is about, and what this machine's classifier says. */
export async function codeFor(
  job: { puppet: Puppet; scratch: Paths; ownMachine: boolean },
  options: SubjectOptions,
  io: Io,
): Promise<{ release: Release; answer?: EncAnswer }> {
  const { paths } = options;
  const release = currentOnDisk(paths);
  if (namesOtherCode(options, release)) return fetchAside(job, options, io);
  if (!release) {
    if (!options.source.repo && !options.source.dir) throw noRepo();
    io.emit('notice', 'Nothing was applied here yet, so this is what a run would fetch.');
    return fetchAside(job, options, io);
  }
  if (!job.ownMachine) return { release };
  return { release, answer: (await classifyFrom(storedClassifier(release, paths), job.puppet, options, io)).node };
}
