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

class QuickRun extends Run {
  static override id = 'run';

  start(): Promise<unknown> {
    return this._run();
  }
}

class QuickFetch extends Fetch {
  static override id = 'fetch';

  start(): Promise<unknown> {
    return this._run();
  }
}

/** Starts `papply run` or `papply fetch`, which machines do all day, with no search for the command. */
export async function quickRun(entry: string): Promise<void> {
  const [command, ...argv] = takeArguments(entry);
  initProcess();
  const Quick = command === 'fetch' ? QuickFetch : QuickRun;
  await new Quick(argv, new BareConfig({ root: dirname(dirname(entry)) })).start();
}
