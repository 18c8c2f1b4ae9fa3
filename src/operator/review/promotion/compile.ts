import { join } from 'node:path';
import { findPuppet } from '../../../puppet/install.js';
import type { Io } from '../../../system/events.js';
import { asFailure, Failure } from '../../../system/failure.js';
import { ensureDir } from '../../../system/files/files.js';
import { groupBy } from '../../../system/group-by.js';
import { lastLines, shortCommit, someOf } from '../../../system/text/text.js';
import { type OperatorGit, read } from '../../git/operator-git.js';
import type { Reason } from '../../promote/reasons.js';
import type { CompileCheck } from '../../promote/round.js';
import type { Move } from '../../promote/step.js';
import type { CompileOptions } from '../diff/comparison.js';
import { type Diff, diffSides } from '../diff/diff.js';
import type { Side } from '../diff/revisions.js';
import { installMissing, type Pair, type Tree } from '../diff/trees.js';
import { nodesOn } from './later-nodes.js';

const ERRORS_SHOWN = 3;

async function checkOut(git: OperatorGit, side: Side, dir: string): Promise<Tree> {
  const { commit } = side;
  if (/^160000 /m.test(await read(git, 'ls-tree', '-r', commit))) {
    throw new Failure('release', `${shortCommit(commit)} has submodules, which promote does not fetch.`, {
      hint: 'Leave out --facts, and first run "papply diff" in a checkout that has them.',
    });
  }
  const inTree = [`--work-tree=${ensureDir(dir, 0o755)}`, '-c', 'core.symlinks=true'];
  const { ok, stderr } = await git.run(...inTree, 'read-tree', '--reset', '-u', commit);
  if (!ok) throw new Failure('release', `git could not check out ${shortCommit(commit)}: ${lastLines(stderr)}`);
  return { ...side, dir, checkout: dir };
}

function compare(git: OperatorGit, { from, to }: Move, options: CompileOptions, io: Io): Promise<Diff> {
  // Both bear the later branch's name, which is what :control_branch will stand for.
  const sideAt = (commit: string): Side => ({ name: to.name, commit, workingCopy: false });
  const [base, head] = [sideAt(to.tip), sideAt(from.tip)];
  const prepare = async (scratch: string): Promise<Pair<Tree>> => {
    const trees = {
      base: await checkOut(git, base, join(scratch, 'base/code')),
      head: await checkOut(git, head, join(scratch, 'head/code')),
    };
    await installMissing(trees.base.dir, Object.values(trees), scratch, options, io);
    return trees;
  };
  return diffSides(findPuppet(options.puppet), { base, head, prepare }, options, io);
}

function obstacleIn({ error, nodes, syntaxErrors }: Diff, { from, to }: Move): Reason | undefined {
  if (!error) return undefined;
  const broken = nodes.filter(({ state }) => state === 'broken');
  const failing = broken.length > 0 ? broken : nodes.filter((node) => node.error);
  const errors = groupBy(failing, (node) => node.error?.message ?? '').map(
    (alike) => `${someOf([...new Set(alike.map(({ node }) => node))])}: ${alike[0].error?.message}`,
  );
  const shown = [...syntaxErrors, ...errors].slice(0, ERRORS_SHOWN);
  const advice = error.hint?.replaceAll('\n', ' ') ?? `Push a fix to ${from.name}.`;
  const command = `papply diff ${shortCommit(to.tip)} ${shortCommit(from.tip)} --facts NODES`;
  return {
    effect: 'blocked',
    text: [`The nodes of ${to.name} were compiled. ${error.message}`, ...shown].join('\n'),
    hint: `${advice} To see more, run in a checkout:\n  ${command}`,
  };
}

/** Compiles the later stage's nodes as `diff` does, once for each pair of commits. Whatever stops that blocks too. */
export function compileCheck(options: CompileOptions): CompileCheck {
  const answers = new Map<string, Reason | undefined>();
  return async (git, stages, machines, io) => {
    const { from, to } = stages;
    const key = `${to.name} ${to.tip} ${from.tip}`;
    if (answers.has(key)) return answers.get(key);
    try {
      const nodes = nodesOn(to.name, options.nodes, machines);
      if (nodes.length === 0) {
        const hint = `Add the facts of a machine that follows ${to.name}.`;
        return {
          effect: 'blocked',
          text: 'Nothing was compiled, since every node in --facts follows another branch.',
          hint,
        };
      }
      io.emit('step', `Compiling ${shortCommit(from.tip)} for ${to.name}`);
      answers.set(key, obstacleIn(await compare(git, stages, { ...options, nodes }, io), stages));
    } catch (error) {
      io.signal.throwIfAborted();
      const { message, hint, kind } = asFailure(error, 'compile');
      const obstacle: Reason = {
        effect: 'blocked',
        text: `The nodes of ${to.name} could not be compiled. ${message}`,
        hint,
      };
      if (kind === 'outage') return { ...obstacle, outage: true };
      answers.set(key, obstacle);
    }
    return answers.get(key);
  };
}
