import { join } from 'node:path';
import { diskFault, Failure } from '../system/failure.js';
import { tryRead } from '../system/files/files.js';
import { clip } from '../system/text/text.js';
import { type CodeOnDisk, codeName } from './layout.js';
import type { Rewrite } from './repository-paths.js';

/** The types that left Puppet itself in version 6, by the name of their module. The vendors' packages bundle them. */
const CORE_TYPES: Record<string, readonly string[]> = {
  augeas: ['augeas'],
  cron: ['cron'],
  host: ['host'],
  mailalias: ['mailalias'],
  mount: ['mount'],
  selinux: ['selboolean', 'selmodule'],
  sshkeys: ['ssh_authorized_key', 'sshkey'],
  yumrepo: ['yumrepo'],
  zfs: ['zfs', 'zpool'],
};
const NOT_IN_DEBIAN = ['yumrepo', 'zfs'];
const UNKNOWN_TYPE = /(?:Unknown resource type:?|Invalid resource type|Resource type not found:) '?(?:::)?([\w:]*\w)/;

/** The hint, if Puppet's `error` is that it lacks one of those types. */
export function coreTypeHint(error: string): string | undefined {
  const type = UNKNOWN_TYPE.exec(error)?.[1]?.toLowerCase() ?? '';
  const module = Object.keys(CORE_TYPES).find((name) => CORE_TYPES[name]?.includes(type));
  if (!module) return undefined;
  const add = `This Puppet lacks the "${type}" type. Add the module puppetlabs-${module}_core to the repository`;
  if (NOT_IN_DEBIAN.includes(module)) return `${add}.`;
  return `${add}, or on Debian and Ubuntu install puppet-module-puppetlabs-${module}-core and keep $basemodulepath in the modulepath.`;
}

/** The code that Puppet was given. */
export interface AppliedCode extends CodeOnDisk {
  inRepository: Rewrite;
  /** A pin holds the machine on it, so no push would reach the machine. */
  pinned?: boolean;
}

