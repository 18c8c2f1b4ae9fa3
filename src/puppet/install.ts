import { closeSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { orUndefined } from '../system/best-effort.js';
import { Failure } from '../system/failure.js';
import { keyOf } from '../system/hash.js';
import {
  childEnvironment,
  type Environment,
  isExecutable,
  VENDOR_BIN,
  which,
  withUtf8Locale,
} from '../system/process/environment.js';

/** A Puppet on this machine. */
export interface Install {
  executable: string;
  /** Its Ruby and its Ruby script. Unset for a wrapper that papply does not know, which is then run as it is. */
  ruby?: { program: string; script: string };
  /** Whether the executable is the vendor's wrapper script. */
  vendor: boolean;
  /** Changes when Puppet or its Ruby is upgraded. */
  key: string;
}

/** The vendor's wrapper keeps these from its Ruby, since they are meant for the system's own, or for rvm's. */
const UNSET_BY_WRAPPER = [
  ...['LD_PRELOAD', 'GEM_HOME', 'GEM_PATH', 'DLN_LIBRARY_PATH'],
  ...['RUBYLIB', 'RUBYLIB_PREFIX', 'RUBYOPT', 'RUBYPATH', 'RUBYSHELL'],
];

function rubyOf(script: string): Install['ruby'] {
  const head = Buffer.alloc(200);
  const fd = openSync(script, 'r');
  readSync(fd, head);
  closeSync(fd);
  const [, interpreter] = /^#!\s*(?:\S*\/env\s+)?(\S*ruby[\d.]*)\s*\n/.exec(head.toString()) ?? [];
  const program = interpreter?.startsWith('/') ? interpreter : interpreter && which(interpreter);
  return program ? { program, script } : undefined;
}

export function findPuppet(options: { puppet?: string }): Install {
  const name = options.puppet ?? 'puppet';
  const executable = name.includes('/') ? name : which(name);
  if (!executable || !isExecutable(executable)) {
    const message = options.puppet
      ? `There is no Puppet executable ${name}.`
      : `Puppet is not installed: it is not on PATH or in ${VENDOR_BIN}.`;
    throw new Failure('apply', message, {
      hint: options.puppet
        ? 'Check the "puppet" setting.'
        : 'Install the package puppet-agent or openvox-agent, or name it with --puppet. Only on a machine that papply is to manage, run "papply bootstrap", with --package-source openvox if the system offers none.',
      noFallback: true,
    });
  }
  // The vendor's wrapper runs the script of the same name beside it.
  const real = realpathSync(executable);
  const vendor = basename(real) === 'wrapper.sh';
  const ruby = orUndefined(() => rubyOf(vendor ? join(dirname(real), basename(executable)) : executable));
  const stamps = [real, ruby?.script, ruby?.program].map((file) => file && orUndefined(() => statSync(file).ctimeMs));
  return { executable, ruby, vendor, key: keyOf(real, stamps) };
}

/** The environment for Puppet, and for a classifier, which plain Puppet would start itself. */
export function puppetEnvironment(install: Install | undefined): Environment {
  const env = withUtf8Locale(childEnvironment());
  if (!install) return env;
  // Facts and providers call `puppet` and `facter` by name.
  env.PATH = [...new Set([...(env.PATH ?? '').split(delimiter), dirname(install.executable)])].join(delimiter);
  if (install.vendor) {
    // As the vendor's wrapper does, which the launcher goes around.
    const kept = (env.LD_LIBRARY_PATH ?? '').split(':').filter((dir) => dir.startsWith('/opt/rh/'));
    env.LD_LIBRARY_PATH = kept.join(':');
    for (const name of UNSET_BY_WRAPPER) delete env[name];
  }
  return env;
}
