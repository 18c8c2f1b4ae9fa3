// An admin's every change to the list goes this way: fetch, edit, hand out keys, ask, commit, push. It never forces.
import { isDeepStrictEqual } from 'node:util';
import type { Document } from 'yaml';
import { type NodeEntry, type NodeList, PATHS, type Removal } from '../../node-list/list.js';
import { POLICY_FILE, parsePolicy, policyDocument } from '../../node-list/policy.js';
import type { Io } from '../../system/events.js';
import { messageOf, usage } from '../../system/failure.js';
import { allInOrder } from '../../system/settle.js';
import { jsonText } from '../../system/text/json.js';
import { shortCommit } from '../../system/text/text.js';
import { type ListOptions, type ListRemote, noList, withListRemote } from '../git/node-list.js';
import { type Admin, adminOf } from './admin.js';
import { type FileChange, makeCommit } from './commit.js';
import { Grants, type Plan, type Wanted } from './grants.js';
import { fetchFollowingList, sealedList } from './history.js';
import { pushList } from './push.js';

/** What a command may change. */
export interface Draft {
  policy: Document;
  nodes: Map<string, NodeEntry>;
  removed: Map<string, Removal>;
  rekeyed: Set<string>;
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

const existingList: Start = (remote, found) => {
  if (found) return found;
  throw noList(remote);
};

async function edited(list: NodeList, edit: Edit, admin: Admin): Promise<Wanted & { subject: string }> {
  const draft = {
    policy: policyDocument(list.policyText),
    nodes: new Map(list.nodes),
    removed: new Map(list.removed),
    rekeyed: new Set<string>(),
  };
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
  return [subject, '', ...lines, ...rotated.map((group) => `New key for ${group}`)].join('\n').trimEnd();
}

export function entryFiles<T>(
  pathOf: (name: string) => string,
  before: ReadonlyMap<string, T>,
  after: ReadonlyMap<string, T>,
): FileChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => !isDeepStrictEqual(before.get(name), after.get(name)))
    .map((name) => [pathOf(name), after.has(name) ? jsonText(after.get(name)) : null]);
}

/** A machine's exports leave the list with it, or follow it to its new name. */
async function movedExports(tip: NodeList, { nodes }: Wanted): Promise<FileChange[]> {
  const names = new Map([...nodes].map(([certname, { key }]) => [key, certname]));
  const leaving = [...tip.nodes].filter(([certname]) => !nodes.has(certname) && tip.paths.has(PATHS.entry(certname)));
  const contents = await tip.read(leaving.map(([certname]) => PATHS.entry(certname)));
  return leaving.flatMap(([certname, { key }], index): FileChange[] => {
    const renamed = names.get(key);
    return [
      [PATHS.entry(certname), null],
      ...(renamed ? [[PATHS.entry(renamed), contents[index] ?? null] as FileChange] : []),
    ];
  });
}

/** The files outside groups/ that change. */
function editedFiles(tip: NodeList | undefined, { policyText, nodes, removed }: Wanted): FileChange[] {
  const policy: FileChange[] = policyText === tip?.policyText ? [] : [[POLICY_FILE, policyText]];
  const none = new Map<string, never>();
  return [
    ...policy,
    ...entryFiles(PATHS.node, tip?.nodes ?? none, nodes),
    ...entryFiles(PATHS.removal, tip?.removed ?? none, removed),
  ];
}

/** `prepare` runs beside the first fetch, since it may have a large store to read. */
export function changeList(
  prepare: () => Promise<Edit>,
  options: ChangeOptions,
  io: Io,
  start = existingList,
): Promise<Changed> {
  return withListRemote(options, io, async (remote) => {
    const { branch } = remote;
    io.emit('step', 'Fetching the node list');
    let [edit, found] = await allInOrder([prepare(), fetchFollowingList(remote)]);
    let confirmed: unknown;
    for (let tries = 1; ; tries++) {
      const list = await start(remote, found);
      const sealed = found ? await sealedList(remote, found) : list;
      if (sealed !== list)
        io.emit(
          'notice',
          `The list was edited by hand after ${shortCommit(sealed.commit)}. This also updates the keys to match.`,
        );
      const admin = await adminOf(sealed, options.identityFile);
      const { subject, ...wanted } = await edited(list, edit, admin);
      const grants = new Grants(sealed, wanted);
      const { plan } = grants;
      const files = [
        ...editedFiles(found, wanted),
        ...(await movedExports(list, wanted)),
        ...(await grants.files(admin)),
      ];
      if (files.length === 0 && sealed === list) return { branch, commit: null, ...plan };
      if (!isDeepStrictEqual([plan, subject], confirmed)) await options.confirm(plan, subject);
      confirmed = [plan, subject];

      io.emit('step', `Pushing to ${branch}`);
      const message = messageFor(subject, plan);
      const commit = await makeCommit(remote, {
        parent: found?.commit,
        sealed: found && sealed.commit,
        files,
        message,
        by: admin.name,
        sign: options.sign,
      });
      const newer = await pushList(remote, { commit, parent: found?.commit, tries, files });
      if (!newer) return { branch, commit, ...plan };
      found = newer;
    }
  });
}