/** What Puppet wraps around a cause, and says nothing with. */
const WRAPPING = [
  /\nWrapped exception:.*/s,
  / on node \S+$/gm,
  // Ruby lists every variable that the template could see, secrets among them.
  / for #<Puppet::Parser::TemplateWrapper.*/,
  / \(file: ([^,]+, line: \d+)\)(?= \(file: \1,)/,
  /(?<= decrypting) ENC\[[^\]]*\]/,
  /^Could not parse for environment \w+: /,
  /Evaluation Error: (Error while evaluating [\w '=>-]+, )?/g,
  /(\\n|\n)Try the '--graph' option.*/,
];

const IN_TEMPLATE = /Failed to parse template .*\n +Filepath: (.*\.erb)\n +Line: (\d+)\n +Detail: (.*)[\s\S]*/;

export const NO_EYAML = /hiera-eyaml backend error|hiera_eyaml|hiera\/backend\/eyaml|eyaml_lookup_key/i;

const CHECK_RUBY = 'Check that "puppet help apply" works here, and reinstall Puppet and its Ruby if it does not.';

/** Faults of the machine, which no commit would fix. */
const MACHINE_HINTS: readonly [RegExp, string][] = [
  [
    /\/pdb\/|(indirector\/\w+|util)\/puppetdb|terminus puppetdb|puppetdb_query|puppetdb\.conf/i,
    'Check that PuppetDB is up and trusts this machine, and that its Puppet plugins (puppetdb-termini) are installed. With no PuppetDB, set "nodes".',
  ],
  [NO_EYAML, 'Check that this machine has hiera-eyaml and the right eyaml keys: "papply doctor" does.'],
  [/(cannot|failed to) allocate memory/i, 'This machine is short of memory. Free some, or add swap.'],
  [/cannot load such file -- /, "Install that library for Puppet's Ruby, or fix the code that asks for it."],
];

/** Faults of the code for which there is more to say than "fix it". */
const CODE_HINTS: readonly [RegExp, string][] = [
  [
    /Unknown resource type|Invalid resource type|Resource type not found|Unknown function|Could not find (declared )?class/,
    'Fix the name, or add its module to the Puppetfile or the modulepath',
  ],
  [/Could not find node statement/, 'Add a node block for this machine, or "node default {}"'],
  [/did not find a value for|expects a value for parameter/, 'Add that value to the Hiera data or the code'],
  [/has the secret .* in its title/, 'Give the resource another title, with the secret in a parameter'],
  [/encrypted value that was never decrypted/, 'Put it in Hiera data as a value, look it up there'],
  [/dependency cycle/, 'Take one of those relationships out'],
];

/** How Ruby words a failed system call: `No space left on device @ io_write - /path`, or `… (Errno::EROFS)`. */
const ERRNO = / @ \w+ - |(on device|quota exceeded|file system) - |\(Errno::\w+\)/;
/** Such an error quotes a manifest, as fail() and err() do, or a command's output. Those can say anything. */
const QUOTING = /Evaluation Error: |^Scope\(|^Facter: |\/returns: |\breturned \d+\b/;

/** The kind and hint of a failure, if one of these errors is Ruby's own about this machine's disk. */
export function diskFaultIn(errors: readonly string[]): ReturnType<typeof diskFault> {
  return diskFault(errors.filter((error) => ERRNO.test(error) && !QUOTING.test(error)).join('\n'));
}

/** The last location that an error names is where Puppet stopped. */
function locationIn(reason: string): { file: string; line: number } | undefined {
  const [, file, line] = [...reason.matchAll(/\(file: ([^,)\n]+)(?:, line: (\d+))?/g)].at(-1) ?? [];
  return file ? { file, line: Number(line) } : undefined;
}

/** The line at which Puppet's `error` says that it stopped. Only one of code is quoted, since data is often secret. */
export function lineAtFault({ dir, inRepository }: AppliedCode, error: string): string | undefined {
  const location = locationIn(unwrapError(inRepository(error)));
  if (!location || !/^[^/$].*\.(pp|epp|erb)$/.test(location.file)) return undefined;
  const text = tryRead(join(dir, location.file))?.split('\n')[location.line - 1]?.trim();
  return text && `${location.file}:${location.line} | ${clip(text, 200)}`;
}

/** How the fixed code gets to this machine. */
function howToRetry({ folder, pinned }: AppliedCode): string {
  if (folder) return 'try again';
  return pinned ? 'move the pin to the fix, or end it with "papply unpin"' : 'push again';
}

function hintFor(code: AppliedCode, reason: string): string {
  const hintIn = (hints: typeof CODE_HINTS): string | undefined => hints.find(([fault]) => fault.test(reason))?.[1];
  const ofMachine = coreTypeHint(reason) ?? hintIn(MACHINE_HINTS);
  if (ofMachine) return ofMachine;
  const retry = howToRetry(code);
  const file = locationIn(reason)?.file ?? /^(?:Unable to parse )?\(([^)\n]+)\): /.exec(reason)?.[1];
  const ofCode = hintIn(CODE_HINTS);
  if (ofCode) return `${ofCode}, and ${retry}.`;
  if (file?.startsWith('/')) return `That file is this machine's own. Fix it here, or else the code that uses it.`;
  if (file || /^Syntax error/.test(reason)) return `Fix the code, and ${retry}.`;
  return `If the code is at fault, fix it and ${retry}. "papply doctor" checks the machine.`;
}

/** An error of Puppet's without its wrapping. */
export function unwrapError(error: string): string {
  const bare = WRAPPING.reduce((rest, wrapping) => rest.replace(wrapping, ''), error.trim());
  return bare.replace(IN_TEMPLATE, '$3 (file: $1, line: $2)');
}

/** Puppet logged `error`, and ended before it changed anything. */
export function compileFailure(code: AppliedCode, error: string): Failure {
  if (error.includes('Error parsing arguments')) {
    const hint = 'Check what follows "--", and puppet-args in the config file.';
    return new Failure('settings', `Puppet refused its arguments: ${error}`, { hint, noFallback: true });
  }
  const reason = unwrapError(code.inRepository(error));
  return new Failure('compile', `${codeName(code)} does not compile: ${reason}`, {
    hint: hintFor(code, reason),
    ...diskFaultIn([error]),
  });
}

/** Puppet ended as early, but logged no error. `output` is whatever Ruby printed. */
export function rubyFailure(code: AppliedCode, output: string): Failure {
  const [, line] = /Could not match line .*\s+\(file: .*\/environment\.conf, line: (\d+)\)/.exec(output) ?? [];
  if (line) {
    const hint = `Write it as "name = value", with no byte order mark or no-break space, and ${howToRetry(code)}.`;
    return new Failure(
      'compile',
      `${codeName(code)} does not compile: Puppet cannot read line ${line} of environment.conf.`,
      { hint },
    );
  }
  const [first = ''] = output
    .trim()
    .replace(/^<internal:.*?require': /, '')
    .split('\n');
  const message = `Puppet's Ruby ended before anything was compiled${first ? `: ${code.inRepository(first)}` : ', and gave no reason.'}`;
  const inCode = code.inRepository(output) !== output;
  const ofCode = `Fix that Ruby code, and ${howToRetry(code)}.`;
  const unknown = `${CHECK_RUBY}${first ? '' : ' If it does, look for a fact or function that calls exit.'}`;
  return new Failure('compile', message, { hint: inCode ? ofCode : unknown, ...diskFaultIn([output]) });
}
