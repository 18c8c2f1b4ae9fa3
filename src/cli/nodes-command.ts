import { Flags, type Interfaces } from '@oclif/core';
import type { NodeList } from '../node-list/list.js';
import { withNodeList } from '../operator/git/node-list.js';
import { changeList, type Edit, type Start } from '../operator/nodes/change.js';
import type { Plan } from '../operator/nodes/grants.js';
import { exposedOnServer } from '../operator/secrets/exposed.js';
import type { Io } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { shortCommit } from '../system/text/text.js';
import { confirm } from '../ui/confirm.js';
import { planText } from '../ui/nodes.js';
import { withProgress } from '../ui/progress.js';
import { exposedText } from '../ui/secrets.js';
import { wrapped } from '../ui/wrap.js';
import { jsonFlag, PapplyCommand } from './command.js';
import { identityFileFrom, identityFlag, listFlags, listOptionsFrom, trustFlag } from './node-list-flags.js';

export const readFlags = {
  ...listFlags,
  ...jsonFlag,
  debug: Flags.boolean({ summary: 'Also print debug messages and stack traces', helpGroup: 'OUTPUT' }),
};

/** For a command that pushes to the list. */
export const changeFlags = {
  ...readFlags,
  ...identityFlag,
  yes: Flags.boolean({ char: 'y', summary: 'Push without asking' }),
  sign: Flags.boolean({
    summary: "Sign the commit (default: as git's commit.gpgSign says)",
    allowNo: true,
    helpLabel: '--[no-]sign',
    helpGroup: 'NODE LIST',
  }),
  ...trustFlag,
};
type ChangeFlags = Partial<Interfaces.InferredFlags<typeof changeFlags>>;

const LIST_THEM = 'To see them, run on each branch: papply secret list';

interface ChangeSpec {
  /** Does whatever needs no list, such as reading the store. */
  prepare(io: Io): Promise<Edit> | Edit;
  start?: Start;
  /** What to say if the list is as wanted already, and what to say after a push. */
  unchanged?: string;
  next?: string;
}

/** A command that reads or changes the node list. */
export abstract class NodesCommand extends PapplyCommand {
  protected withList<T>(flags: ChangeFlags, work: (list: NodeList, io: Io) => Promise<T> | T): Promise<T> {
    const options = listOptionsFrom(flags);
    return withProgress({ json: true, debug: flags.debug }, (io) =>
      withNodeList(options, io, (list) => work(list, io)),
    );
  }

  protected async change(flags: ChangeFlags, { prepare, start, unchanged, next }: ChangeSpec): Promise<void> {
    const { yes, sign, debug } = flags;
    const options = { ...listOptionsFrom(flags), identityFile: identityFileFrom(flags), sign };
    const changed = await withProgress({ json: this.json, debug }, async (io) => {
      const ask = async (plan: Plan, subject: string): Promise<void> => {
        io.emit('done', 'Fetched the node list');
        io.emit('output', planText(plan, subject));
        if (!yes) await confirm('Push this to the node list?', io.signal);
      };
      const result = await changeList(async () => prepare(io), { ...options, confirm: ask }, io, start);
      // The push is made, so a failure from here on must not hide that.
      const notListed = (error: unknown): null => {
        io.emit(
          'warning',
          `Could not work out which passwords to change. ${messageOf(error)}
${LIST_THEM}`,
        );
        return null;
      };
      const { rotated } = result;
      return {
        ...result,
        exposed: rotated.length > 0 ? await exposedOnServer(rotated, options, io).catch(notListed) : [],
      };
    });
    const { branch, commit, rotated, exposed } = changed;
    const pushed = commit && [`Pushed ${shortCommit(commit)} to ${branch}.`, next].filter(Boolean).join('\n');
    const toChange = rotated.length > 0 && exposed ? `\n\n${exposedText(exposed, rotated)}` : '';
    this.report(changed, () => wrapped(pushed ?? unchanged ?? 'The node list needs no change.') + toChange);
  }
}
