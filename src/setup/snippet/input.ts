import type { DownloadOptions } from '../../code/credentials/load.js';
import type { SetupOptions } from '../../puppet/setup.js';
import type { ProxySettings } from '../../settings/proxy.js';
import type { Io } from '../../system/events.js';
import { usage } from '../../system/failure.js';
import { redact } from '../../system/text/text.js';
import type { CommandArguments, ScheduledCommand, ScheduleFile } from '../schedule/job.js';
import type { ScheduleKind } from '../schedule/kinds.js';

export interface SnippetInput {
  /** The names of the settings that `fleet run` passes on to its hosts. */
  fleetSettings: readonly string[];
  /** For a machine that has its config file: only the settings that flags and variables gave. */
  job: ScheduledCommand;
  /** For a machine that has nothing yet: those, and the settings in this machine's config file. */
  everything: CommandArguments;
  settings: SetupOptions &
    ProxySettings &
    DownloadOptions & { repo?: string; dir?: string; checkIn?: string; nodes?: string };
  io: Io;
  /** The snippet command's own flags. */
  options: {
    from?: string;
    program?: string;
    run?: boolean;
    schedule?: ScheduleKind;
    install?: boolean;
    'package-source'?: string;
    'eyaml-key'?: string[];
    'check-in-login'?: string;
    'max-runs'?: number;
    'max-wait'?: number;
  };
}

export interface Snippet {
  text: string;
  /** Where the text belongs, if it is whole files. */
  files?: ScheduleFile[];
  /** Whether it hands the settings to `papply bootstrap`. */
  bootstraps?: boolean;
}

/** Snippets are served to anyone who asks, kept in cloud metadata, and written to files that all can read. */
export function withoutSecrets(
  words: readonly string[],
  instead = 'For an HTTPS repository, put USER:TOKEN in a file on the machine and give --token-file.',
): readonly string[] {
  const secret = words.find((word) => redact(word) !== word);
  if (secret === undefined) return words;
  throw usage(`${secret} holds a secret, which must not go into a snippet.`, `Take it out of the URL. ${instead}`);
}
