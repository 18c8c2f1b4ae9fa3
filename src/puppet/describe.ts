import { join } from 'node:path';
import type { Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { ensureDir } from '../system/files/files.js';
import { exec } from '../system/process/process.js';
import { shellJoin } from '../system/process/shell.js';
import { lastLines } from '../system/text/text.js';
import { formatDuration } from '../system/time/duration.js';
import { agentArgs, isNoop, option, reportArgs } from './agent-args.js';
import { type ApplyOptions, factArgs } from './apply.js';
import { type Install, puppetEnvironment } from './install.js';
import { type LayoutOptions, layoutArgs, type PublishedRelease } from './layout.js';
import { readSeenNode, type SeenNode } from './seen-node.js';
import type { Puppet } from './setup.js';
import { unsupportedPuppet, type Workspace, withWorkspace } from './workspace.js';

interface DescribeJob {
  puppet: Puppet;
  /** The code whose modules have facts of their own, if there is any. */
  code?: PublishedRelease;
  layout: LayoutOptions;
  /** A private folder to make, and to remove again. */
  workspace: string;
}

function codeArgs({ puppet, code, layout }: DescribeJob, { dir }: Workspace): string[] {
  if (code) return layoutArgs(code, layout, true, puppet).args;
  ensureDir(join(dir, 'environments/production'));
  return ['--environmentpath', join(dir, 'environments'), '--environment', 'production'];
}

function argsFor(job: DescribeJob, options: ApplyOptions, workspace: Workspace): string[] {
  const { puppet, code } = job;
  return [
    ...['apply', ...agentArgs(puppet, options), ...codeArgs(job, workspace)],
    ...[...factArgs(options.fact, code, workspace), ...options.puppetArgs],
    ...(isNoop(options, puppet.conf) ? ['--noop'] : []),
    ...reportArgs(puppet, options, workspace),
    // Were ruby/required/describe.rb not to stop it, Puppet would still have nothing to apply.
    ...[...option('node_terminus', 'plain'), '--execute', ' '],
  ];
}

/** How to start Puppet with `plugin` loaded first. A wrapper that papply does not know can only pass on a variable. */
function preloading(plugin: string, { ruby, executable }: Install): { command: string[]; env?: object } {
  if (ruby) return { command: [ruby.program, '-r', plugin, ruby.script] };
  return { command: [executable], env: { RUBYOPT: `-r${plugin}`, PAPPLY_INTERNAL_RUBYOPT: process.env.RUBYOPT ?? '' } };
}

/** The names, facts and trusted data that a run's compile would begin with. It takes no lock, and changes nothing. */
export function describeMachine(job: DescribeJob, options: ApplyOptions, io: Io): Promise<SeenNode> {
  return withWorkspace(job.workspace, 'facts', async (workspace) => {
    const { install } = job.puppet;
    const { command, env } = preloading(join(workspace.dir, 'required/describe.rb'), install);
    const [program = '', ...args] = [...command, ...argsFor(job, options, workspace)];
    io.emit('step', 'Gathering facts');
    io.emit('debug', shellJoin([program, ...args]));
    const { stdout, stderr, code, limit } = await exec(program, args, {
      env: { ...puppetEnvironment(install), ...env },
      signal: io.signal,
      timeout: options.timeout,
    });
    const answer = readSeenNode(workspace);
    if (stdout.trim()) io.emit(options.verbose ? 'output' : 'debug', stdout.trim());
    if (answer && stderr.trim()) io.emit('complaint', stderr.trim());
    if (answer) return answer;
    const unsupported = unsupportedPuppet(workspace);
    if (unsupported) throw unsupported;
    const why = limit ? `It timed out after ${formatDuration(options.timeout)}.` : lastLines(stderr);
    throw new Failure('compile', `Puppet could not gather the facts. ${why || `It exited with code ${code}.`}`, {
      hint: 'A run would stop here too. With --debug, Puppet says which fact it was at.',
    });
  });
}
