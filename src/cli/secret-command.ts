import { resolve } from 'node:path';
import { Flags, type Interfaces } from '@oclif/core';
import type { NodeList } from '../node-list/list.js';
import { type ListOptions, withLastKnownList, withListRemote } from '../operator/git/node-list.js';
import { listToEncryptFor } from '../operator/nodes/history.js';
import { checkoutOf } from '../operator/secrets/data-file.js';
import type { NewestList } from '../operator/secrets/values.js';
import type { Io } from '../system/events.js';
import { withProgress } from '../ui/progress.js';
import { PapplyCommand } from './command.js';
import { textArg } from './flags.js';
import { listOptionsFrom } from './node-list-flags.js';

export const keyArg = {
  key: textArg({
    description: 'A Hiera key, with dots for a nested value, as in shop::db.password',
    required: true,
  }),
};

export function fileFlag(
  summary = 'The data file (default: the one that has the secret)',
): Interfaces.OptionFlag<string | undefined> {
  return Flags.string({ summary, helpValue: 'FILE', parse: async (file) => resolve(file) });
}

type SecretFlags = Parameters<typeof listOptionsFrom>[0] & { debug?: boolean; file?: string };

/** The list is that of the checkout which has the file. */
function optionsFrom(flags: SecretFlags): ListOptions {
  return { ...listOptionsFrom(flags), checkout: checkoutOf(flags.file) };
}

export abstract class SecretCommand extends PapplyCommand {
  protected reading<T>(flags: SecretFlags, work: (list: NodeList, io: Io) => Promise<T>): Promise<T> {
    const options = optionsFrom(flags);
    return withProgress({ json: true, debug: flags.debug }, (io) =>
      withLastKnownList(options, io, (list) => work(list, io)),
    );
  }

  protected encrypting<T>(flags: SecretFlags, work: (newest: NewestList, io: Io) => Promise<T>): Promise<T> {
    const options = optionsFrom(flags);
    return withProgress({ json: true, debug: flags.debug }, (io) =>
      withListRemote(options, io, (remote) => work(() => listToEncryptFor(remote), io)),
    );
  }
}
