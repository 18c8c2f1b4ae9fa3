import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Install, puppetEnvironment } from '../../puppet/install.js';
import { orUndefined } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { diskFault, Failure } from '../../system/failure.js';
import { isExecutable } from '../../system/process/environment.js';
import { exec } from '../../system/process/process.js';
import { lastLines } from '../../system/text/text.js';
import { STALL } from './package-manager.js';

/** A gem for a Puppet's own Ruby. */
export interface Gem {
  name: string;
  /** As `gem install --version` takes it. */
  version: string;
  puppet: Install;
  /** That Ruby's `gem`. */
  program: string;
}

/** Undefined where papply cannot tell which Ruby Puppet uses, or that Ruby has no `gem`. */
export function gemFor(puppet: Install, name: string, version = '>= 0'): Gem | undefined {
  const program = puppet.ruby && join(dirname(puppet.ruby.program), 'gem');
  return program && isExecutable(program) ? { name, version, puppet, program } : undefined;
}

export function usesSystemRuby({ ruby }: Install): boolean {
  return ruby !== undefined && dirname(orUndefined(() => realpathSync(ruby.program)) ?? '') === '/usr/bin';
}

/** Whether Puppet's Ruby can load a library. Undefined where papply cannot tell which Ruby that is. */
export async function rubyLoads(install: Install, library: string, { signal }: Io): Promise<boolean | undefined> {
  if (!install.ruby) return undefined;
  // A Puppet that Bundler starts is not among its Ruby's own libraries, and neither need this one be.
  const args = ['-e', "begin; require 'puppet'; rescue LoadError; exit 3; end; require ARGV[0]", library];
  const options = { env: puppetEnvironment(install), signal, timeout: 120 };
  const { ok, code } = await exec(install.ruby.program, args, options);
  return code === 3 ? undefined : ok;
}

/** RubyGems takes the newest version of each gem. If that needs a newer Ruby, it stops, and names the last that does not. */
const LAST_THAT_FITS = /`gem install (\w[\w.-]*) -v (\d[\w.]*)`/;
const BACKTRACE = /^\t.*:\d+:in .*/gm;
const UNREACHABLE =
  /getaddrinfo|no such name|timed out|ECONN|EHOSTUNREACH|ENETUNREACH|failed to open TCP|bad response \D*50[234]/i;

function failureOf({ name, program }: Gem, output: string): Failure {
  const message = `${program} could not install ${name}: ${lastLines(output.replace(BACKTRACE, ''))}`;
  if (UNREACHABLE.test(output)) {
    const hint = 'Check that this machine can reach its gem source. To use a mirror, name it in /root/.gemrc.';
    return new Failure('apply', message, { kind: 'outage', hint });
  }
  const hint = 'Fix that, or install the gem yourself, and run this again.';
  return new Failure('apply', message, diskFault(output) ?? { hint });
}

/** Installs from the sources that gem's own configuration names. `tried` has the older versions taken so far. */
export async function installGem(gem: Gem, io: Io, tried = new Set<string>()): Promise<void> {
  const { name, version, puppet, program } = gem;
  const args = [
    ...['install', name, '--version', version, '--no-document', '--no-user-install', '--no-format-executable'],
    // A newer json than Ruby's own would need a compiler, and would change what Puppet loads.
    '--conservative',
    // Runs look in both, whatever their PATH.
    ...['--bindir', puppet.vendor ? dirname(program) : '/usr/local/bin'],
    // Or else it would take a .gem file from the working directory.
    '--remote',
  ];
  const options = { env: puppetEnvironment(puppet), signal: io.signal, idleTimeout: STALL };
  const { ok, limit, stdout, stderr } = await exec(program, args, options);
  io.emit('debug', `${program} ${args.join(' ')}\n${stdout}${stderr}`);
  if (ok) return;
  const [advice, older, olderVersion] = LAST_THAT_FITS.exec(stderr) ?? [];
  if (!advice || !older || !olderVersion || tried.has(advice))
    throw failureOf(gem, limit ? `it printed nothing for ${STALL} s.` : stderr.trim() || stdout);
  tried.add(advice);
  await installGem({ ...gem, name: older, version: olderVersion }, io, tried);
  await installGem(gem, io, tried);
}
