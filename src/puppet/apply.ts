import { copyFileSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Change } from '../contract/run-record.js';
import type { OpenSecret } from '../node-list/keyring.js';
import type { Paths } from '../state/paths.js';
import { bestEffort } from '../system/best-effort.js';
import type { Emit, Io } from '../system/events.js';
import { remove, tryRead, writeAtomic } from '../system/files/files.js';
import { shellQuote } from '../system/process/shell.js';
import { systemdIsRunning } from '../system/process/systemd.js';
import { type AgentOptions, agentArgs, failingCommand, isNoop, option, passedValue, reportArgs } from './agent-args.js';
import { collectorsFailure, guardCollectors, whyNoExports } from './collectors.js';
import { lineAtFault } from './compile-failure.js';
import { confValue } from './conf.js';
import { askForInventory, readAskedFacts } from './inventory.js';
import type { Launcher } from './launch.js';
import { type LayoutOptions, layoutArgs, type PublishedRelease } from './layout.js';
import type { ListLink } from './list-link.js';
import { changeText, PuppetLog } from './log.js';
import { asInRepository, inLocations, type Rewrite } from './repository-paths.js';
import { readSeenNode } from './seen-node.js';
import type { Puppet } from './setup.js';
import { withSockets } from './socket.js';
import { type ReportExtract, supervise } from './supervise.js';
import { type Applied, verdict } from './verdict.js';
import { type Workspace, withWorkspace } from './workspace.js';

export interface ApplyOptions extends AgentOptions {
  tags: readonly string[];
  skipTags: readonly string[];
  fact: Readonly<Record<string, string>>;
  checkInFacts: readonly string[];
  timeout: number;
  rootless: boolean;
  paths: Paths;
}

export interface ApplyJob {
  launcher: Launcher;
  code: PublishedRelease;
  layout: LayoutOptions;
  /** A file for Puppet to remove as it begins to apply. That shows even if papply is killed meanwhile. */
  untouched?: string;
  /** Whether that must show even after a power loss. */
  durable?: boolean;
  /** Whether a pin chose this very commit. */
  pinned?: boolean;
  /** The classifier's answer. */
  node?: { text: string; hasClasses: boolean };
  openSecret: OpenSecret;
  /** Set on a machine that has a node list. */
  list?: ListLink;
  /** Lets the first run that collects from that list delete what it lacks. */
  ignoreLosses?: boolean;
  /** Why this is a fallback. It becomes an error in the report. */
  reason?: string;
  /** It is not the machine's usual run. */
  trial?: boolean;
  /** A no-op run with diffs that leaves the agent's state alone. */
  preview?: boolean;
}

/** Puppet writes its files into the workspace, starting from copies of those that it also reads. */
function previewArgs({ paths }: Puppet, { dir }: Workspace): string[] {
  for (const name of ['statefile', 'transactionstorefile'] as const)
    if (existsSync(paths[name])) copyFileSync(paths[name], join(dir, name));
  const files = ['statefile', 'transactionstorefile', 'lastrunfile', 'lastrunreport', 'classfile', 'resourcefile'];
  return [
    ...['--noop', '--show_diff'],
    ...files.flatMap((name) => option(name, join(dir, name))),
    ...option('postrun_command', ''),
  ];
}

/** The argument that gives Puppet the `papply` fact, and those of the settings. */
export function factArgs(fact: ApplyOptions['fact'], code: PublishedRelease | undefined, { put }: Workspace): string[] {
  const papply = code && { branch: code.branch, environment: code.environment, commit: code.commit };
  // A file, because FACTER_ variables would reach every command that Puppet runs.
  return option('pluginfactdest', dirname(put('facts/papply.json', JSON.stringify({ ...fact, papply }))));
}

function argsFor(job: ApplyJob, options: ApplyOptions, workspace: Workspace, untouched: string): string[] {
  const { code, node, reason } = job;
  const { puppet } = job.launcher;
  const layout = layoutArgs(code, job.layout, node?.hasClasses ?? false, puppet);
  workspace.put('checkout.json', JSON.stringify(layout.checkout));
  guardCollectors(puppet, options, job, workspace);
  askForInventory(workspace, options.checkInFacts);
  if (job.list) workspace.put('node-list.json', JSON.stringify(job.list));
  if (node) workspace.put('node.yaml', node.text);
  const [prerun, postrun] = ['prerun_command', 'postrun_command'].map(
    (name) => passedValue(options.puppetArgs, name) ?? confValue(puppet.conf, name),
  );
  const begin = `rm -f ${shellQuote(untouched)}${job.durable ? ` && sync ${shellQuote(dirname(untouched))}` : ''}`;
  return [
    ...agentArgs(puppet, options),
    ...['--write_catalog_summary', ...layout.args, ...factArgs(options.fact, code, workspace)],
    ...option('tags', options.tags.join(',') || undefined),
    ...option('skip_tags', options.skipTags.join(',') || undefined),
    ...options.puppetArgs,
    // Whoever asked for a no-op run must never get a real one.
    ...(isNoop(options, puppet.conf) ? ['--noop'] : []),
    ...reportArgs(puppet, options, workspace),
    ...option('node_terminus', node && 'papply'),
    ...option('prerun_command', prerun && !job.preview ? `${begin} && ${prerun}` : begin),
    ...option('postrun_command', reason && failingCommand(reason, workspace, postrun)),
    ...(job.preview ? previewArgs(puppet, workspace) : []),
    ...(layout.manifest ? [layout.manifest] : []),
  ];
}

