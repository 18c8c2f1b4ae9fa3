import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { gitEnvironment } from '../repo/git.js';
import { outageIn } from '../repo/outage.js';
import { retryDrops } from '../repo/remote.js';
import { RAISE_DEADLINE } from '../repo/remote-errors.js';
import type { Repository } from '../repo/repository.js';
import { formatDuration } from '../system/duration.js';
import { which } from '../system/environment.js';
import { diskCure, Failure } from '../system/failure.js';
import { ensureDir, listDir, readIfExists, remove, temporaryName } from '../system/files.js';
import { keyOf } from '../system/hash.js';
import { readJson } from '../system/json.js';
import { orUndefined } from '../system/passed-over.js';
import { type ExecResult, exec } from '../system/process.js';
import { lastLines } from '../system/text.js';
import describeScript from './ruby/describe.rb';
import installScript from './ruby/install.rb';
import settingsScript from './ruby/settings.rb';
import { installedModule } from './store.js';

const installed = z.object({ modules: z.array(installedModule), tiedToBranch: z.boolean() });

export interface InstallJob {
  /** A fresh tree, and the folder in it that has the Puppetfile. */
  root: string;
  dir: string;
  branch: string;
  /** The release that this one succeeds, and the names of the modules that r10k installed there. */
  previous?: { root: string; modules: readonly string[]; sameBranch: boolean };
}

/** r10k gets a Puppetfile that only loads papply's script, which then has r10k deploy the real one. */
const SCRIPTS = {
  Puppetfile: "load File.expand_path('../install.rb', __FILE__)\n",
  'install.rb': installScript,
  'describe.rb': describeScript,
  'settings.rb': settingsScript,
  'none.yaml': '{}',
};

const SITE_CONFIGS = ['/etc/puppetlabs/r10k/r10k.yaml', '/etc/r10k.yaml'];
const UNUSED_CACHE_DAYS = 60;
/** r10k says nothing while it clones a module, so it gets this many fetch-timeouts of silence. */
const PATIENCE = 5;

export function findR10k(): string | undefined {
  return which('r10k', ['/opt/puppetlabs/puppet/bin', '/opt/puppetlabs/bin']);
}

export function requireR10k(): string {
  const r10k = findR10k();
  if (!r10k) {
    throw new Failure('release', 'The Puppetfile names modules to install, but r10k is not installed.', {
      hint: 'Install it (apt install r10k, or /opt/puppetlabs/puppet/bin/gem install r10k), or set "puppetfile: never".',
    });
  }
  return r10k;
}

/** Changes when the machine's r10k.yaml does. */
export function r10kSettingsKey(): string {
  return keyOf(SITE_CONFIGS.map((file) => orUndefined(() => readIfExists(file))));
}

const errorsIn = ({ stdout, stderr }: ExecResult): string => `${stdout}\n${stderr}`.replace(/^(INFO|WARN).*\n/gm, '');

function installFailure(result: ExecResult, repo: Repository): Failure {
  const { limit } = result;
  if (limit === 'timeout') {
    const message = `r10k did not install the Puppetfile's modules within ${formatDuration(repo.fetchDeadline)}, the fetch-deadline.`;
    return new Failure('release', message, { hint: RAISE_DEADLINE, outage: true });
  }
  const said = errorsIn(result);
  const reason = limit ? `it made no progress for ${repo.fetchTimeout * PATIENCE} s.` : lastLines(said, 12);
  const outage = Boolean(limit || outageIn(said));
  const hint = outage
    ? "Check that the module's server is up, and that this machine can reach it."
    : (diskCure(said) ?? 'Check the Puppetfile, and that this machine may read every module in it.');
  return new Failure('release', `r10k could not install the Puppetfile's modules: ${reason}`, { hint, outage });
}

function warningsIn(log: string): Set<string> {
  return new Set([...log.matchAll(/^WARN\s+-> (.*)/gm)].map(([, text]) => `r10k: ${text}`));
}

function dropUnused(cache: string): void {
  for (const entry of listDir(cache).map((name) => join(cache, name))) {
    const touched = [entry, join(entry, 'FETCH_HEAD')].map((path) => orUndefined(() => statSync(path).mtimeMs) ?? 0);
    if (Date.now() - Math.max(...touched) > UNUSED_CACHE_DAYS * 86_400_000) remove(entry);
  }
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
        idleTimeout: repo.fetchTimeout * PATIENCE,
        timeout: repo.timeLeft(),
        signal: io.signal,
      });
    const result = await retryDrops(
      "a module's server",
      io,
      install,
      (failed) => outageIn(errorsIn(failed)) === 'dropped',
    );
    io.emit('debug', result.stderr);
    for (const warning of warningsIn(result.stderr)) io.emit('warning', warning);
    const outcome = readJson(answer, installed);
    if (!result.ok || !outcome) {
      if (/not a git repository|corrupt|is empty|bad object|\.lock'/i.test(result.stderr)) remove(cache);
      throw installFailure(result, repo);
    }
    dropUnused(cache);
    return outcome;
  } finally {
    remove(scratch);
  }
}
