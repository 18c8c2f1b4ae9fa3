import { dirname } from 'node:path';
import { Config, type Hook } from '@oclif/core';
import Fetch from './commands/fetch.js';
import Run from './commands/run.js';
import { initProcess, takeArguments } from './system/process/self.js';

/** oclif's config, never loaded: parsing flags needs none of its commands, and papply has no hooks. */
class BareConfig extends Config {
  override bin = 'papply';

  override async runHook(): Promise<Hook.Result<never>> {
    return { successes: [], failures: [] };
  }
}

/** Starts `papply run` or `papply fetch`, which machines do all day, with no search for the command. */
export async function quickRun(entry: string): Promise<void> {
  const [command, ...argv] = takeArguments(entry);
  initProcess();
  const Command = Object.assign(command === 'fetch' ? Fetch : Run, { id: command });
  // `Command.run` would load the config. This is the rest of what it does.
  // biome-ignore lint/complexity/useLiteralKeys: oclif marks it protected.
  await new Command(argv, new BareConfig({ root: dirname(dirname(entry)) }))['_run']();
}
