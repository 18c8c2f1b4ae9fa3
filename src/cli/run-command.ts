import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { Flags } from '@oclif/core';
import { startInBackground } from '../agent/background.js';
import type { ConfigFacts } from '../agent/options.js';
import { noRepo } from '../code/git/repository.js';
import { failedAtOnce, type ReadRecord, type RunRecord } from '../contract/run-record.js';
import { type StartedBy, startedByArgument } from '../contract/started-by.js';
import { useProxy } from '../settings/proxy.js';
import type { Given, Resolved } from '../settings/resolve.js';
import { lastWholeRun } from '../state/history/store.js';
import type { Io } from '../system/events.js';
import { type Failure, usage } from '../system/failure.js';
import { PapplyCommand } from './command.js';
import { overruleFlag } from './flags.js';
import { runOptions } from './run-options.js';
import { startedByFlag } from './started-by.js';

/**
 * What in the config file keeps a run from starting, for the run to record. A run that is only given no repository is
 * wrong usage, unless the machine's runs have had theirs from this very file.
 */
export function configFailure(resolved: Resolved): Failure | undefined {
  const { fileProblems, fileMissing, layers, settings } = resolved;
  const { repo, dir, configFile, paths } = settings;
  if (fileProblems[0] || ((repo || dir) && !fileMissing)) return fileProblems[0];
  if (configFile === devNull) throw noRepo();
  const exists = existsSync(configFile);
  // A full disk can do that.
  if (exists && Object.keys(layers.file.values).length === 0)
    return usage(`${configFile} is empty.`, 'It needs at least "repo: ADDRESS".');

  const last = lastWholeRun(paths);
  // 1.0.0 did not note the file.
  const reliedOn = last && (last.configFile === undefined ? !fileMissing : last.configFile === configFile);
  if (!reliedOn) throw fileMissing ?? noRepo();
  const what = exists ? `no longer sets ${last.dir ? 'dir' : 'repo'}` : 'is gone';
  return usage(
    `The config file ${configFile} ${what}.`,
    'Put it back, or write it again with "papply bootstrap --repo ADDRESS".',
  );
}

export const sharedRunFlags = {
  'ignore-disabled': overruleFlag('Run even if runs are disabled'),
  ...startedByFlag,
  // For papply itself: the child of --background.
  detached: Flags.boolean({ hidden: true }),
};

/** A command that makes one run, here or in the background, and whose JSON is that run's record. */
export abstract class RunCommand extends PapplyCommand {
  /** What a run needs to know of the config file, beyond its settings. */
  protected configFacts(resolved: Resolved, flags: Given['flags'], more: Partial<Given>): ConfigFacts {
    const reread: ConfigFacts['reread'] = async (work) => {
      const now = this.resolve(flags, more);
      const { source, health, config } = runOptions(now);
      try {
        return await work({ source, health, config: { ...config, failure: now.fileProblems[0] } });
      } finally {
        // A rollback must not go through the proxy of the commit that it undoes.
        useProxy(resolved.settings);
      }
    };
    return { ...runOptions(resolved).config, failure: configFailure(resolved), reread };
  }

  /** Returns the record of a run that could not start. */
  protected async detach(startedBy: StartedBy, io: Io, input?: Buffer): Promise<ReadRecord | undefined> {
    const args = [
      this.id ?? '',
      '--json',
      '--detached',
      startedByArgument(startedBy),
      ...this.argv.filter((word) => !word.startsWith('--started-by=')),
      ...(this.passesOn ? ['--', ...this.passthrough] : []),
    ];
    const answer = await startInBackground(args, io, input);
    if ('outcome' in answer) return answer;
    io.emit('done', `Started in the background. To follow it: papply show ${answer.id} --wait`);
    this.report(answer, () => answer.id);
    return undefined;
  }

  protected override failureJson(failure: Failure): RunRecord {
    return failedAtOnce(failure);
  }
}
