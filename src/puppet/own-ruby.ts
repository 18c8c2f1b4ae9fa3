// Questions about the Ruby that a Puppet runs on.
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { orUndefined } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { exec } from '../system/process/process.js';
import { type Install, puppetEnvironment } from './install.js';

export function gemProgram({ ruby }: Install): string | undefined {
  return ruby && join(dirname(ruby.program), 'gem');
}

export function usesSystemRuby({ ruby }: Install): boolean {
  return ruby !== undefined && dirname(orUndefined(() => realpathSync(ruby.program)) ?? '') === '/usr/bin';
}

/** Whether Puppet's Ruby can load a library. Undefined where papply cannot tell which Ruby that is. */
export async function rubyLoads(install: Install, library: string, { signal }: Io): Promise<boolean | undefined> {
  if (!install.ruby) return undefined;
  // If this Ruby alone cannot load Puppet, as under Bundler, it says nothing of what Puppet can load.
  const args = ['-e', "begin; require 'puppet'; rescue LoadError; exit 3; end; require ARGV[0]", library];
  const options = { env: puppetEnvironment(install), signal, timeout: 120 };
  const { ok, code } = await exec(install.ruby.program, args, options);
  return code === 3 ? undefined : ok;
}
