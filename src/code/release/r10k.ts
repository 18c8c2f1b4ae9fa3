import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { Failure } from '../../system/failure.js';
import { ensureDir, remove, temporaryName, tryRead } from '../../system/files/files.js';
import { keyOf } from '../../system/hash.js';
import { which } from '../../system/process/environment.js';
import { type ExecResult, exec } from '../../system/process/process.js';
import { readJson } from '../../system/text/json.js';
import { formatDuration } from '../../system/time/duration.js';
import { localDiskFault, outageIn, RAISE_DEADLINE, summarise } from '../git/errors.js';
import { gitEnvironment } from '../git/git.js';
import { retryDrops } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { dropUnused, repairCaches } from './r10k-cache.js';
import copiesScript from './ruby/copies.rb';
import describeScript from './ruby/describe.rb';
import installScript from './ruby/install.rb';
import loginsScript from './ruby/logins.rb';
import settingsScript from './ruby/settings.rb';
import { type InstalledModule, installedModule, moduleCopy } from './store.js';

const installed = z.object({
  modules: z.array(installedModule),
  tiedToBranch: z.boolean(),
  /** Set if copies of these modules are as good as another install. */
  copies: z.optional(z.array(moduleCopy)),
});

export interface InstallJob {
  /** A fresh tree, and the folder in it that has the Puppetfile. */
  root: string;
  dir: string;
  branch: string;
  /** What r10k installed in the tree that this one succeeds. It has no `root` if that was edited since. */
  previous?: { root?: string; modules: readonly InstalledModule[]; sameBranch: boolean };
}

/** r10k gets a Puppetfile that only loads papply's script, which then has r10k deploy the real one. */
const SCRIPTS = {
  Puppetfile: "load File.expand_path('../install.rb', __FILE__)\n",
  'install.rb': installScript,
  'copies.rb': copiesScript,
  'describe.rb': describeScript,
  'logins.rb': loginsScript,
  'settings.rb': settingsScript,
  'none.yaml': '{}',
};

export const SITE_CONFIGS = ['/etc/puppetlabs/r10k/r10k.yaml', '/etc/r10k.yaml'];
/** r10k says nothing while it clones a module, so it gets this many fetch-timeouts of silence. */
const IDLE_TIMEOUT_FACTOR = 5;

export function findR10k(): string | undefined {
  return which('r10k', ['/opt/puppetlabs/puppet/bin']);
}

export function requireR10k(): string {
  const r10k = findR10k();
  if (r10k) return r10k;
  throw new Failure('release', 'The Puppetfile names modules to install, but r10k is not installed.', {
    kind: 'no-r10k',
    hint: 'Install its package or gem, as "papply bootstrap" does, or set "puppetfile: never".',
  });
}

/** Changes when the machine's r10k.yaml does. */
export function r10kSettingsKey(): string {
  return keyOf(SITE_CONFIGS.map((file) => tryRead(file)));
}

/** Changes with r10k, its settings, and papply's way of running it. */
export function installerKey(): string {
  const r10k = requireR10k();
  return keyOf(r10k, statSync(r10k).ctimeMs, r10kSettingsKey(), SCRIPTS);
}

const errorsIn = ({ stdout, stderr }: ExecResult): string => `${stdout}\n${stderr}`.replace(/^(INFO|WARN).*\n/gm, '');

/** r10k logs each error twice, and wraps git's words in the command, its exit code and labels. */
function summariseErrors(output: string): string {
  const wrapping = /^(Command( exited.*)?:|Std(out|err):|Exit code:|Cloning into)/;
  const last = output.split(/^ERROR\s+-> /m).at(-1) ?? '';
  const lines = last.split('\n').filter((line) => !wrapping.test(line));
  return summarise(lines.join('\n'), 12);
}

function installFailure(result: ExecResult, repo: Repository): Failure {
  const { limit } = result;
  if (limit === 'timeout') {
    const message = `r10k did not install the Puppetfile's modules within ${formatDuration(repo.fetchDeadline)}, the fetch-deadline.`;
    return new Failure('release', message, { hint: RAISE_DEADLINE, kind: 'outage' });
  }
  const output = errorsIn(result);
  const reason = limit
    ? `it made no progress for ${repo.fetchTimeout * IDLE_TIMEOUT_FACTOR} s.`
    : summariseErrors(output);
  const message = `r10k could not install the Puppetfile's modules: ${reason}`;
  if (limit || outageIn(output)) {
    const hint = "Check that the module's server is up, and that this machine can reach it.";
    return new Failure('release', message, { kind: 'outage', hint });
  }
  const hint = 'Check the Puppetfile, and that this machine may read every module in it.';
  return new Failure('release', message, localDiskFault(output) ?? { hint });
}

/** Has r10k install a Puppetfile's modules, and passes on its warnings. */
export async function installModules(repo: Repository, job: InstallJob): Promise<z.infer<typeof installed>> {
  const { io } = repo;
  const r10k = requireR10k();
  io.emit('step', "Installing the Puppetfile's modules");
  ensureDir(repo.paths.cache);
  const cache = ensureDir(repo.paths.r10kCache);
  const scratch = ensureDir(temporaryName(cache));
  try {
    const answer = join(scratch, 'answer.json');
    const files = { ...SCRIPTS, 'job.json': JSON.stringify({ ...job, cache, answer }) };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(scratch, name), text);
    const args = ['--config', join(scratch, 'none.yaml'), '--puppetfile', join(scratch, 'Puppetfile')];
    // What a killed r10k was unpacking goes with the scratch folder.
    const env = { ...gitEnvironment(await repo.connect()), TMPDIR: scratch };
    const install = (): Promise<ExecResult> =>
      exec(r10k, ['puppetfile', 'install', '--verbose', 'info', ...args], {
        cwd: job.dir,
        env,
        idleTimeout: repo.fetchTimeout * IDLE_TIMEOUT_FACTOR,
        timeout: repo.timeLeft(),
        signal: io.signal,
      });
    const dropped = (failed: ExecResult): boolean => outageIn(errorsIn(failed)) === 'dropped';
    let result = await retryDrops("a module's server", io, install, dropped);
    if (!result.ok && !result.limit && (await repairCaches(cache, result.stderr, io))) {
      result = await retryDrops("a module's server", io, install, dropped);
    }
    io.emit('debug', result.stderr);
    const warnings = new Set([...result.stderr.matchAll(/^WARN\s+-> (.*)/gm)].map(([, text]) => text));
    for (const warning of warnings) io.emit('warning', `r10k: ${warning}`);
    const outcome = readJson(answer, installed);
    if (!result.ok || !outcome) throw installFailure(result, repo);
    dropUnused(repo.paths);
    // A copy would silence the warnings.
    return warnings.size > 0 ? { ...outcome, copies: undefined } : outcome;
  } finally {
    remove(scratch);
  }
}
