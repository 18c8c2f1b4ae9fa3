import { dirname } from 'node:path';
import { Config, type Hook } from '@oclif/core';
import Run from './commands/run.js';
import { initProcess, takeArguments } from './system/process/self.js';

/** oclif's config, never loaded: parsing flags needs none of its commands, and papply has no hooks. */
class BareConfig extends Config {
  override bin = 'papply';

  override async runHook(): Promise<Hook.Result<never>> {
    return { successes: [], failures: [] };
  }
}

class QuickRun extends Run {
  static override id = 'run';

  start(): Promise<unknown> {
    return this._run();
  }
}

/** Starts `papply run`, which machines do all day, with no search for the command. */
export async function quickRun(entry: string): Promise<void> {
  const [, ...argv] = takeArguments(entry);
  initProcess();
  await new QuickRun(argv, new BareConfig({ root: dirname(dirname(entry)) })).start();
}
