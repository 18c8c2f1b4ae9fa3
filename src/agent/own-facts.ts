// The facts that a machine with a node list signs, for `nodes update` and `diff --from`.
import type { EncAnswer } from '../code/classify/answer.js';
import type { Release } from '../code/source/source.js';
import { storedMembership } from '../code/source/with-source.js';
import { rejectionOf } from '../contract/hold.js';
import { NEVER_PUBLISHED_FACTS, type NodeDescription, type PublishedFacts } from '../contract/node.js';
import type { RunRecord } from '../contract/run-record.js';
import { dig, isMapping } from '../node-list/exports/facts.js';
import { OUT_OF_POOL } from '../node-list/exports/make-entry.js';
import type { SeenNode } from '../puppet/seen-node.js';
import type { Puppet } from '../puppet/setup.js';
import { currentRelease } from '../state/ledger/ledger.js';
import type { Ledger } from '../state/ledger/shape.js';
import { readLedger } from '../state/ledger/store.js';
import { readPin } from '../state/pin.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { writeAtomic } from '../system/files/files.js';
import { someOf } from '../system/text/text.js';
import { classifierOf, isInRepository } from './choose/classifier.js';
import { namesForPuppet } from './environment-link.js';
import type { Options } from './options.js';

const NEVER_PUBLISHED = [
  ...NEVER_PUBLISHED_FACTS.map((name) => `facts.${name}`),
  'trusted.extensions.pp_preshared_key',
];

interface Machine {
  puppet: Puppet;
  release?: Pick<Release, 'environment'>;
  answer?: EncAnswer;
}

export function descriptionOf(
  { certname, nodeName, facts, exact, trusted, serverFacts }: SeenNode,
  { puppet, release, answer }: Machine,
  options: Options<'node'>,
): NodeDescription {
  const [program = ''] = classifierOf(options.node, puppet);
  return {
    certname,
    nodeName: nodeName === certname ? undefined : nodeName,
    environment: release?.environment ?? null,
    // Facter's order changes from run to run. Inside a fact it stays, since a manifest can iterate over that.
    facts: Object.fromEntries(Object.entries(facts).sort(([a], [b]) => (a < b ? -1 : 1))),
    exact,
    trusted,
    serverFacts,
    classifier: answer ? { pathInRepository: isInRepository(program) ? program : null, answer: answer.text } : null,
  };
}

type OfRun = Pick<PublishedFacts, 'digest' | 'classifierBranch' | 'mayStay'>;

/** The text to sign. */
export function factsText({ classifier, ...node }: NodeDescription, ofRun: OfRun = {}): string {
  const published: PublishedFacts = structuredClone({
    ...node,
    classified: classifier !== null,
    at: new Date().toISOString(),
    ...ofRun,
  });
  for (const path of NEVER_PUBLISHED.map((name) => name.split('.'))) {
    const parent = dig(published, path.slice(0, -1));
    if (isMapping(parent)) delete parent[path.at(-1) ?? ''];
  }
  return JSON.stringify(published);
}

/** A no-op run counts, since that is how a site fills the list before it moves. A try of other code or facts does not. */
export function speaksForMachine(
  { trial, overrides }: RunRecord,
  { source, request }: Options<'source' | 'request'>,
): boolean {
  return !trial || !(overrides || source.tried || request.asked || request.refAsked);
}

/** One that has tried a newer commit in vain is not staying: it may need other machines' new exports to move. */
function mayStay(
  { wantedCommit, heldBack, noop }: RunRecord,
  commit: string,
  ledger: Ledger,
  { paths, policy, request }: Options<'paths' | 'policy' | 'request'>,
): boolean {
  const isHeld = Boolean(heldBack || (wantedCommit && rejectionOf(ledger, wantedCommit)));
  if (isHeld || (wantedCommit && wantedCommit !== commit && !noop)) return isHeld;
  const pin = readPin(paths);
  return pin ? pin.kind !== 'branch' : policy.window.length > 0 || request.ref !== undefined;
}

function warnIfPoolExports({ exportedTypes = [] }: SeenNode, options: Options<'paths' | 'source'>, emit: Emit): void {
  if (exportedTypes.length === 0 || !storedMembership(options)?.patterns) return;
  emit(
    'warning',
    `This machine is in a pool, so no other collects what it exports: ${someOf(exportedTypes)}.\n${OUT_OF_POOL}`,
  );
}

/** Keeps a run's facts for the next check-in. They name the commit that the machine is on, or else the one that it tried. */
export function keepFacts(
  seen: SeenNode,
  { run, release: tried, ...machine }: Machine & { run: RunRecord; release: Release },
  options: Options<'paths' | 'source' | 'request' | 'node' | 'policy'>,
  emit: Emit,
): void {
  if (!speaksForMachine(run, options)) return;
  const ledger = readLedger(options.paths);
  const release = currentRelease(ledger) ?? tried;
  const { branch, commit } = namesForPuppet(release);
  const facts = { ...seen.facts, papply: { branch, environment: release.environment, commit } };
  const node = descriptionOf({ ...seen, facts }, { ...machine, release }, options);
  warnIfPoolExports(seen, options, emit);
  const home = machine.answer?.home;
  const text = factsText(node, {
    digest: release.id === tried.id ? seen.digest : undefined,
    classifierBranch: home?.commit === release.commit ? undefined : home?.branch,
    mayStay: mayStay(run, release.commit, ledger, options) || undefined,
  });
  bestEffort('keep the facts', emit, () => writeAtomic(options.paths.facts, text));
}
