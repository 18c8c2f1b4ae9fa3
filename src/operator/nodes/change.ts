// Every change to the list goes this way: fetch, edit, hand out keys, ask, commit, push. It never forces.
import { isDeepStrictEqual } from 'node:util';
import type { Document } from 'yaml';
import { type NodeEntry, type NodeList, type Removal, readNodeList } from '../../node-list/list.js';
import { parsePolicy, policyDocument } from '../../node-list/policy.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { messageOf, usage } from '../../system/failure.js';
import { sleep } from '../../system/time/duration.js';
import { fetchNodeList, type ListOptions, type ListRemote, noList, withListRemote } from '../git/node-list.js';
import { pushTo } from '../git/push.js';
import { type Admin, adminOf } from './admin.js';
import { makeCommit } from './commit.js';
import { Grants, type Plan, type Wanted } from './grants.js';

/** What a command may change. */
export interface Draft {
  policy: Document;
  nodes: Map<string, NodeEntry>;
  removed: Map<string, Removal>;
}

/** Changes the draft, and returns the commit's subject. It is called again if another admin was quicker. */
export type Edit = (draft: Draft, list: NodeList, admin: Admin) => Promise<string> | string;

export interface ChangeOptions extends ListOptions {
  identityFile: string;
  sign?: boolean;
  /** Shows the plan, and throws unless it is to go ahead. */
  confirm(plan: Plan, subject: string): Promise<void>;
}

/** What the commands that change the list print with --json. `commit` is null if there was nothing to do. */
export interface Changed extends Plan {
  branch: string;
  commit: string | null;
}

/** Gives the list to start from. */
export type Start = (remote: ListRemote, found: NodeList | undefined) => Promise<NodeList> | NodeList;

const MAX_TRIES = 10;

const existingList: Start = (remote, found) => {
  if (found) return found;
  throw noList(remote);
};

async function edited(list: NodeList, edit: Edit, admin: Admin): Promise<Wanted & { subject: string }> {
  const draft = { policy: policyDocument(list.policyText), nodes: new Map(list.nodes), removed: new Map(list.removed) };
  const untouched = String(draft.policy);
  const subject = await edit(draft, list, admin);
  const policyText = String(draft.policy) === untouched ? list.policyText : draft.policy.toString({ lineWidth: 0 });
  try {
    return { ...draft, subject, policyText, policy: parsePolicy(policyText) };
  } catch (error) {
    throw usage(`That does not fit the policy: ${messageOf(error)}.`, 'Nothing was changed.');
  }
}

function messageFor(subject: string, { changes, rotated }: Plan): string {
  const lines = changes.map(({ name, change, fingerprint, gains, loses }) =>
    [name, change, fingerprint, ...gains.map((group) => `+${group}`), ...loses.map((group) => `-${group}`)]
      .filter(Boolean)
      .join(' '),
  );
  return `${[subject, '', ...lines, ...rotated.map((group) => `New key for ${group}`)].join('\n')}\n`;
}

export function changeList(edit: Edit, options: ChangeOptions, io: Io, start = existingList): Promise<Changed> {
  return withListRemote(options, io, async (remote) => {
    const { git, branch } = remote;
    io.emit('step', 'Fetching the node list');
    let found = await fetchNodeList(remote);
    let confirmed: Plan | undefined;
    for (let tries = 1; ; tries++) {
      const list = await start(remote, found);
      const admin = await adminOf(list, options.identityFile);
      const { subject, ...wanted } = await edited(list, edit, admin);
      const grants = new Grants(found ? list : { ...list, policyText: '' }, wanted);
      const { plan } = grants;
      const files = await grants.files(admin);
      if (files.length === 0) return { branch, commit: null, ...plan };
      if (!isDeepStrictEqual(plan, confirmed)) await options.confirm(plan, subject);
      confirmed = plan;

      io.emit('step', `Pushing to ${branch}`);
      const message = messageFor(subject, plan);
      const commit = await makeCommit(remote, {
        parent: found?.commit,
        files,
        message,
        by: admin.name,
        sign: options.sign,
      });
      // No list is pushed that machines would refuse.
      await readNodeList(git.runWithInput, { branch, commit });
      const failure = await pushTo(git, branch, commit);
      if (!failure) return { branch, commit, ...plan };

      await sleep(Math.random() * 0.2 * tries, io.signal);
      const now = await fetchNodeList(remote).catch(ignore);
      // The server may have taken the push, and then lost the connection.
      if (now?.commit === commit) return { branch, commit, ...plan };
      if (!now || now.commit === found?.commit || tries === MAX_TRIES) throw failure;
      io.emit('notice', 'Someone else has just changed the list, so this starts again from theirs.');
      found = now;
    }
  });
}
