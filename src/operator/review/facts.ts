import { classifyFrom } from '../../agent/choose/classifier.js';
import { linkEnvironment } from '../../agent/environment-link.js';
import type { Options } from '../../agent/options.js';
import { descriptionOf, factsText } from '../../agent/own-facts.js';
import { withScratchState } from '../../agent/scratch.js';
import type { EncAnswer } from '../../code/classify/answer.js';
import { hasSource } from '../../code/git/repository.js';
import type { Release } from '../../code/source/source.js';
import type { NodeDescription } from '../../contract/node.js';
import { ownIdentity } from '../../node-list/key-file.js';
import { signJson } from '../../node-list/signing.js';
import { describeMachine } from '../../puppet/describe.js';
import { loadPuppet, type Puppet } from '../../puppet/setup.js';
import { checkState } from '../../state/directories.js';
import type { Io } from '../../system/events.js';
import { Failure, usage } from '../../system/failure.js';
import { readIfExists } from '../../system/files/files.js';
import { requireRoot } from '../../system/files/ownership.js';
import { didYouMean } from '../../system/text/text.js';
import { type CodeOptions, codeFor, currentOnDisk } from './question/code.js';

interface MachineJob {
  puppet: Puppet;
  release?: Release;
  answer?: EncAnswer;
  /** A private folder that is removed afterwards. */
  scratch: string;
}

/** This machine, as a run of `release` would see it. */
export async function describeOwnNode(
  { puppet, release, answer, scratch }: MachineJob,
  options: Options<'node' | 'layout' | 'puppet'>,
  io: Io,
): Promise<NodeDescription> {
  const { layout } = options;
  const code = release && linkEnvironment(release, layout, `${scratch}/fact-environments`);
  const job = { puppet, code, layout, workspace: `${scratch}/facts` };
  return descriptionOf(await describeMachine(job, options.puppet, io), { puppet, release, answer }, options);
}

function refuseWithoutRepo(path: string): never {
  throw usage(`The classifier ${path} is in the repository, and none is set.`, 'Name it with --repo.');
}

/** What `papply facts` prints. It takes no lock, and leaves every file as it was. */
export async function ownFacts(options: CodeOptions, io: Io): Promise<NodeDescription> {
  const { paths, source, request } = options;
  requireRoot(options.policy);
  checkState(paths);
  const puppet = await loadPuppet(options.puppet, paths, io);
  return withScratchState(paths, io.emit, async (scratch) => {
    const machine = { puppet, scratch: scratch.stateDir };
    if (hasSource(source) || request.asked || currentOnDisk(paths)) {
      const code = await codeFor({ puppet, scratch, ownMachine: true }, options, io);
      return describeOwnNode({ ...machine, ...code }, options, io);
    }
    io.emit('warning', 'No repository is set, so the facts of your modules and the papply fact are missing.');
    const { node: answer } = await classifyFrom(refuseWithoutRepo, puppet, options, io);
    return describeOwnNode({ ...machine, answer }, options, io);
  });
}

/** What `facts --signed` prints: what the last run left for the store, or before any run, the facts of now. */
export async function ownSignedFacts(options: CodeOptions, io: Io): Promise<{ signed: string }> {
  requireRoot(options.policy);
  const { keyFile } = options.source;
  const identity = ownIdentity(keyFile);
  if (!identity) throw usage(`This machine has no key at ${keyFile}.`, 'Make one with "papply nodes key".');
  return {
    signed: await signJson(readIfExists(options.paths.facts) ?? factsText(await ownFacts(options, io)), identity),
  };
}

/** One fact, or a part of one, by a name such as `os.release.major`. A key may have dots of its own, as `eth0.100` has. */
export function factNamed(name: string, whole: unknown, above = ''): unknown {
  const parts = new Map(Object.entries(typeof whole === 'object' && whole !== null ? whole : {}));
  if (parts.has(name)) return parts.get(name);
  const key = [...parts.keys()]
    .filter((each) => name.startsWith(`${each}.`))
    .sort((a, b) => b.length - a.length)
    .at(0);
  if (key !== undefined) return factNamed(name.slice(key.length + 1), parts.get(key), `${above}${key}.`);
  throw new Failure('compile', `This machine has no fact "${above}${name}".`, {
    hint: didYouMean(name.split('.')[0] ?? name, parts.keys()) ?? '"papply facts" prints them all.',
  });
}
