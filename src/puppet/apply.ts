import { copyFileSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Emit, Io } from '../system/events.js';
import { readIfExists, remove, writeAtomic } from '../system/files.js';
import { bestEffort, orUndefined } from '../system/passed-over.js';
import { shellQuote } from '../system/shell.js';
import { systemdIsRunning } from '../system/systemd.js';
import { type AgentOptions, agentArgs, failingCommand, isNoop, option, passedValue, reportArgs } from './agent-args.js';
import { confValue } from './conf.js';
import type { Launcher } from './launch.js';
import { type LayoutOptions, layoutArgs, type PublishedRelease } from './layout.js';
import type { Puppet } from './setup.js';
import { supervise } from './supervise.js';
import { type Applied, verdict } from './verdict.js';
import { type Workspace, withWorkspace } from './workspace.js';

export interface ApplyOptions extends AgentOptions {
  tags: readonly string[];
  skipTags: readonly string[];
  fact: Readonly<Record<string, string>>;
  timeout: number;
  rootless: boolean;
}

export interface ApplyJob {
  launcher: Launcher;
  code: PublishedRelease;
  layout: LayoutOptions;
  /** A file for Puppet to remove as it begins to apply. That shows even if papply is killed meanwhile. */
  untouched?: string;
  /** The classifier's answer. */
  node?: { text: string; hasClasses: boolean };
  /** Why this is a fallback. It becomes an error in the report. */
  reason?: string;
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
  const {
    launcher: { puppet },
    code,
    node,
    reason,
  } = job;
  const layout = layoutArgs(code, job.layout, node?.hasClasses ?? false, puppet);
  workspace.put('checkout.json', JSON.stringify(layout.checkout));
  if (node) workspace.put('node.yaml', node.text);
  const [prerun, postrun] = ['prerun_command', 'postrun_command'].map(
    (name) => passedValue(options.puppetArgs, name) ?? confValue(puppet.conf, name),
  );
  // With the sync, not even a power loss can bring the file back.
  const begin = `rm -f ${shellQuote(untouched)} && sync ${shellQuote(dirname(untouched))}`;
  return [
    ...agentArgs(puppet, options),
    ...['--write_catalog_summary', ...layout.args, ...factArgs(options.fact, code, workspace)],
    ...option('tags', options.tags.join(',') || undefined),
    ...option('skip_tags', options.skipTags.join(',') || undefined),
    ...options.puppetArgs,
    // Whoever asked for a no-op run must never get a real one.
    ...(isNoop(options, puppet.conf) ? ['--noop'] : []),
    ...reportArgs(puppet, options, job.preview ? 'preview' : 'real', workspace),
    ...option('node_terminus', node && 'papply'),
    ...option('prerun_command', prerun && !job.preview ? `${begin} && ${prerun}` : begin),
    ...option('postrun_command', reason && failingCommand(reason, workspace, postrun)),
    ...(job.preview ? previewArgs(puppet, workspace) : []),
    ...(layout.manifest ? [layout.manifest] : []),
  ];
}

/** Returns a function that puts classes.txt and resources.txt back as they are now. */
function snapshotCatalogSummary({ paths }: Puppet, emit: Emit): () => void {
  const saved = [paths.classfile, paths.resourcefile].map((file) => ({
    file,
    text: orUndefined(() => readIfExists(file)),
  }));
  return () => {
    for (const { file, text } of saved) {
      if (orUndefined(() => readIfExists(file)) !== text)
        bestEffort(`put ${file} back`, emit, () =>
          text === undefined ? remove(file) : writeAtomic(file, text, 0o640),
        );
    }
  };
}

/** Runs `puppet apply` on a checkout, as an agent would apply a catalog. */
export function apply(job: ApplyJob, options: ApplyOptions, io: Io): Promise<Applied> {
  return withWorkspace(job.launcher.workspace, async (workspace) => {
    const untouched = job.untouched ?? workspace.put('untouched', '');
    const args = argsFor(job, options, workspace, untouched);
    // The failing postrun command is only a way into the report. The user has been told the reason already.
    const isEcho = (text: string): boolean => Boolean(job.reason) && text.includes('command from postrun_command');
    const emit: Emit = (kind, text) => io.emit(isEcho(text) ? 'debug' : kind, text);
    const restore = snapshotCatalogSummary(job.launcher.puppet, emit);
    const hasBegun = (): boolean => !existsSync(untouched);
    const gently = !job.preview && !options.rootless && systemdIsRunning() ? { hasBegun } : undefined;
    const result = await supervise(
      { launcher: job.launcher, args, workspace, timeout: options.timeout, gently },
      { ...io, emit },
    );
    const applied = verdict({ ...result, began: hasBegun() }, job.code, job.reason !== undefined);
    if (!applied.touched) restore();
    return applied;
  });
}
