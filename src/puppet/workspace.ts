import ruby from 'embed-folder:./ruby';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Failure } from '../system/failure.js';
import { ensureDir, readIfExists, remove } from '../system/files/files.js';

/** The private folder of one Puppet run. It holds a copy of ruby/, and the files that the two pass to each other. */
export interface Workspace {
  dir: string;
  task: PuppetTask;
  /** Writes a file into it, and returns the path. */
  put(name: string, text: string): string;
}

const REPORT = ['required/settings', 'required/puppetdb'];
const FACTS = ['optional/noexec', 'required/trusted', 'required/inner-facts'];
const COMPILE = [
  'required/server',
  'required/hiera-paths',
  'optional/strays',
  'required/manifest',
  'required/secrets',
  'required/encrypted',
  'required/exports',
];
const MASK = ['required/mask-log', 'required/mask-resources', 'required/mask-report', 'optional/exec-titles'];
const RUN = [...REPORT, ...FACTS, ...COMPILE, ...MASK, 'optional/refreshes', 'required/stop', 'required/collectors'];

/** The patches of Puppet that each task needs, in the order in which they are made. See ruby/patch.rb. */
const PATCHES = {
  run: [...RUN, 'required/publish', 'optional/inventory'],
  plan: [...RUN, 'required/preview', 'optional/new-files'],
  facts: [...REPORT, ...FACTS, 'required/server'],
  compile: ['required/inner-facts', ...COMPILE],
  failureReport: REPORT,
};

/** What Puppet is started for. */
type PuppetTask = keyof typeof PATCHES;

/** `dir` is the same in every run, which the lock makes safe. */
export async function withWorkspace<T>(
  dir: string,
  task: PuppetTask,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  remove(dir);
  ensureDir(dir);
  const put = (name: string, text: string): string => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
    return join(dir, name);
  };
  try {
    for (const [name, text] of Object.entries(ruby)) put(name, text);
    put('patches.json', JSON.stringify(PATCHES[task]));
    return await work({ dir, task, put });
  } finally {
    remove(dir);
  }
}

/** Why Puppet ended, if a required patch does not fit it. */
export function unsupportedPuppet({ dir }: Workspace): Failure | undefined {
  const reason = readIfExists(join(dir, 'unsupported'));
  if (reason === undefined) return undefined;
  return new Failure('apply', reason, {
    kind: 'puppet-changed',
    hint: 'Upgrade papply, or go back to the version of Puppet that worked.',
    noFallback: true,
  });
}
