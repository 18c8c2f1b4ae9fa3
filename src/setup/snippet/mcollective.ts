import { join } from 'node:path';
import { loadPuppet, type SetupOptions } from '../../puppet/setup.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { usage } from '../../system/failure.js';
import { isRoot } from '../../system/files/ownership.js';
import { shellJoin } from '../../system/process/shell.js';
import { commandLine } from '../schedule/job.js';
import { type Snippet, type SnippetInput, withoutSecrets } from './input.js';

const GUESS = `# This is where the vendor's packages keep it. To be sure, run as root: puppet config print classfile
classesfile = /opt/puppetlabs/puppet/cache/state/classes.txt`;

async function classesLine(options: SetupOptions, io: Io): Promise<string> {
  if (options.vardir) return `classesfile = ${join(options.vardir, 'state/classes.txt')}`;
  // To anyone else, Puppet names a place in their own home.
  const puppet = isRoot() ? await loadPuppet(options, undefined, io).catch(ignore) : undefined;
  return puppet ? `classesfile = ${puppet.paths.classfile}` : GUESS;
}

export async function mcollective({ job, settings, io }: SnippetInput): Promise<Snippet> {
  if (job.passthrough.length > 0) {
    throw usage(
      'MCollective adds its flags at the end of the command, so nothing can follow "--" there.',
      'Put those arguments under puppet-args in the config file.',
    );
  }
  const text = `# For MCollective's server.cfg, or Choria's server.conf. Restart it after the change.
plugin.puppet.command = ${shellJoin(withoutSecrets(commandLine(job, 'run')))}
${await classesLine(settings, io)}
`;
  return { text };
}
