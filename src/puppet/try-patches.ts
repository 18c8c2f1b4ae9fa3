import { join } from 'node:path';
import type { Io } from '../system/events.js';
import { Failure } from '../system/failure.js';
import { exec } from '../system/process/process.js';
import { lastLines } from '../system/text/text.js';
import { puppetEnvironment } from './install.js';
import type { Puppet } from './setup.js';
import { unsupportedPuppet, withWorkspace } from './workspace.js';

const PROGRAM =
  "patches = ARGV.shift; require 'puppet'; Puppet.initialize_settings(ARGV); require patches; puts Puppet.version";

/**
 * Has Puppet's `ruby` make the patches of a plan, which has all that a run has, and gives Puppet's version. It compiles
 * nothing. If a required patch does not fit, it throws what a run would.
 */
export function versionWithPatches({ install, dirArgs }: Puppet, ruby: string, dir: string, io: Io): Promise<string> {
  return withWorkspace(dir, 'plan', async (workspace) => {
    workspace.put('settings.json', JSON.stringify({ settings: {} }));
    workspace.put('checkout.json', JSON.stringify({ top: dir }));
    workspace.put('collectors.json', '{}');
    const { ok, stdout, stderr } = await exec(ruby, ['-e', PROGRAM, join(dir, 'load.rb'), ...dirArgs], {
      env: puppetEnvironment(install),
      signal: io.signal,
      timeout: 120,
    });
    if (ok) return lastLines(stdout, 1);
    const hint = 'Check that "puppet help apply" works here, and reinstall Puppet if it does not.';
    throw unsupportedPuppet(workspace) ?? new Failure('apply', `Puppet did not load: ${lastLines(stderr)}`, { hint });
  });
}
