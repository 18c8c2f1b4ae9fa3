import { devNull } from 'node:os';
import { join, resolve } from 'node:path';
import { Flags, type Interfaces } from '@oclif/core';
import { commandNews, type News } from '../operator/notify/events.js';
import { notify } from '../operator/notify/notify.js';
import { webhookAddress } from '../operator/notify/webhook.js';
import { useProxy } from '../settings/proxy.js';
import { defaultPlaces, resolveSettings } from '../settings/resolve.js';
import { asFailure, EXIT, isFromSignal, usage } from '../system/failure.js';
import { keyOf } from '../system/hash.js';
import { isWebUrl } from '../system/web/url.js';
import { printError } from '../ui/terminal.js';
import { requirePlainFile } from './output-file.js';

const helpGroup = 'NOTIFICATIONS';

export const notifyFlags = {
  notify: Flags.string({
    summary: 'Post changes to this webhook: its URL, or a file that contains the URL (default: PAPPLY_NOTIFY)',
    helpValue: 'URL|FILE',
    helpGroup,
  }),
  'notify-state': Flags.string({
    summary: 'The file that records what was already posted (default: a file in ~/.local/state/papply)',
    helpValue: 'FILE',
    helpGroup,
  }),
};

type NotifyFlags = Partial<Interfaces.InferredFlags<typeof notifyFlags>> & {
  from?: string;
  'ca-file'?: string;
  'allow-http'?: boolean;
  'dry-run'?: boolean;
};

/** Gives the number of events that were posted, or undefined if that failed. `problem` is one of the command's own. */
export type Tell = (news: readonly News[], problem?: string) => Promise<number | undefined>;

function tellerFor(command: string, flags: NotifyFlags): Tell | undefined {
  const given = flags.notify ?? (process.env.PAPPLY_NOTIFY || undefined);
  if (given === undefined) {
    if (flags['notify-state'] === undefined) return undefined;
    throw usage('--notify-state needs a webhook.', 'Give --notify URL, or --notify FILE.');
  }
  const { 'ca-file': caFile, 'allow-http': allowHttp } = flags;
  const { settings } = resolveSettings({ flags: { 'ca-file': caFile, 'allow-http': allowHttp, config: devNull } });
  useProxy(settings);
  const url = webhookAddress(given, settings.allowHttp);
  // Each channel hears of each fleet. A file stands for its channel, so that correcting the URL in it loses nothing.
  const channel = isWebUrl(given.trim()) ? url : resolve(given);
  const usual = `notified-${keyOf(channel, flags.from?.replace(/\/$/, ''))}.json`;
  const file = flags['notify-state'] ?? join(defaultPlaces(true).stateDir, usual);
  requirePlainFile('--notify-state', file, 'Give it a file that papply may write, or leave it out.');
  if (flags['dry-run']) return undefined;
  return (news, problem) =>
    notify({ url, caFile: settings.caFile }, resolve(file), [...news, commandNews(command, problem)]).catch(
      (error: unknown) => void printError(asFailure(error, 'fetch')),
    );
}

/** Gives `work` a way to tell, if there is a webhook. A failure of `work` is told too, and a failed post is no success. */
export async function notifying(
  command: string,
  flags: NotifyFlags,
  work: (tell: Tell | undefined) => Promise<void>,
): Promise<void> {
  const teller = tellerFor(command, flags);
  if (!teller) return work(undefined);
  let isTold = true;
  const tell: Tell = async (news, problem) => {
    const count = await teller(news, problem);
    isTold = count !== undefined;
    return count;
  };
  await work(tell).catch(async (error: unknown) => {
    const { exitCode, message } = asFailure(error, 'fetch');
    if (!isFromSignal(exitCode)) await tell([], message);
    throw error;
  });
  if (!isTold && (!process.exitCode || process.exitCode === EXIT.notNow)) process.exitCode = EXIT.failed;
}