/** Returns a function that puts classes.txt and resources.txt back as they are now. */
function snapshotCatalogSummary({ paths }: Puppet, emit: Emit): () => void {
  const saved = [paths.classfile, paths.resourcefile].map((file) => ({ file, text: tryRead(file) }));
  return () => {
    for (const { file, text } of saved) {
      if (tryRead(file) === text) continue;
      bestEffort(`put ${file} back`, emit, () => (text === undefined ? remove(file) : writeAtomic(file, text, 0o640)));
    }
  };
}

/** Gives each place in the code as the repository has it, as the log does. */
function withLocations(extract: ReportExtract, inRepository: Rewrite): ReportExtract {
  const rewrite = inLocations(inRepository);
  const placed = <T extends Pick<Change, 'declaredAt'>>(each: T): T =>
    each.declaredAt ? { ...each, declaredAt: inRepository(each.declaredAt) } : each;
  const changes = extract.changes.map((change) =>
    placed(change.status === 'failure' ? { ...change, message: rewrite(change.message) } : change),
  );
  return { ...extract, changes, refreshes: extract.refreshes.map(placed), errors: extract.errors.map(rewrite) };
}

/** How the log names the failures that a plan lists. */
function listedFailures(extract: ReportExtract | undefined): string[] {
  return extract?.changes.filter(({ status }) => status === 'failure').map(changeText) ?? [];
}

/** A run ends with one failure: the wanted commit's, unless the fallback is cut short. This logs the other. */
function logOtherFailure(reason: string, { failure, touched }: Applied, emit: Emit): void {
  if (failure?.noFallback) emit('error', reason);
  else if (failure && !touched) {
    const cause = (message: string): string => message.replace(/^.*?: /, '');
    const why = cause(failure.message) === cause(reason) ? ', for the same reason.' : `. ${failure.message}`;
    emit('warning', `The fallback cannot be applied either${why}`);
  }
}

/** Runs `puppet apply` on a checkout, as an agent would apply a catalog. */
export function apply(job: ApplyJob, options: ApplyOptions, io: Io): Promise<Applied> {
  const { launcher, code, pinned, reason, preview } = job;
  return withWorkspace(launcher.workspace, preview ? 'plan' : 'run', async (workspace) => {
    const untouched = job.untouched ?? workspace.put('untouched', '');
    const args = argsFor(job, options, workspace, untouched);
    const inRepository = asInRepository(code, job.layout);
    const rewrite = inLocations(inRepository);
    // A fallback's failing postrun command is only a way into the report. The run ends with the reason anyway.
    const mutes = reason && 'command from postrun_command';
    const log = new PuppetLog(io.emit, {
      rewrite,
      mutes,
      holdsAll: preview && !options.verbose,
      whyNoExports: whyNoExports(job.list),
    });
    const restore = snapshotCatalogSummary(launcher.puppet, io.emit);
    const hasBegun = (): boolean => !existsSync(untouched);
    const graceful = !preview && !options.rootless && systemdIsRunning() ? { hasBegun } : undefined;
    const invocation = { launcher, args, workspace, log, timeout: options.timeout, graceful };
    const result = await withSockets(workspace, job, async (refusal) => ({
      ...(await supervise(invocation, io)),
      refusal: refusal(),
    }));

    const extract = result.extract && withLocations(result.extract, inRepository);
    const stopped = result.stopped ?? collectorsFailure(workspace, inRepository, job.list);
    const ending = { ...result, stopped, extract, errors: log.errors, unlabelled: log.unlabelled, began: hasBegun() };
    const kind = { isFallback: reason !== undefined, isPlan: preview };
    const { cause, ...applied } = verdict(ending, { ...code, inRepository, pinned }, kind);
    log.end([...(cause ? [cause] : []), ...(preview ? listedFailures(applied.extract) : [])]);
    const line = cause && applied.failure?.stage === 'compile' && lineAtFault({ ...code, inRepository }, cause);
    if (line) io.emit('code', line);
    if (reason) logOtherFailure(reason, applied, io.emit);
    if (!applied.touched) restore();
    return { ...applied, seen: readSeenNode(workspace), facts: readAskedFacts(workspace) };
  });
}
