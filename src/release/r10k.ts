import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod/mini';
import { git, gitEnvironment } from '../repo/git.js';
import { commitIn } from '../repo/mirror.js';
import { RAISE_DEADLINE } from '../repo/remote-errors.js';
import type { Repository } from '../repo/repository.js';
import { formatDuration } from '../system/duration.js';
import { which } from '../system/environment.js';
import { diskCure, Failure } from '../system/failure.js';
import { ensureDir, listDir, readIfExists, remove, temporaryName } from '../system/files.js';
import { readJson } from '../system/json.js';
import { orUndefined } from '../system/passed-over.js';
import { type ExecResult, exec } from '../system/process.js';
import { lastLines } from '../system/text.js';
import wrapper from './ruby/puppetfile.rb';
import type { InstalledModule } from './store.js';

const declaredModule = z.object({
  name: z.string(),
  dir: z.string(),
  url: z.nullable(z.string()),
  ref: z.nullable(z.string()),
  fixed: z.boolean(),
  otherwise: z.array(z.string()),
  tied: z.boolean(),
});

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

/** papply's own cache and plain git, with the Forge and proxy that the site gave r10k. */
function r10kConfig(cachedir: string): string {
  const text = SITE_CONFIGS.map((file) => orUndefined(() => readIfExists(file))).find(Boolean);
  const site = z.record(z.string(), z.unknown()).safeParse(orUndefined((): unknown => parse(text ?? ''))).data ?? {};
  const kept = ['forge', 'proxy', 'pool_size'].map((name) => [name, site[name] ?? site[`:${name}`]]);
  return JSON.stringify({ ...Object.fromEntries(kept), cachedir, git: { provider: 'shellgit' } });
}

function installFailure({ stdout, stderr, limit }: ExecResult, repo: Repository): Failure {
  if (limit === 'timeout') {
    const message = `r10k did not install the Puppetfile's modules within ${formatDuration(repo.fetchDeadline)}, the fetch-deadline.`;
    return new Failure('release', message, { hint: RAISE_DEADLINE });
  }
  const said = `${stdout}\n${stderr}`.replace(/^INFO.*\n/gm, '');
  const reason = limit ? `it made no progress for ${repo.fetchTimeout * PATIENCE} s.` : lastLines(said, 12);
  const hint = diskCure(said) ?? 'Check the Puppetfile, and that this machine may read every module in it.';
  return new Failure('release', `r10k could not install the Puppetfile's modules: ${reason}`, { hint });
}

async function describe(module: z.infer<typeof declaredModule>): Promise<InstalledModule> {
  const { name, dir, url, ref } = module;
  if (!url) {
    const version = readJson(join(dir, 'metadata.json'), z.object({ version: z.string() }))?.version ?? ref ?? '';
    return { name, version, exact: false, follows: ref === null || ref === 'latest' ? 'latest' : null };
  }
  const version = (await commitIn(join(dir, '.git'), 'HEAD')) ?? '';
  const exact = ref !== null && ref.length >= 7 && version.startsWith(ref);
  const refs = [ref ?? 'HEAD', ...module.otherwise];
  return { name, version, exact, follows: exact || module.fixed ? null : { url, refs } };
}

function dropUnused(cache: string): void {
  for (const entry of listDir(cache).map((name) => join(cache, name))) {
    const touched = [entry, join(entry, 'FETCH_HEAD')].map((path) => orUndefined(() => statSync(path).mtimeMs) ?? 0);
    if (Date.now() - Math.max(...touched) > UNUSED_CACHE_DAYS * 86_400_000) remove(entry);
  }
}

/** Has r10k install the Puppetfile in `dir`, a folder of the fresh checkout `root`. */
export async function installModules(
  repo: Repository,
  { root, dir }: { root: string; dir: string },
  branch: string,
): Promise<{ modules: InstalledModule[]; tiedToBranch: boolean }> {
  const { io } = repo;
  const r10k = requireR10k();
  io.emit('step', "Installing the Puppetfile's modules");
  ensureDir(repo.paths.cache);
  const cache = ensureDir(repo.paths.r10kCache);
  const scratch = ensureDir(temporaryName(cache));
  const save = (name: string, text: string): string => {
    writeFileSync(join(scratch, name), text);
    return join(scratch, name);
  };
  try {
    const list = join(scratch, 'modules.json');
    const job = save('job.json', JSON.stringify({ puppetfile: join(dir, 'Puppetfile'), root, branch, list }));
    const args = ['puppetfile', 'install', '--verbose', 'info', '--config', save('r10k.yaml', r10kConfig(cache))];
    // What a killed r10k was unpacking goes with the scratch folder.
    const env = { ...gitEnvironment(await repo.connect()), PAPPLY_INTERNAL_JOB: job, TMPDIR: scratch };
    const result = await exec(r10k, [...args, '--puppetfile', save('Puppetfile', wrapper)], {
      cwd: dir,
      env,
      idleTimeout: repo.fetchTimeout * PATIENCE,
      timeout: repo.timeLeft(),
      signal: io.signal,
    });
    io.emit('debug', result.stderr);
    const declared = readJson(list, z.array(declaredModule));
    if (!result.ok || !declared) {
      if (/not a git repository|corrupt|is empty|bad object|\.lock'/i.test(result.stderr)) remove(cache);
      throw installFailure(result, repo);
    }
    // r10k purges whatever else it finds beside its modules.
    await git('release', ['checkout', '--quiet', '--', '.'], { io, cwd: dir });
    dropUnused(cache);
    return { modules: await Promise.all(declared.map(describe)), tiedToBranch: declared.some(({ tied }) => tied) };
  } finally {
    remove(scratch);
  }
}
