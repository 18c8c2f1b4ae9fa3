import rubyFiles from 'embed-folder:./ruby';
import { statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HeldLock } from '../state/lock/lock.js';
import type { Paths } from '../state/paths.js';
import { bestEffort, orUndefined } from '../system/best-effort.js';
import type { Emit } from '../system/events.js';
import { ensureDir, listDir, MEGABYTE, remove } from '../system/files/files.js';
import { assertOnlyOurs } from '../system/files/ownership.js';
import { type Child, start } from '../system/process/process.js';
import { puppetEnvironment } from './install.js';
import type { Puppet } from './setup.js';

/** With less free, the room is left to releases and records. */
const MIN_FREE_MB = 50;

/** The folder for the bytecode of the Puppet and Ruby that have this `key`. Those of earlier ones go, which bounds it. */
export function bytecodeDir(key: string, paths: Pick<Paths, 'cache' | 'bytecode'>): string | undefined {
  const dir = join(paths.bytecode, key);
  assertOnlyOurs(dir, 'The cache');
  for (const each of [paths.cache, paths.bytecode]) ensureDir(each);
  const { bsize, bavail } = statfsSync(paths.bytecode);
  const hasRoom = bsize * bavail >= MIN_FREE_MB * MEGABYTE;
  for (const name of listDir(paths.bytecode)) if (name !== key || !hasRoom) remove(join(paths.bytecode, name));
  return hasRoom ? ensureDir(dir) : undefined;
}

export interface LaunchOptions {
  stock: boolean;
}

/** Starts Puppets under one lock. */
export interface Launcher {
  puppet: Puppet;
  /** The private folder of the Puppet that is running. */
  workspace: string;
  lock: HeldLock;
  /** Starts `puppet ARGS`. Its output is on the child's stdout, which is paused. */
  start(args: readonly string[]): Child;
}

/**
 * The shell around Puppet. If papply is killed, it keeps the lock (descriptor 3, which a service that Puppet starts must
 * not inherit), has a name that a real agent respects, and swallows Puppet's output, so that the run goes on to its end.
 */
const WRAPPER = `
printf puppet-papply 2>/dev/null >/proc/$$/comm
pipe=$1.$$.tmp; shift
mkfifo -m 600 "$pipe" || exit 1
(trap '' TERM; cat; exec cat >/dev/null) 3>&- <"$pipe" &
exec >"$pipe" 2>&1
rm -f "$pipe"
"$@" 3>&-
exit $?`;

const SCRIPTS = [
  'cache.rb',
  'speed/tweaks.rb',
  'speed/fact-order.rb',
  'speed/syntax-trees.rb',
  'speed/quick-facts.rb',
  'speed/large-catalogs.rb',
  'launcher.rb',
];
/** In a block, since a template that is given no binding would see, and could change, variables at the top. */
export const LAUNCHER = [rubyFiles['patch.rb'], 'proc do', ...SCRIPTS.map((name) => rubyFiles[name]), 'end.call'].join(
  '\n',
);

/** The heap that Puppet grows to anyway, so that Ruby does not collect garbage all the way there. */
export const HEAP = {
  PAPPLY_INTERNAL_HEAP: '1',
  // A large catalog outgrows it, and Ruby's own step of 1.8 would overshoot.
  RUBY_GC_HEAP_GROWTH_FACTOR: '1.35',
  RUBY_GC_OLDMALLOC_LIMIT: '64000000',
  // Up to Ruby 3.2.
  RUBY_GC_HEAP_INIT_SLOTS: '500000',
  // From Ruby 3.3, for each size of object.
  RUBY_GC_HEAP_0_INIT_SLOTS: '450000',
  RUBY_GC_HEAP_1_INIT_SLOTS: '120000',
  RUBY_GC_HEAP_2_INIT_SLOTS: '80000',
};

/** Calls `work` with a launcher. With `warmUp`, the first Puppet loads its libraries meanwhile, and then waits for its arguments. */
export async function withLauncher<T>(
  { puppet, lock, paths, warmUp }: { puppet: Puppet; lock: HeldLock; paths: Paths; warmUp: boolean },
  options: LaunchOptions,
  emit: Emit,
  work: (launcher: Launcher) => Promise<T>,
): Promise<T> {
  const { install } = puppet;
  const shared = { puppet, lock, workspace: paths.workspace };
  const wrapped = (command: readonly string[], stdin: 'pipe' | 'ignore', more = {}): Child => {
    const args = ['-c', WRAPPER, 'puppet-papply', paths.outputPipe, ...command];
    const env = { ...puppetEnvironment(install), ...more };
    const child = start('/bin/sh', args, { env, stdio: [stdin, 'pipe', 'ignore', lock.fd] });
    child.process.stdout?.pause();
    return child;
  };
  const { ruby } = install;
  if (options.stock || !ruby)
    return work({ ...shared, start: (args) => wrapped([install.executable, ...args], 'ignore') });

  const launch = (): Child => {
    const file = paths.launcher;
    writeFileSync(file, LAUNCHER, { mode: 0o600 });
    let cache = '';
    bestEffort("cache Puppet's bytecode", emit, () => {
      cache = bytecodeDir(install.key, paths) ?? '';
    });
    const tunedAlready = Object.keys(process.env).some((name) => name.startsWith('RUBY_GC_'));
    return wrapped([ruby.program, file, cache, ruby.script], 'pipe', tunedAlready ? {} : HEAP);
  };
  // If this fails, so does the start that counts.
  let standby = warmUp ? orUndefined(launch) : undefined;
  try {
    return await work({
      ...shared,
      start(args) {
        const child = standby?.process.exitCode === null && !standby.process.signalCode ? standby : launch();
        standby = undefined;
        child.process.stdin?.on('error', () => {}).end(JSON.stringify(args));
        return child;
      },
    });
  } finally {
    await standby?.stop();
    standby?.process.stdout?.destroy();
  }
}
