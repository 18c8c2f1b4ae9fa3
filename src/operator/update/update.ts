// `nodes update`: brings the list's exports into line with the machines' facts and the code. It needs no key.
import type { NodeList } from '../../node-list/list.js';
import type { Io } from '../../system/events.js';
import { plural } from '../../system/text/text.js';
import { type ListOptions, type ListRemote, noList, withListRemote } from '../git/node-list.js';
import { makeCommit } from '../nodes/commit.js';
import type { FactsSource } from '../nodes/facts.js';
import { fetchFollowingList, isSealed } from '../nodes/history.js';
import { pushList } from '../nodes/push.js';
import { CONFIRMED } from './baseline.js';
import { type CompileOptions, EntryCompiler } from './compile.js';
import { planFor, type UpdatePlan } from './plan.js';

interface UpdateOptions extends CompileOptions {
  list: ListOptions;
  facts: FactsSource;
  dryRun: boolean;
  sign?: boolean;
  /** Called if there are concerns. It throws unless the update is to go ahead. */
  confirm(plan: UpdatePlan): Promise<void>;
}

/** What `nodes update --json` prints. `commit` is null if nothing was pushed. */
export interface Updated extends UpdatePlan {
  branch: string;
  commit: string | null;
  /** Whether there was anything to push. */
  changed: boolean;
}

const MAX_LINES_IN_MESSAGE = 200;

function messageFor({ exporters, concerns }: UpdatePlan): string {
  const whose = exporters.length > 1 ? plural(exporters.length, 'machine') : exporters[0]?.node;
  const lines = exporters
    .slice(0, MAX_LINES_IN_MESSAGE)
    .map(({ node, gains, loses, changes }) => `${node} +${gains.length} -${loses.length} ~${changes.length}`);
  const subject = whose ? `Update the exports of ${whose}` : 'Update the pins and the policy';
  return [subject, lines.join('\n'), concerns.length > 0 && CONFIRMED].filter(Boolean).join('\n\n');
}

async function updateFrom(first: NodeList, remote: ListRemote, options: UpdateOptions): Promise<Updated> {
  const { branch, io } = remote;
  const compiler = new EntryCompiler(remote, options);
  let confirmed: string[] = [];
  // After another's push, the facts are read again too, or older ones could replace what that had.
  for (let [tries, list] = [1, first]; ; tries++) {
    const { plan, files } = await planFor(list, { remote, compiler, facts: options.facts, enc: options.node.enc });
    const result = { branch, commit: null, changed: files.length > 0, ...plan };
    if (options.dryRun || files.length === 0) return result;
    if (plan.concerns.some((concern) => !confirmed.includes(concern))) await options.confirm(plan);
    confirmed = plan.concerns;

    io.emit('step', `Pushing to ${branch}`);
    const { commit: parent } = list;
    const unsealed = !(await isSealed(remote, parent));
    const wanted = {
      parent,
      sealed: parent,
      unsealed,
      files,
      message: messageFor(plan),
      by: 'papply',
      sign: options.sign,
    };
    const commit = await makeCommit(remote, wanted);
    const newer = await pushList(remote, { commit, parent, tries, files });
    if (!newer) return { ...result, commit };
    list = newer;
  }
}

export function updateList(options: UpdateOptions, io: Io): Promise<Updated> {
  return withListRemote(options.list, io, async (remote) => {
    io.emit('step', 'Fetching the node list');
    const list = await fetchFollowingList(remote);
    if (!list) throw noList(remote);
    return updateFrom(list, remote, options);
  });
}
